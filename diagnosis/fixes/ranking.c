#include "diagnosis/fixes/ranking.h"

#include <stdlib.h>

#include "base/path.h"
#include "bazel/names/label.h"
#include "diagnosis/fixes/attribute.h"

enum {
    MOST_CANDIDATES = 6
};

/* The search for one supply, on behalf of one rule that may be at fault. */
typedef struct {
    TargetGraph *graph;
    const Table *needed;
    const Supply *supply;
    const BazelTarget *rule;
    Finding__Need need;
    size_t suspect;
    Candidates *found;
} Ranking;

static void offer(const Ranking *ranking, Candidate candidate)
{
    if (!candidate.edits.count)
        return;
    candidate.suspect = ranking->suspect;
    candidate.order = ranking->found->count;
    ARENA_PUSH(ranking->graph->arena, ranking->found->items, ranking->found->count, candidate);
}

static void offer_library_in(const Ranking *ranking, const char *attribute,
                             const BazelTarget *library, CandidateRank rank)
{
    TargetGraph *graph = ranking->graph;
    Candidate candidate = candidate_for_target(graph, ranking->rule, attribute, library, rank);
    candidate.passes_on_its_closure = true;
    offer(ranking, candidate);
    if (target_is_visible(graph->arena, library, ranking->rule))
        return;
    /* A private library is often published through an alias. */
    Listers listers = graph_listers(graph, label_path(graph->arena, library->label));
    for (size_t i = 0; i < listers.count; i++) {
        const BazelTarget *alias = listers.items[i].rule;
        if (string_equal(alias->kind, "alias") &&
            target_is_visible(graph->arena, alias, ranking->rule))
            offer(ranking, candidate_for_target(graph, ranking->rule, attribute, alias, rank));
    }
}

/* Returns whether the rule has an attribute for libraries at all. */
static bool offer_library(const Ranking *ranking, const BazelTarget *library)
{
    const RuleKind *kind = graph_kind(ranking->graph, ranking->rule);
    Strings attributes = {0};
    attributes_add_present(ranking->graph->arena, &attributes, ranking->rule, kind->libraries,
                           kind->n_libraries);
    if (!attributes.count || !attribute_can_serve(kind, attributes.items[0], ranking->need))
        return false;
    for (size_t i = 0; i < attributes.count; i++)
        offer_library_in(ranking, attributes.items[i], library,
                         i == 0 ? RANK_LIBRARY : RANK_LAST_RESORT);
    return true;
}

static bool is_library_of_language(const Ranking *ranking, const BazelTarget *other)
{
    return graph_is_library(ranking->graph, other) &&
           string_equal(graph_language(ranking->graph, other),
                        graph_language(ranking->graph, ranking->rule));
}

/* Returns whether some library provides the file. */
static bool offer_libraries(const Ranking *ranking)
{
    TargetGraph *graph = ranking->graph;
    bool provided = false;
    Listers listers = graph_all_listers(graph, ranking->supply->path);
    for (size_t i = 0; i < listers.count; i++) {
        const Lister *lister = &listers.items[i];
        if (is_library_of_language(ranking, lister->rule) && graph_is_exported(graph, lister))
            provided |= offer_library(ranking, lister->rule);
    }
    const BazelTarget *generator = graph_generator(graph, ranking->supply->path);
    if (generator && is_library_of_language(ranking, generator))
        provided |= offer_library(ranking, generator);
    return provided;
}

static bool have_one_stem(const char *a, const char *b)
{
    size_t length = strcspn(a, ".");
    return length == strcspn(b, ".") && strncmp(a, b, length) == 0;
}

/* "buffer.h" belongs to the library that is called "buffer", or that has "buffer.c". */
static bool is_named_like(const BazelTarget *library, const char *file)
{
    const char *name = path_name(label_name(file));
    if (have_one_stem(name, label_name(library->label)))
        return true;
    for (size_t i = 0; i < library->n_values; i++) {
        for (size_t j = 0; j < library->values[i]->n_values; j++) {
            const char *other = path_name(label_name(library->values[i]->values[j]));
            if (strchr(other, '.') && have_one_stem(name, other))
                return true;
        }
    }
    return false;
}

/* A file that no library provides may have been left out of one that the rule already uses. */
static void offer_homes(const Ranking *ranking, bool directly_used)
{
    TargetGraph *graph = ranking->graph;
    const BazelTarget *rule = ranking->rule;
    const char *file = ranking->supply->label;
    const char *package = label_package(graph->arena, file);
    bool is_foreign = !string_equal(package, label_package(graph->arena, rule->label));
    BazelTargets neighbours = graph_package(graph, package);
    for (size_t i = 0; i < neighbours.count; i++) {
        const BazelTarget *home = neighbours.items[i];
        if (directly_used != strings_contain(rule->dependencies, rule->n_dependencies, home->label))
            continue;
        if (!is_library_of_language(ranking, home) || !graph_reaches(graph, rule, home))
            continue;
        const char *attribute =
            attribute_for_code(ranking->graph, home, ranking->supply->path, ranking->need);
        bool is_its_own = attribute && is_named_like(home, file);
        if (!attribute && ranking->need == FINDING__NEED__DATA)
            attribute =
                attribute_for_file(ranking->graph, home, ranking->supply->path, ranking->need);
        if (attribute && (is_its_own || is_foreign))
            offer(ranking, candidate_for_own_file(graph, home, attribute, file,
                                                  is_its_own ? RANK_LIBRARY : RANK_DIRECT));
    }
}

/* If the library that has the file's very name is not used yet, both entries are missing. */
static void offer_namesake(const Ranking *ranking)
{
    TargetGraph *graph = ranking->graph;
    const char *file = ranking->supply->label;
    BazelTargets neighbours = graph_package(graph, label_package(graph->arena, file));
    for (size_t i = 0; i < neighbours.count; i++) {
        const BazelTarget *home = neighbours.items[i];
        if (!have_one_stem(path_name(label_name(file)), label_name(home->label)) ||
            !is_library_of_language(ranking, home) || graph_reaches(graph, ranking->rule, home))
            continue;
        const char *attribute =
            attribute_for_code(ranking->graph, home, ranking->supply->path, ranking->need);
        if (!attribute)
            continue;
        Candidate listing = candidate_for_own_file(graph, home, attribute, file, RANK_LIBRARY);
        size_t first = ranking->found->count;
        if (listing.edits.count)
            offer_library(ranking, home);
        for (size_t j = first; j < ranking->found->count; j++) {
            Candidate *both = &ranking->found->items[j];
            strings_add_all(graph->arena, &both->edits, &listing.edits);
            both->doubt = both->doubt ?: listing.doubt;
        }
    }
}

static size_t count_needed(const Ranking *ranking, const BazelTarget *group)
{
    Strings files = target_values(group, "srcs");
    size_t count = 0;
    for (size_t i = 0; i < files.count; i++)
        if (table_find(ranking->needed, label_path(ranking->graph->arena, files.items[i])))
            count++;
    return count;
}

/* A group that has its package's BUILD file is for packaging the sources, and not for using. */
static bool is_catch_all(Arena *arena, const BazelTarget *group)
{
    Strings files = target_values(group, "srcs");
    for (size_t i = 0; i < files.count; i++)
        if (string_equal(label_path(arena, files.items[i]), group->build_file))
            return true;
    return false;
}

static void offer_groups(const Ranking *ranking, const char *attribute, size_t least_needed,
                         CandidateRank rank)
{
    Listers listers = graph_listers(ranking->graph, ranking->supply->path);
    for (size_t i = 0; i < listers.count; i++) {
        const BazelTarget *group = listers.items[i].rule;
        if (target_is_filegroup(group) && string_equal(listers.items[i].attribute, "srcs") &&
            count_needed(ranking, group) >= least_needed &&
            !is_catch_all(ranking->graph->arena, group))
            offer(ranking,
                  candidate_for_target(ranking->graph, ranking->rule, attribute, group, rank));
    }
}

/* The file itself: by its generator, by its own label, or in a filegroup. */
static void offer_file(const Ranking *ranking, const char *attribute, CandidateRank rank)
{
    TargetGraph *graph = ranking->graph;
    const BazelTarget *rule = ranking->rule;
    const Supply *supply = ranking->supply;
    if (!*supply->label) {
        const BazelTarget *generator = graph_generator(graph, supply->path);
        if (generator)
            offer(ranking, candidate_for_target(graph, rule, attribute, generator, rank));
        return;
    }

    size_t before = ranking->found->count;
    offer_groups(ranking, attribute, 2, rank);
    const BazelTarget *file = graph_target(graph, supply->label);
    bool is_own = string_equal(label_package(graph->arena, supply->label),
                               label_package(graph->arena, rule->label));
    if (is_own)
        offer(ranking, candidate_for_own_file(graph, rule, attribute, supply->label, rank));
    else if (file)
        offer(ranking, candidate_for_target(graph, rule, attribute, file, rank));
    if (!is_own)
        offer_groups(ranking, attribute, 0, rank);
    if (!is_own && ranking->found->count == before) {
        Candidate candidate = candidate_for_new_group(graph, rule, attribute, supply->label);
        candidate.rank = rank > candidate.rank ? rank : candidate.rank;
        offer(ranking, candidate);
    }
}

/* Bazel does not tell which files an attribute allows, so only trying shows that. */
static void offer_other_attributes(const Ranking *ranking, const char *tried)
{
    static const char *const usual[] = {"srcs", "data", "deps"};
    Arena *arena = ranking->graph->arena;
    const BazelTarget *rule = ranking->rule;
    Strings attributes = {0};
    attributes_add_present(arena, &attributes, rule, usual, COUNT_OF(usual));
    if (!*graph_kind(ranking->graph, rule)->language)
        attributes_add_present(arena, &attributes, rule, rule->attributes, rule->n_attributes);

    size_t first = ranking->found->count;
    for (size_t i = 0; i < attributes.count; i++)
        if (!tried || !string_equal(attributes.items[i], tried))
            offer_file(ranking, attributes.items[i], RANK_LAST_RESORT);
    for (size_t i = first; i < ranking->found->count; i++)
        ranking->found->items[i].doubt = "the attribute may be another";
}

static void offer_all(const Ranking *ranking)
{
    const Supply *supply = ranking->supply;
    const char *attribute =
        attribute_for_file(ranking->graph, ranking->rule, ranking->supply->path, ranking->need);
    if (supply->library) {
        if (offer_library(ranking, supply->library))
            return;
        if (!attribute && target_has_attribute(ranking->rule, "srcs"))
            attribute = "srcs";
        if (attribute)
            offer_library_in(ranking, attribute, supply->library, RANK_DIRECT);
        return;
    }

    bool provided = offer_libraries(ranking);
    if (attribute)
        offer_file(ranking, attribute, provided ? RANK_BYPASS : RANK_DIRECT);
    if (!provided && *supply->label) {
        offer_homes(ranking, true);
        offer_homes(ranking, false);
        offer_namesake(ranking);
    }
    if (!provided)
        offer_other_attributes(ranking, attribute);
}

/* The rule that has the referrer among its code, and that `user` is or depends on. Or NULL. */
static const BazelTarget *owner_of_referrer(TargetGraph *graph, const Finding *finding,
                                            const BazelTarget *user)
{
    const BazelTarget *owner = NULL;
    Listers listers = graph_all_listers(graph, finding->referrer);
    for (size_t i = 0; i < listers.count; i++) {
        const BazelTarget *rule = listers.items[i].rule;
        if (rule == user)
            return user;
        if (!owner && *graph_kind(graph, rule)->language && graph_reaches(graph, user, rule))
            owner = rule;
    }
    return owner;
}

/* Nobody's visibility is widened while there is another way, even on a less likely suspect. */
static int compare_candidates(const void *left, const void *right)
{
    const Candidate *a = left;
    const Candidate *b = right;
    if (a->suspect != b->suspect && a->rank < RANK_WIDENED && b->rank < RANK_WIDENED)
        return a->suspect < b->suspect ? -1 : 1;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

Candidates ranking_for(TargetGraph *graph, const Finding *finding, const Supplies *supplies,
                       const Table *needed)
{
    Candidates found = {0};
    const BazelTarget *target = graph_target(graph, label_normalize(graph->arena, finding->label));
    if (!target)
        return found;
    const BazelTarget *tool = *finding->tool ? graph_rule_of_tool(graph, finding->tool) : NULL;
    const BazelTarget *owner =
        *finding->referrer ? owner_of_referrer(graph, finding, tool ?: target) : NULL;

    const BazelTarget *suspects[] = {owner, tool, target};
    for (size_t i = 0; i < COUNT_OF(suspects); i++) {
        if (!suspects[i] || (i > 0 && suspects[i] == owner))
            continue;
        Ranking ranking = {graph, needed, NULL, suspects[i], finding->need, i, &found};
        bool is_in_tool = tool && suspects[i] != target;
        if (is_in_tool)
            ranking.need = FINDING__NEED__DATA;
        size_t first = found.count;
        for (size_t j = 0; j < supplies->count; j++) {
            ranking.supply = &supplies->items[j];
            offer_all(&ranking);
        }
        for (size_t j = first; *finding->tool && suspects[i] == target && j < found.count; j++) {
            found.items[j].doubt = "it may be the tool's runfiles that lack it";
            found.items[j].rank = RANK_LAST_RESORT;
        }
    }
    if (found.count)
        qsort(found.items, found.count, sizeof(*found.items), compare_candidates);
    if (found.count > MOST_CANDIDATES)
        found.count = MOST_CANDIDATES;
    return found;
}

bool ranking_brings_along(TargetGraph *graph, const Candidate *candidate, const char *path)
{
    if (!candidate->passes_on_its_closure)
        return false;
    const BazelTarget *library = candidate->entry;
    const BazelTarget *generator = graph_generator(graph, path);
    /* A package of another ecosystem is made by rules that no rule_kind describes. */
    if (!graph_is_library(graph, library))
        return generator && graph_reaches(graph, library, generator);

    const char *language = graph_language(graph, library);
    Listers listers = graph_all_listers(graph, path);
    for (size_t i = 0; i < listers.count; i++) {
        const BazelTarget *owner = listers.items[i].rule;
        if (graph_is_library(graph, owner) &&
            string_equal(graph_language(graph, owner), language) &&
            graph_reaches(graph, library, owner))
            return true;
    }
    return false;
}
