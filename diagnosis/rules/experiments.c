#include "diagnosis/rules/experiments.h"

#include "diagnosis/access.h"
#include "diagnosis/knowledge/knowledge.h"
#include "diagnosis/rules/varying.h"
#include "spawn/policy/finding_rules.h"

/* The paths that some finding already asks to be declared, other than by a guess. */
static Table paths_needed(Arena *arena, const Diagnosis *diagnosis)
{
    Table paths = {0};
    for (size_t i = 0; i < diagnosis->n_findings; i++) {
        const Finding *finding = diagnosis->findings[i];
        if (finding->need != FINDING__NEED__NONE && !finding->guess)
            table_add(arena, &paths, finding->path);
    }
    return paths;
}

static void word_as_missing(const DiagnosisBuilder *builder, Finding *finding)
{
    finding->rule = finding_rules[RULE_MISSING_INPUT].name;
    finding->level = FINDING__LEVEL__ERROR;
    finding->proof = FINDING__PROOF__FAILS;
    finding->message = arena_printf(builder->arena, "%s failed without %s, which is not an input",
                                    builder->subject, finding->path);
    finding->why = "Run again with undeclared files visible, it used this one and succeeded.";
}

static void word_as_absent(const DiagnosisBuilder *builder, Finding *finding)
{
    finding->rule = finding_rules[RULE_ABSENT_INPUT].name;
    finding->level = FINDING__LEVEL__WARNING;
    finding->message = arena_printf(builder->arena, "%s did without %s, which is not an input",
                                    builder->subject, finding->path);
    finding->why = "Run again with undeclared files visible, it used this one.";
}

/* A tool reads some files only because they are there, as clang does with module maps. */
static bool is_optional(const DiagnosisBuilder *builder, const Finding *finding)
{
    const Tool *tool = knowledge_of_program(&builder->programs->knowledge, finding->program);
    return KNOWN_PATH(tool, harmless_probes, finding->path);
}

/* Adds the undeclared files that the rerun read, and returns whether there were any. */
static bool add_discovered(DiagnosisBuilder *builder, const Diagnosis *discovered, bool cured)
{
    Diagnosis *diagnosis = builder->diagnosis;
    Table needed = paths_needed(builder->arena, diagnosis);
    const char *cause = NULL; /* the files that one action lacks are mostly one mistake */
    for (size_t i = 0; i < discovered->n_findings; i++) {
        Finding *finding = discovered->findings[i];
        if (!finding_is(finding, RULE_UNDECLARED_READ) || table_find(&needed, finding->path) ||
            is_optional(builder, finding))
            continue;
        if (cured)
            word_as_missing(builder, finding);
        else
            word_as_absent(builder, finding);
        finding->via = "";
        cause = cause ?: arena_printf(builder->arena, "%s %s", finding->rule, finding->path);
        finding->cause = cause;
        ARENA_PUSH(builder->arena, diagnosis->findings, diagnosis->n_findings, finding);
    }
    return cause != NULL;
}

static void apply_discovery(DiagnosisBuilder *builder, const Diagnosis *discovered)
{
    const Record *record = builder->record;
    bool cured = !record_succeeded(record) && record_succeeded(record->discovery);
    const Finding *guess = diagnosis_guess(builder->diagnosis);
    bool found = add_discovered(builder, discovered, cured);
    if (!guess || (discovered->n_gaps && !found))
        return;
    /*
     * A cure without a read, as for an action that only needs a folder to be there, leaves the
     * guess as the best that is known. A second failure refutes only a guess about an input.
     */
    bool settled = cured ? found : finding_is(guess, RULE_PROBABLE_MISSING_INPUT);
    if (settled)
        diagnosis_drop_guesses(builder->diagnosis);
}

void experiments_apply(DiagnosisBuilder *builder, const Rules *rules, const Diagnosis *discovered)
{
    if (discovered)
        apply_discovery(builder, discovered);
    if (builder->record->verification)
        varying_apply(builder, rules);
}
