/* Explains a failure by what the command says it lacks, once Bazel has said who provides that. */
#include "diagnosis/fixes/candidate.h"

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
    FOR_EACH_OF (const Finding *finding, diagnosis, findings)
        if (may_be_the_cause(finding) || (finding->guess && is_weak))
            return wanted->seen;
    return true;
}

static const char *describe(const TargetGraph *graph, const Wanted *wanted, const Supply *supply)
{
    Arena *arena = graph->arena;
    const BazelTarget *generator = graph_generator(graph, supply->path);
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
static Finding *report(DiagnosisBuilder *builder, const TargetGraph *graph, const Wanted *wanted,
                       const Supply *supply)
{
    Arena *arena = builder->arena;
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

    const char *what = describe(graph, wanted, supply);
    finding->message = arena_printf(
        arena, wanted->seen ? "%s looked for %s, and failed" : "%s failed, probably for want of %s",
        builder->subject, what);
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
static const char *complaining_tool(DiagnosisBuilder *builder, TargetGraph *graph,
                                    const Wanted *wanted)
{
    if (*wanted->tool || *wanted->referrer || !*wanted->language ||
        string_equal(graph_language(graph, graph->target), wanted->language))
        return wanted->tool;
    Strings tools = fixes_tools_run(builder);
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
                        strings_join(arena, names, ", "));
}

/* Many packages have a module "tests" or "util", so such a name alone widens no visibility. */
static bool is_far_fetched(const Wanted *wanted, const Candidate *best)
{
    return !wanted->seen && best->rank == RANK_WIDENED && wanted->kind == WANTED__KIND__MODULE &&
           !strpbrk(wanted->name, "./");
}

/* Sets `candidates`, and returns what the best of them supplies; or NULL if nothing does. */
static const Supply *find_supply(TargetGraph *graph, const Diagnosis *diagnosis, Wanted *wanted,
                                 Candidates *candidates)
{
    Finding draft = FINDING__INIT;
    draft.label = diagnosis->label;
    take_wanted(&draft, wanted);
    if (wanted->kind == WANTED__KIND__RESOURCE) {
        *candidates = resource_candidates(graph, draft);
        return candidates->count ? candidates->items[0].supply : NULL;
    }

    Supplies supplies = wanted->kind == WANTED__KIND__SYMBOL
                            ? symbol_supplies(graph, diagnosis, wanted)
                            : module_supplies(graph, wanted);
    if (!supplies.count)
        return NULL;
    draft.referrer = wanted->referrer = supplies.items[0].referrer ?: wanted->referrer;
    *candidates = ranking_for(graph, &draft, supplies);
    if (candidates->count ? is_far_fetched(wanted, candidates->items) : !candidates->instead)
        return NULL;
    const Supply *best = candidates->count ? candidates->items[0].supply : &supplies.items[0];
    if (supplies.is_ambiguous)
        *candidates = (Candidates){.instead = advise_choice(graph->arena, &supplies)};
    return best;
}

NeededFile failure_explain(DiagnosisBuilder *builder, TargetGraph *graph)
{
    const Diagnosis *diagnosis = builder->diagnosis;
    FOR_EACH_OF (const Wanted *said, diagnosis, wanted) {
        if (failure_is_explained(diagnosis) || !is_worth_reporting(diagnosis, said))
            continue;
        Wanted wanted = *said;
        wanted.tool = complaining_tool(builder, graph, said);
        Candidates candidates;
        const Supply *best = find_supply(graph, diagnosis, &wanted, &candidates);
        Finding *finding = best ? report(builder, graph, &wanted, best) : NULL;
        if (finding) {
            take_wanted(finding, &wanted);
            return (NeededFile){finding, best->path, candidates};
        }
    }
    return (NeededFile){0};
}

NeededFile failure_replace_host(TargetGraph *graph, Finding *finding)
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
    draft.referrer = word_deepest_user(graph, tool ?: graph->target, wanted.name).path ?: "";
    Candidates candidates = ranking_for(graph, &draft, module_supplies(graph, &wanted));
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
