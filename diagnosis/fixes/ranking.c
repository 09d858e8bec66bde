/* Every way to give a target a file or a library, in the order in which a maintainer would try. */
#include "diagnosis/fixes/candidate.h"

/* The search for one supply, on behalf of one rule that may be at fault. */
typedef struct {
    TargetGraph *graph;
    const Supply *supply;
    const BazelTarget *rule;
    Finding__Need need;
    size_t suspect;
    Candidates *found;
    /* These go to the candidates that are offered now. */
    const char *attribute;
    CandidateRank rank;
    const char *doubt;
} Ranking;

static Candidate draft_of(const Ranking *ranking)
{
    return (Candidate){.rank = ranking->rank,
                       .doubt = ranking->doubt,
                       .rule = ranking->rule,
                       .attribute = ranking->attribute};
}

static void offer(const Ranking *ranking, Candidate candidate)
{
    if (!candidate.edits.count)
        return;
    /* A library may list a file in two attributes. */
    FOR_EACH (const Candidate *other, *ranking->found)
        if (candidate.entry && other->entry == candidate.entry && other->rule == candidate.rule &&
            other->rank == candidate.rank && other->attribute == candidate.attribute &&
            other->edits.count == candidate.edits.count)
            return;
    candidate.suspect = ranking->suspect;
    candidate.supply = ranking->supply;
    candidate.order = ranking->found->count;
    LIST_ADD(ranking->graph->arena, ranking->found, candidate);
}

static void offer_target(const Ranking *ranking, const BazelTarget *entry)
{
    offer(ranking, candidate_for_target(ranking->graph, draft_of(ranking), entry));
}

static void offer_library_in(Ranking ranking, const char *attribute, const BazelTarget *library,
                             CandidateRank rank)
{
    TargetGraph *graph = ranking.graph;
    ranking.attribute = attribute;
    ranking.rank = rank;
    BazelTargets ways = archive_wrappers(graph, library);
    LIST_ADD(graph->arena, &ways, library);
    FOR_EACH (const BazelTarget *way, ways) {
        Candidate candidate = candidate_for_target(graph, draft_of(&ranking), way);
        candidate.passes_on_its_closure = true;
        offer(&ranking, candidate);
    }
    if (target_is_visible(graph->arena, library, ranking.rule) &&
        graph_apparent_label(graph, library->label))
        return;
    /* A private library, or one of pip's many repositories, is often published through an alias. */
    FOR_EACH (const Lister *user, graph_users(graph, library))
        if (string_equal(user->rule->kind, "alias") &&
            target_is_visible(graph->arena, user->rule, ranking.rule))
            offer_target(&ranking, user->rule);
}

/* Returns whether the rule has an attribute for libraries at all. */
static bool offer_library(const Ranking *ranking, const BazelTarget *library)
{
    Arena *arena = ranking->graph->arena;
    const RuleKind *kind = graph_kind(ranking->graph, ranking->rule);
    Strings attributes = {0};
    SupplyUse use = ranking->supply->use;
    if (use != SUPPLY_FILE && ranking->need == FINDING__NEED__DATA)
        attributes_add_present(arena, &attributes, ranking->rule, STRINGS_OF(kind, run_libraries));
    attributes_add_present(arena, &attributes, ranking->rule, STRINGS_OF(kind, libraries));
    if (!attributes.count ||
        (use == SUPPLY_FILE && !attribute_can_serve(kind, attributes.items[0], ranking->need)))
        return false;
    for (size_t i = 0; i < attributes.count; i++)
        offer_library_in(*ranking, attributes.items[i], library,
                         i == 0 ? RANK_LIBRARY : RANK_LAST_RESORT);
    return true;
}

/* Returns whether some library provides the file. */
static bool offer_libraries(const Ranking *ranking)
{
    TargetGraph *graph = ranking->graph;
    bool provided = false;
    FOR_EACH (const Lister *lister, graph_all_listers(graph, ranking->supply->path))
        if (graph_is_library_for(graph, lister->rule, ranking->rule) &&
            graph_is_exported(graph, lister))
            provided |= offer_library(ranking, lister->rule);
    const BazelTarget *generator = graph_generator(graph, ranking->supply->path);
    if (generator && graph_is_library_for(graph, generator, ranking->rule))
        provided |= offer_library(ranking, generator);
    return provided;
}

/* If the library that has the file's very name is not used yet, both entries are missing. */
static void offer_namesake(const Ranking *ranking)
{
    TargetGraph *graph = ranking->graph;
    const char *file = ranking->supply->label;
    FOR_EACH (const BazelTarget *home, graph_neighbours(graph, file)) {
        if (!target_is_namesake(home, file) || !graph_is_library_for(graph, home, ranking->rule) ||
            graph_reaches(graph, ranking->rule, home))
            continue;
        Candidate draft = {.rule = home};
        draft.attribute = attribute_for_code(graph, home, ranking->supply->path, ranking->need);
        if (!draft.attribute)
            continue;
        Candidate listing = candidate_for_own_file(graph, draft, file);
        size_t first = ranking->found->count;
        if (listing.edits.count)
            offer_library(ranking, home);
        for (size_t j = first; j < ranking->found->count; j++) {
            Candidate *both = &ranking->found->items[j];
            strings_add_all(graph->arena, &both->edits, listing.edits);
            both->doubt = both->doubt ?: listing.doubt;
        }
    }
}

/* A group that has its package's BUILD file is for packaging the sources, and not for using. */
static bool is_catch_all(Arena *arena, const BazelTarget *group)
{
    FOR_EACH (const char *file, target_values(group, "srcs"))
        if (string_equal(label_path(arena, file), group->build_file))
            return true;
    return false;
}

/* Whether a filegroup that lists the file should be offered. */
typedef bool GroupFilter(const Ranking *ranking, const Lister *group);

static bool is_for_using(const Ranking *ranking, const Lister *group)
{
    return string_equal(group->attribute, "srcs") &&
           !is_catch_all(ranking->graph->arena, group->rule);
}

static bool has_several_needed(const Ranking *ranking, const Lister *group)
{
    size_t count = 0;
    FOR_EACH (const char *file, target_values(group->rule, "srcs"))
        if (table_find(&ranking->graph->needed, label_path(ranking->graph->arena, file)))
            count++;
    return count > 1 && is_for_using(ranking, group);
}

/* A filegroup that no rule uses may be the very entry that is missing. */
static bool is_idle(const Ranking *ranking, const Lister *group)
{
    TargetGraph *graph = ranking->graph;
    return !is_catch_all(graph->arena, group->rule) && !graph_users(graph, group->rule).count &&
           (ranking->supply->use != SUPPLY_FILE || target_values(group->rule, "srcs").count == 1 ||
            attribute_for_code(graph, ranking->rule, ranking->supply->path, ranking->need));
}

/* If rules of the same class get a header through a filegroup, that is the package's style. */
static bool is_used_by_peers(const Ranking *ranking, const Lister *group)
{
    const RuleKind *kind = graph_kind(ranking->graph, ranking->rule);
    FOR_EACH (const Lister *user, graph_users(ranking->graph, group->rule))
        if (string_equal(user->rule->kind, ranking->rule->kind) &&
            string_equal(user->attribute, ranking->attribute))
            return KNOWN_NAME(kind, header_files, path_name(ranking->supply->path));
    return false;
}

static void offer_groups(const Ranking *ranking, GroupFilter *suits)
{
    FOR_EACH (const Lister *lister, graph_listers(ranking->graph, ranking->supply->path))
        if (target_is_filegroup(lister->rule) && suits(ranking, lister))
            offer_target(ranking, lister->rule);
}

static void offer_generated(const Ranking *ranking)
{
    TargetGraph *graph = ranking->graph;
    const char *path = ranking->supply->path;
    const BazelTarget *generator = graph_generator(graph, path);
    if (!generator)
        return;
    Candidate whole = candidate_for_target(graph, draft_of(ranking), generator);
    const char *output = target_output_label(graph->arena, generator, path);
    if (whole.edits.count == 1 && attribute_names_output(graph, generator))
        offer(ranking, candidate_for_own_file(graph, draft_of(ranking), output));
    offer(ranking, whole);
}

/* The file itself: by its generator, by its own label, or in a filegroup. */
static void offer_file(Ranking ranking, const char *attribute, CandidateRank rank)
{
    TargetGraph *graph = ranking.graph;
    const char *label = ranking.supply->label;
    ranking.attribute = attribute;
    ranking.rank = rank;
    if (!*label) {
        offer_generated(&ranking);
        return;
    }

    size_t before = ranking.found->count;
    offer_groups(&ranking, has_several_needed);
    if (graph_are_neighbours(graph, label, ranking.rule->label)) {
        offer_groups(&ranking, is_idle);
        offer_groups(&ranking, is_used_by_peers);
        offer(&ranking, candidate_for_own_file(graph, draft_of(&ranking), label));
        return;
    }
    const BazelTarget *file = graph_target(graph, label);
    if (file)
        offer_target(&ranking, file);
    offer_groups(&ranking, is_for_using);
    if (ranking.found->count == before)
        offer(&ranking, candidate_for_new_group(graph, draft_of(&ranking), label));
}

/* A file that no library provides may have been left out of `home`, which the rule uses. */
static void offer_home(const Ranking *ranking, const BazelTarget *home, bool is_its_own)
{
    TargetGraph *graph = ranking->graph;
    const char *path = ranking->supply->path;
    const char *attribute = attribute_for_code(graph, home, path, ranking->need);
    CandidateRank rank = attribute && is_its_own ? RANK_LIBRARY : RANK_DIRECT;
    if (!attribute && ranking->need == FINDING__NEED__DATA)
        attribute = attribute_for_file(graph, home, path, ranking->need);
    bool is_foreign = !graph_are_neighbours(graph, home->label, ranking->rule->label);
    Ranking at_home = *ranking;
    at_home.rule = home;
    if (attribute && (rank == RANK_LIBRARY || is_foreign))
        offer_file(at_home, attribute, rank);
}

/* Bazel does not tell which files an attribute allows, so only trying shows that. */
static void offer_other_attributes(Ranking ranking, const char *tried)
{
    Arena *arena = ranking.graph->arena;
    const BazelTarget *rule = ranking.rule;
    Strings attributes = {0};
    attributes_add_present(arena, &attributes, rule, STRINGS("srcs", "data", "deps"));
    if (!*graph_kind(ranking.graph, rule)->language)
        attributes_add_present(arena, &attributes, rule, STRINGS_OF(rule, attributes));
    ranking.doubt = "the attribute may be another";
    FOR_EACH (const char *attribute, attributes)
        if (!tried || !string_equal(attribute, tried))
            offer_file(ranking, attribute, RANK_LAST_RESORT);
}

/* In `srcs`, a file that the command opens by itself would also get into its $(SRCS). */
static bool would_become_argument(const Ranking *ranking, const char *attribute)
{
    const BazelTarget *rule = ranking->rule;
    return ranking->supply->use == SUPPLY_FILE && *ranking->supply->label &&
           string_equal(attribute, "srcs") && target_values(rule, "cmd").count &&
           target_values(rule, "srcs").count;
}

static const char *usual_attribute(const Ranking *ranking)
{
    const RuleKind *kind = graph_kind(ranking->graph, ranking->rule);
    if (ranking->supply->use == SUPPLY_RESOURCE)
        return attribute_first_present(ranking->rule, STRINGS_OF(kind, resources));
    const char *attribute =
        attribute_for_file(ranking->graph, ranking->rule, ranking->supply->path, ranking->need);
    if (attribute && would_become_argument(ranking, attribute))
        return attribute_first_present(ranking->rule, STRINGS_OF(kind, tools));
    return attribute;
}

/* If the attribute has the file, the fault is elsewhere, and a second entry would hide it. */
static bool is_listed_already(const Ranking *ranking, const char *attribute)
{
    FOR_EACH (const Lister *lister, graph_all_listers(ranking->graph, ranking->supply->path))
        if (lister->rule == ranking->rule && string_equal(lister->attribute, attribute))
            return true;
    return false;
}

static void offer_all(Ranking ranking, const Supply *supply)
{
    ranking.supply = supply;
    if (supply->library && offer_library(&ranking, supply->library))
        return;
    if (!supply->library && supply->use == SUPPLY_CODE)
        ranking.need = FINDING__NEED__SOURCE;
    const char *attribute = usual_attribute(&ranking);
    if (supply->library) {
        if (!attribute && target_has_attribute(ranking.rule, "srcs"))
            attribute = "srcs";
        if (attribute)
            offer_library_in(ranking, attribute, supply->library, RANK_DIRECT);
        return;
    }

    if (attribute && is_listed_already(&ranking, attribute))
        return;
    size_t before = ranking.found->count;
    bool provided = offer_libraries(&ranking);
    /* A library that would make a cycle only lists the file again, as an umbrella does. */
    if (provided && ranking.found->count == before && supply->use != SUPPLY_RESOURCE)
        FOR_EACH (const Home *home, suspects_homes(ranking.graph, ranking.rule, supply))
            if (target_is_namesake(home->library, supply->path))
                offer_home(&ranking, home->library, true);
    if (attribute)
        offer_file(ranking, attribute, provided ? RANK_BYPASS : RANK_DIRECT);
    if (provided || supply->use == SUPPLY_RESOURCE)
        return;
    if (*supply->label)
        offer_namesake(&ranking);
    FOR_EACH (const Home *home, suspects_homes(ranking.graph, ranking.rule, supply))
        offer_home(&ranking, home->library, home->is_likely);
    if (supply->use == SUPPLY_FILE || !attribute)
        offer_other_attributes(ranking, attribute);
}

Candidates ranking_for(TargetGraph *graph, const Finding *finding, Supplies supplies)
{
    Candidates found = {0};
    if (!supplies.count)
        return found;
    Ranking ranking = {.graph = graph, .found = &found};
    const Supply *likeliest = supplies.items;
    FOR_EACH (const Suspect *suspect, suspects_for(graph, finding, likeliest->use != SUPPLY_FILE)) {
        const char *fault = suspect_fault_of_rule(graph, suspect, likeliest->path);
        if (fault)
            return (Candidates){.instead = fault};
        size_t first = found.count;
        ranking.rule = suspect->rule;
        ranking.need = suspect->need;
        FOR_EACH (const Supply *supply, supplies)
            offer_all(ranking, supply);
        for (size_t i = first; suspect->doubt && i < found.count; i++) {
            found.items[i].doubt = suspect->doubt;
            found.items[i].rank = RANK_LAST_RESORT;
        }
        ranking.suspect++;
    }
    return order_candidates(graph, finding, found);
}
