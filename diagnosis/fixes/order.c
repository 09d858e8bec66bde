/*
 * Which of a finding's candidates a maintainer would choose.
 *
 * The best is the library that provides the file, or that left it out. Next comes the file, its
 * generator or its filegroup; then any of those, made visible to the one package that needs it; and
 * last the file although a library provides it, a new filegroup, or another attribute.
 */
#include "diagnosis/fixes/candidate.h"

enum {
    MOST_CANDIDATES = 6
};

static Strings sources_of(const TargetGraph *graph, const BazelTarget *rule)
{
    const RuleKind *kind = graph_kind(graph, rule);
    Strings sources = {0};
    FOR_EACH (const char *value, RULE_VALUES(graph, rule, sources))
        if (KNOWN_NAME(kind, source_files, path_name(label_name(value))))
            strings_add(graph->arena, &sources, value);
    return sources;
}

/* Only a library with headers is linked, and so can be built in several ways from one header. */
static bool is_linked_library(const TargetGraph *graph, const Candidate *candidate)
{
    return candidate->passes_on_its_closure && graph_kind(graph, candidate->entry)->n_headers &&
           sources_of(graph, candidate->entry).count;
}

/* Whether the rule does not use the library yet, and gets one of its sources in another way. */
static bool repeats_a_source(TargetGraph *graph, const Candidate *candidate)
{
    if (graph_reaches(graph, candidate->rule, candidate->entry))
        return false;
    FOR_EACH (const char *source, sources_of(graph, candidate->entry)) {
        Listers builders = graph_builders(graph, label_path(graph->arena, source));
        if (graph_reaches_any(graph, candidate->rule, builders))
            return true;
    }
    return false;
}

static bool has_better_named_rival(TargetGraph *graph, const Candidate *candidate,
                                   const Candidates *all)
{
    FOR_EACH (const Candidate *rival, *all)
        if (rival->rule == candidate->rule && is_linked_library(graph, rival) &&
            target_prefers_variant(graph->arena, candidate->rule, rival->entry, candidate->entry))
            return true;
    return false;
}

/* What counts most is that the rule has the library indirectly; then `testonly`; then the name. */
static size_t fit_of(TargetGraph *graph, const Candidate *candidate, const Candidates *all)
{
    const BazelTarget *library = candidate->entry;
    size_t is_in_use = graph_reaches(graph, candidate->rule, library);
    size_t is_alike = library->testonly == candidate->rule->testonly;
    return 4 * is_in_use + 2 * is_alike + !has_better_named_rival(graph, candidate, all);
}

/* Whether another library of the workspace has the same file, and it alone is named after it. */
static bool has_namesake_rival(const Candidate *candidate, const Candidates *all)
{
    const char *path = candidate->supply->path;
    const char *file = path_name(path);
    FOR_EACH (const Candidate *rival, *all)
        if (rival->passes_on_its_closure && string_equal(rival->supply->path, path) &&
            label_is_in_main_repository(rival->entry->label) &&
            target_is_namesake(rival->entry, file) && !target_is_namesake(candidate->entry, file))
            return true;
    return false;
}

/* Nobody's visibility is widened while there is another way, even on a less likely suspect. */
static int compare_candidates(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    int order =
        a->rank < RANK_WIDENED && b->rank < RANK_WIDENED ? COMPARE(a->suspect, b->suspect) : 0;
    order = order ?: COMPARE(a->rank, b->rank) ?: COMPARE(b->fit, a->fit);
    return order ?: COMPARE(a->order, b->order);
}

static bool are_variants(const TargetGraph *graph, const Candidate *a, const Candidate *b)
{
    return a->rank == RANK_LIBRARY && b->rank == RANK_LIBRARY && a->rule == b->rule &&
           a->fit == b->fit && a->entry != b->entry && is_linked_library(graph, a) &&
           is_linked_library(graph, b) && string_equal(a->supply->path, b->supply->path);
}

Candidates order_candidates(TargetGraph *graph, const Finding *finding, Candidates candidates)
{
    Candidate *items = candidates.items;
    FOR_EACH (Candidate *candidate, candidates) {
        if (is_linked_library(graph, candidate)) {
            candidate->fit = fit_of(graph, candidate, &candidates);
            if (candidate->rank < RANK_NEW_GROUP && repeats_a_source(graph, candidate))
                candidate->rank = RANK_NEW_GROUP;
        } else if (candidate->passes_on_its_closure && candidate->rank == RANK_LIBRARY &&
                   has_namesake_rival(candidate, &candidates)) {
            candidate->rank = RANK_DIRECT;
        }
    }
    LIST_SORT(candidates, compare_candidates);
    if (candidates.count > 1 && are_variants(graph, &items[0], &items[1]))
        return (Candidates){
            .instead =
                arena_printf(graph->arena, "make %s depend on %s or %s, which both have it",
                             items[0].rule->label, items[0].entry->label, items[1].entry->label)};
    size_t kept = 0;
    for (size_t i = 0; i < candidates.count && i < MOST_CANDIDATES; i++)
        if (!candidate_is_refused(graph, &items[i], finding))
            items[kept++] = items[i];
    return (Candidates){items, kept, NULL};
}
