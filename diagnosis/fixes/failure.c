#include "diagnosis/fixes/failure.h"

#include "base/path.h"
#include "diagnosis/fixes/modules.h"
#include "diagnosis/fixes/resources.h"
#include "diagnosis/fixes/symbols.h"
#include "diagnosis/fixes/tool.h"
#include "diagnosis/fixes/wanted.h"

typedef struct {
    Arena *arena;
    DiagnosisBuilder *builder;
    TargetGraph *graph;
    const BazelTarget *target;
} Failure;

/* An action does not fail because of a file that it could read, even if that was undeclared. */
static bool may_be_the_cause(const Finding *finding)
{
    return finding->level == FINDING__LEVEL__ERROR && !finding_is(finding, RULE_UNDECLARED_READ) &&
           !finding_is(finding, RULE_CONFIG_DISCOVERY) && !finding_is(finding, RULE_HOME_READ);
}

bool failure_is_explained(const Diagnosis *diagnosis)
{
    FOR_EACH_OF (const Finding *finding, diagnosis, findings)
        if (may_be_the_cause(finding) &&
            (finding->need != FINDING__NEED__NONE || finding_is(finding, RULE_MISPLACED_INPUT)))
            return true;
    return false;
}

/*
 * What the trace does not confirm is reported only if no error may be the cause. A symbol or a
 * resource, which only a search of sources finds, also gives way to an earlier guess.
 */
static bool is_worth_reporting(const Diagnosis *diagnosis, const Wanted *wanted)
{
    bool is_weak = wanted->kind == WANTED__KIND__SYMBOL || wanted->kind == WANTED__KIND__RESOURCE;
    for (size_t i = 0; i < diagnosis->n_findings && !wanted->seen; i++) {
        const Finding *finding = diagnosis->findings[i];
        if (may_be_the_cause(finding) || (finding->guess && is_weak))
            return false;
    }
    return true;
}

static const char *describe(const Failure *failure, const Wanted *wanted, const Supply *supply)
{
    Arena *arena = failure->arena;
    const BazelTarget *generator = graph_generator(failure->graph, supply->path);
    if (wanted->kind == WANTED__KIND__RESOURCE)
        return arena_printf(arena, "the resource %s, which is not packed with it", supply->path);
    if (supply->library && generator && wanted->kind == WANTED__KIND__SYMBOL)
        return arena_printf(arena, "%s, which a generated source of %s may define", wanted->name,
                            supply->library->label);
    if (supply->library)
        return arena_printf(arena, "%s, which %s provides", wanted->name, supply->library->label);
    if (generator && !*supply->label)
        return arena_printf(arena, "%s, which %s would generate", supply->path, generator->label);
    if (wanted->kind == WANTED__KIND__SYMBOL)
        return arena_printf(arena, "%s, which has the symbol %s and is in no library", supply->path,
                            wanted->name);
    return arena_printf(arena, "%s, which exists but is not an input", supply->path);
}

/* An error if the trace shows the search, and otherwise a guess. It replaces any earlier guess. */
static Finding *report(const Failure *failure, const Wanted *wanted, const Supply *supply)
{
    Arena *arena = failure->arena;
    DiagnosisBuilder *builder = failure->builder;
    RuleId id = wanted->seen ? RULE_MISSING_INPUT : RULE_PROBABLE_MISSING_INPUT;
    Finding *finding = diagnosis_find(builder, id, supply->path);
    Diagnosis *diagnosis = builder->diagnosis;
    if (finding && finding != diagnosis_guess(diagnosis)) {
        /* A rerun refutes a guess about a file, but a library may also change the search path. */
        if (!finding->guess || !supply->library)
            return NULL;
        diagnosis_drop_guesses(diagnosis);
        FIELD_ADD(arena, diagnosis, findings, finding);
    } else if (!finding) {
        diagnosis_drop_guesses(diagnosis);
        const RuleSummary *rule = &finding_rules[id];
        finding = diagnosis_add(builder, rule->name, rule->level, supply->path, NULL);
    }

    const char *what = describe(failure, wanted, supply);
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
    finding->wanted = wanted->kind == WANTED__KIND__RESOURCE ? "" : wanted->name;
}

/* A complaint in another language than the target's comes from a tool in that language. */
static const char *complaining_tool(const Failure *failure, const Wanted *wanted)
{
    TargetGraph *graph = failure->graph;
    if (*wanted->tool || *wanted->referrer || !*wanted->language ||
        string_equal(graph_language(graph, failure->target), wanted->language))
        return wanted->tool;
    Strings tools = fixes_tools_run(failure->builder);
    for (size_t i = tools.count; i-- > 0;) {
        const BazelTarget *tool = graph_rule_of_tool(graph, tools.items[i]);
        if (tool && string_equal(graph_language(graph, tool), wanted->language))
            return tools.items[i];
    }
    return "";
}

static const char *advise_choice(Arena *arena, const Supplies *supplies)
{
    Strings names = {0};
    FOR_EACH (const Supply *supply, *supplies)
        strings_add(arena, &names, supply->library ? supply->library->label : supply->path);
    return arena_printf(arena, "choose one of those that define it: %s",
                        strings_join(arena, names.items, names.count, ", "));
}

/* Many packages have a module "tests" or "util", so such a name alone widens no visibility. */
static bool is_far_fetched(const Wanted *wanted, const Candidate *best)
{
    return !wanted->seen && best->rank == RANK_WIDENED && wanted->kind == WANTED__KIND__MODULE &&
           !strpbrk(wanted->name, "./");
}

/* Sets `candidates`, and returns what the best of them supplies; or NULL if nothing does. */
static const Supply *find_supply(const Failure *failure, Wanted *wanted, Candidates *candidates)
{
    TargetGraph *graph = failure->graph;
    const Diagnosis *diagnosis = failure->builder->diagnosis;
    Finding draft = FINDING__INIT;
    draft.label = diagnosis->label;
    take_wanted(&draft, wanted);
    if (wanted->kind == WANTED__KIND__RESOURCE) {
        *candidates = resource_candidates(graph, failure->target, draft);
        return candidates->count ? candidates->items[0].supply : NULL;
    }

    Supplies supplies = wanted->kind == WANTED__KIND__SYMBOL
                            ? symbol_supplies(graph, failure->target, diagnosis, wanted)
                            : module_supplies(graph, failure->target, wanted);
    if (!supplies.count)
        return NULL;
    draft.referrer = wanted->referrer = supplies.items[0].referrer ?: wanted->referrer;
    *candidates = ranking_for(graph, &draft, &supplies, &(Table){0});
    if (candidates->count ? is_far_fetched(wanted, candidates->items) : !candidates->instead)
        return NULL;
    const Supply *best = candidates->count ? candidates->items[0].supply : &supplies.items[0];
    if (supplies.is_ambiguous)
        *candidates = (Candidates){.instead = advise_choice(failure->arena, &supplies)};
    return best;
}

static NeededFile explain_by(const Failure *failure, Wanted wanted)
{
    wanted.tool = complaining_tool(failure, &wanted);
    Candidates candidates;
    const Supply *best = find_supply(failure, &wanted, &candidates);
    if (!best)
        return (NeededFile){0};
    Finding *finding = report(failure, &wanted, best);
    if (finding)
        take_wanted(finding, &wanted);
    return (NeededFile){finding, best->path, candidates};
}

NeededFile failure_explain(DiagnosisBuilder *builder, TargetGraph *graph, const BazelTarget *target)
{
    const Diagnosis *diagnosis = builder->diagnosis;
    Failure failure = {builder->arena, builder, graph, target};
    NeededFile file = {0};
    for (size_t i = 0; i < diagnosis->n_wanted && !file.finding; i++)
        if (!failure_is_explained(diagnosis) && is_worth_reporting(diagnosis, diagnosis->wanted[i]))
            file = explain_by(&failure, *diagnosis->wanted[i]);
    return file;
}

NeededFile failure_replace_host(TargetGraph *graph, const BazelTarget *target, Finding *finding)
{
    Wanted wanted;
    if (!wanted_from_host(graph->arena, &graph->kinds, finding, &wanted))
        return (NeededFile){0};
    const BazelTarget *tool = *finding->tool ? graph_rule_of_tool(graph, finding->tool) : NULL;
    if (tool) {
        finding->via = arena_printf(graph->arena, "its tool %s", tool->label);
        finding->fix =
            arena_printf(graph->arena, "make %s a dependency of %s, or allow it with a path_rule",
                         wanted.name, tool->label);
    }
    Finding draft = *finding;
    draft.need = FINDING__NEED__DATA;
    draft.referrer = word_deepest_user(graph, tool ?: target, wanted.name).path ?: "";
    Supplies supplies = module_supplies(graph, target, &wanted);
    Candidates candidates = ranking_for(graph, &draft, &supplies, &(Table){0});
    /* Only a library that is there to be used can stand in for one of the host. */
    size_t sure = 0;
    while (sure < candidates.count && candidates.items[sure].rank == RANK_LIBRARY &&
           candidates.items[sure].supply->library)
        sure++;
    if (!sure)
        return (NeededFile){0};
    *finding = draft;
    return (NeededFile){finding, candidates.items[0].supply->path, {candidates.items, sure, NULL}};
}
