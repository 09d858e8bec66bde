#include "diagnosis/rules/experiments.h"

#include "diagnosis/access.h"
#include "diagnosis/knowledge/knowledge.h"
#include "diagnosis/rules/varying.h"
#include "spawn/policy/finding_rules.h"

/* The finding that already asks for this file to be declared, or NULL. */
static Finding *find_need(const Diagnosis *diagnosis, const char *path)
{
    for (size_t i = 0; i < diagnosis->n_findings; i++) {
        Finding *finding = diagnosis->findings[i];
        if (finding->need != FINDING__NEED__NONE && string_equal(finding->path, path))
            return finding;
    }
    return NULL;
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
static bool is_optional(const DiagnosisBuilder *builder, const Rules *rules, const Finding *finding)
{
    Knowledge knowledge = knowledge_new(builder->arena, rules);
    const Tool *tool = knowledge_of_program(&knowledge, finding->program);
    return KNOWN_PATH(tool, harmless_probes, finding->path);
}

static void apply_discovery(DiagnosisBuilder *builder, const Rules *rules,
                            const Diagnosis *discovered)
{
    const Record *record = builder->record;
    Diagnosis *diagnosis = builder->diagnosis;
    if (!discovered->n_gaps)
        diagnosis_drop_guesses(diagnosis);
    bool cured = !record_succeeded(record) && record_succeeded(record->discovery);

    const char *cause = NULL; /* what one file lacks, the next mostly lacks for the same reason */
    for (size_t i = 0; i < discovered->n_findings; i++) {
        Finding *finding = discovered->findings[i];
        if (!finding_is(finding, RULE_UNDECLARED_READ) || find_need(diagnosis, finding->path) ||
            is_optional(builder, rules, finding))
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
}

void experiments_apply(DiagnosisBuilder *builder, const Rules *rules, const Diagnosis *discovered)
{
    if (discovered)
        apply_discovery(builder, rules, discovered);
    if (builder->record->verification)
        varying_apply(builder, rules);
}
