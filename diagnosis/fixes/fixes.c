#include "diagnosis/fixes/fixes.h"

#include "bazel/names/label.h"
#include "diagnosis/access.h"
#include "diagnosis/fixes/edits.h"
#include "diagnosis/fixes/modules.h"
#include "diagnosis/fixes/wanted.h"
#include "spawn/policy/finding_rules.h"

/* A finding that needs a file, with the ways to supply it. */
typedef struct {
    Finding *finding;
    const char *path; /* its short path */
    Candidates candidates;
} NeededFile;

typedef struct {
    Arena *arena;
    DiagnosisBuilder *builder;
    TargetGraph graph;
    const BazelTarget *target; /* NULL if Bazel said nothing of it */
    NeededFile *files;
    size_t file_count;
    Table needed; /* their short paths */
} Advisor;

static const char *advice_in_words(Arena *arena, const Finding *finding)
{
    if (exec_path_within_configuration(finding->path))
        return arena_printf(arena, "depend on the target that generates %s", finding->path);
    if (*finding->tool)
        return arena_printf(arena, "add %s to the runfiles of %s", finding->path,
                            exec_path_within_configuration(finding->tool) ?: finding->tool);
    return arena_printf(arena, "declare %s as an input", finding->path);
}

/* The first candidate is the fix. Only one that is in no doubt becomes the finding's edits. */
static void set_fix(Arena *arena, Finding *finding, const Candidates *candidates)
{
    const char *doubt = finding->guess ? "the action may want another file" : NULL;
    /* A finding from discovery comes with a fix that was made without facts. */
    finding->n_edits = 0;
    finding->n_candidates = 0;
    finding->fix = advice_in_words(arena, finding);
    if (candidates->count) {
        const Candidate *best = &candidates->items[0];
        Strings commands = {0};
        for (size_t i = 0; i < best->edits.count; i++)
            strings_add(arena, &commands, edit_command(arena, best->edits.items[i]));
        finding->fix = strings_join(arena, commands.items, commands.count, "; ");
        doubt = best->doubt ?: doubt;
        if (!doubt) {
            finding->edits = best->edits.items;
            finding->n_edits = best->edits.count;
        }
        if (!doubt && best->entry) {
            finding->dependent = best->rule->label;
            finding->dependency = best->entry->label;
        }
    }
    if (doubt)
        finding->fix = arena_printf(arena, "%s  # a guess: %s", finding->fix, doubt);

    for (size_t i = 0; i < candidates->count; i++) {
        const Strings *edits = &candidates->items[i].edits;
        const char *lines = strings_join(arena, edits->items, edits->count, "\n");
        if (!strings_contain(finding->candidates, finding->n_candidates, lines))
            ARENA_PUSH(arena, finding->candidates, finding->n_candidates, lines);
    }
}

static const char *usual_attribute(const Finding *finding, bool is_genrule)
{
    if (finding->need == FINDING__NEED__SOURCE)
        return "srcs";
    return finding->need == FINDING__NEED__DATA && !is_genrule ? "data" : "tools";
}

/* Where Bazel was not asked, there is only the file's own label to go by. */
static void set_fix_without_facts(Arena *arena, Finding *finding)
{
    const char *label = label_normalize(arena, finding->label);
    const char *file = label_normalize(arena, finding->file_label);
    Candidate candidate = {0};
    Candidates candidates = {&candidate, 0};
    if (*file && !*finding->tool && edit_can_change(arena, label) && edit_can_name(arena, file)) {
        const char *package = label_package(arena, label);
        bool is_own = string_equal(label_package(arena, file), package);
        bool is_genrule = string_equal(finding->mnemonic, "Genrule");
        if (!is_own)
            candidate.doubt = "its package must export it, or have a target for it";
        else if (!is_genrule && finding->need != FINDING__NEED__DATA)
            candidate.doubt = "the attribute may be another";
        const char *written = is_own ? label_relative(arena, file, package, true) : file;
        strings_add(arena, &candidate.edits,
                    edit_line(arena, "add", usual_attribute(finding, is_genrule),
                              &(Strings){&written, 1}, label));
        candidates.count = 1;
    }
    set_fix(arena, finding, &candidates);
}

bool fixes_is_explained(const Diagnosis *diagnosis)
{
    for (size_t i = 0; i < diagnosis->n_findings; i++) {
        const Finding *finding = diagnosis->findings[i];
        if (finding->level == FINDING__LEVEL__ERROR && finding->need != FINDING__NEED__NONE)
            return true;
    }
    return false;
}

static NeededFile *add_file(Advisor *advisor, Finding *finding)
{
    NeededFile file = {
        .finding = finding,
        .path = exec_path_within_configuration(finding->path) ?: finding->path,
    };
    table_add(advisor->arena, &advisor->needed, file.path);
    ARENA_PUSH(advisor->arena, advisor->files, advisor->file_count, file);
    return &advisor->files[advisor->file_count - 1];
}

/* If the command's output names the file as a module, it also tells who imports it. */
static void link_to_wanted(Advisor *advisor, const NeededFile *file)
{
    const Diagnosis *diagnosis = advisor->builder->diagnosis;
    for (size_t i = 0; i < diagnosis->n_wanted; i++) {
        const Wanted *wanted = diagnosis->wanted[i];
        if (wanted->kind == WANTED__KIND__MODULE &&
            module_may_be(advisor->arena, &advisor->graph.kinds, wanted, file->path)) {
            file->finding->wanted = wanted->name;
            file->finding->referrer = wanted->referrer;
            return;
        }
    }
}

static void rank_for_file(Advisor *advisor, NeededFile *file)
{
    TargetGraph *graph = &advisor->graph;
    Supply supply = {
        .path = file->path,
        .label = label_normalize(advisor->arena, file->finding->file_label),
        .library = module_target_of(graph, advisor->target, file->path),
    };
    /* Some rules copy their sources beside their outputs. */
    const BazelTarget *source = table_get(&graph->index->source_files, file->path);
    if (!*supply.label && source)
        supply.label = source->label;
    file->candidates = ranking_for(graph, file->finding, &(Supplies){&supply, 1}, &advisor->needed);
}

static const char *describe_wanted(const Advisor *advisor, const Wanted *wanted,
                                   const Supply *supply)
{
    Arena *arena = advisor->arena;
    const BazelTarget *generator = graph_generator(&advisor->graph, supply->path);
    if (supply->library)
        return arena_printf(arena, "%s, which %s provides", wanted->name, supply->library->label);
    if (generator && !*supply->label)
        return arena_printf(arena, "%s, which %s would generate", supply->path, generator->label);
    if (wanted->kind == WANTED__KIND__SYMBOL)
        return arena_printf(arena, "%s, which has %s and is in no rule", supply->path,
                            wanted->name);
    return arena_printf(arena, "%s, which exists but is not an input", supply->path);
}

/* An error if the trace shows the search, and otherwise a guess. It replaces any earlier guess. */
static Finding *report_wanted(Advisor *advisor, const Wanted *wanted, const Supply *supply)
{
    Arena *arena = advisor->arena;
    DiagnosisBuilder *builder = advisor->builder;
    RuleId id = wanted->seen ? RULE_MISSING_INPUT : RULE_PROBABLE_MISSING_INPUT;
    Finding *finding = diagnosis_find(builder, id, supply->path);
    if (finding && finding != diagnosis_guess(builder->diagnosis))
        return NULL; /* it has been reported, or a rerun has refuted it */
    if (!finding) {
        diagnosis_drop_guesses(builder->diagnosis);
        const RuleSummary *rule = &finding_rules[id];
        finding = diagnosis_add(builder, rule->name, rule->level, supply->path, NULL);
    }

    const char *what = describe_wanted(advisor, wanted, supply);
    finding->message =
        wanted->seen
            ? arena_printf(arena, "%s looked for %s, and failed", builder->subject, what)
            : arena_printf(arena, "%s failed, probably for want of %s", builder->subject, what);
    finding->why = "The sandbox holds only declared inputs.";
    finding->guess = !wanted->seen;
    finding->file_label = supply->label;
    return finding;
}

static void take_wanted(Finding *finding, const Wanted *wanted)
{
    finding->need = wanted->need;
    finding->tool = wanted->tool;
    finding->referrer = wanted->referrer;
    finding->wanted = wanted->name;
}

/* A guess never stands beside an error, and one from a symbol is the weakest of guesses. */
static bool is_worth_reporting(const Diagnosis *diagnosis, const Wanted *wanted)
{
    for (size_t i = 0; i < diagnosis->n_findings && !wanted->seen; i++) {
        const Finding *finding = diagnosis->findings[i];
        if (finding->level == FINDING__LEVEL__ERROR ||
            (finding->guess && wanted->kind == WANTED__KIND__SYMBOL))
            return false;
    }
    return true;
}

/* Reports the first wanted thing for which there is a fix. It is zeroed if there is none. */
static NeededFile explain_failure(Advisor *advisor)
{
    const Diagnosis *diagnosis = advisor->builder->diagnosis;
    for (size_t i = 0; i < diagnosis->n_wanted; i++) {
        const Wanted *wanted = diagnosis->wanted[i];
        if (!is_worth_reporting(diagnosis, wanted))
            continue;
        Supplies supplies = module_supplies(&advisor->graph, advisor->target, wanted);
        Finding draft = FINDING__INIT;
        draft.label = diagnosis->label;
        take_wanted(&draft, wanted);
        Candidates candidates = ranking_for(&advisor->graph, &draft, &supplies, &advisor->needed);
        if (!candidates.count)
            continue;

        const Supply *best = &supplies.items[0];
        for (size_t j = 0; j < supplies.count; j++)
            if (supplies.items[j].library && supplies.items[j].library == candidates.items[0].entry)
                best = &supplies.items[j];
        Finding *finding = report_wanted(advisor, wanted, best);
        if (!finding)
            continue;
        take_wanted(finding, wanted);
        return (NeededFile){finding, best->path, candidates};
    }
    return (NeededFile){0};
}

/* Whether the best fix of `other` would also mend `file`, and is not the same fix. */
static bool is_covered_by(Advisor *advisor, const NeededFile *file, const NeededFile *other)
{
    if (!other->candidates.count || other->finding->guess)
        return false;
    if (*file->finding->wanted && !*other->finding->wanted) /* what is named is nearer the cause */
        return false;
    const Candidate *cover = &other->candidates.items[0];
    const Candidate *own = file->candidates.count ? &file->candidates.items[0] : NULL;
    if (own && own->entry == cover->entry && own->rule == cover->rule)
        return false;
    if (own && own->passes_on_its_closure && cover->passes_on_its_closure &&
        graph_reaches(&advisor->graph, cover->entry, own->entry))
        return true;
    return ranking_brings_along(&advisor->graph, cover, file->path);
}

/* One missing library shows as all the files that it and its own libraries have. */
static void share_fixes(Advisor *advisor)
{
    Arena *arena = advisor->arena;
    Table leaders = {0}; /* one file for each library, those that the output names first */
    for (int named = 1; named >= 0; named--) {
        for (size_t i = 0; i < advisor->file_count; i++) {
            NeededFile *file = &advisor->files[i];
            const BazelTarget *entry =
                file->candidates.count ? file->candidates.items->entry : NULL;
            if (!entry || named != (*file->finding->wanted != '\0'))
                continue;
            TableEntry *leader = table_insert(arena, &leaders, entry->label, NULL);
            leader->value = leader->value ?: file;
        }
    }

    for (size_t i = 0; i < advisor->file_count; i++) {
        NeededFile *file = &advisor->files[i];
        const NeededFile *cover = NULL;
        for (size_t j = 0; j < leaders.count; j++) {
            const NeededFile *leader = leaders.entries[j].value;
            if (is_covered_by(advisor, file, leader) &&
                (!cover || is_covered_by(advisor, cover, leader)))
                cover = leader;
        }
        Candidates shared = {0};
        if (cover)
            ARENA_PUSH(arena, shared.items, shared.count, cover->candidates.items[0]);
        for (size_t j = 0; j < file->candidates.count; j++)
            ARENA_PUSH(arena, shared.items, shared.count, file->candidates.items[j]);
        set_fix(arena, file->finding, &shared);
    }
}

static void advise_with_facts(Advisor *advisor)
{
    const Diagnosis *diagnosis = advisor->builder->diagnosis;
    NeededFile named = fixes_is_explained(diagnosis) ? (NeededFile){0} : explain_failure(advisor);
    for (size_t i = 0; i < diagnosis->n_findings; i++) {
        Finding *finding = diagnosis->findings[i];
        finding->build_file = advisor->target->build_file;
        finding->build_line = advisor->target->build_line;
        if (finding == named.finding)
            *add_file(advisor, finding) = named;
        else if (finding->need != FINDING__NEED__NONE)
            link_to_wanted(advisor, add_file(advisor, finding));
    }
    for (size_t i = 0; i < advisor->file_count; i++)
        if (advisor->files[i].finding != named.finding)
            rank_for_file(advisor, &advisor->files[i]);
    share_fixes(advisor);
}

void fixes_advise(DiagnosisBuilder *builder, const FactIndex *facts, const Rules *rules)
{
    Arena *arena = builder->arena;
    Diagnosis *diagnosis = builder->diagnosis;
    bool failed = !record_succeeded(builder->record);
    Advisor advisor = {
        .arena = arena, .builder = builder, .graph = {.arena = arena, .index = facts}};
    if (facts)
        advisor.target = graph_target(&advisor.graph, label_normalize(arena, diagnosis->label));
    if (failed || (advisor.target && diagnosis->n_findings))
        advisor.graph.kinds = knowledge_rule_kinds(arena, rules);
    if (failed)
        wanted_gather(builder, &advisor.graph.kinds);

    if (advisor.target) {
        advise_with_facts(&advisor);
        return;
    }
    for (size_t i = 0; i < diagnosis->n_findings; i++)
        if (diagnosis->findings[i]->need != FINDING__NEED__NONE)
            set_fix_without_facts(arena, diagnosis->findings[i]);
}
