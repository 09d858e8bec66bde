#include "diagnosis/fixes/ranking.h"

#include "base/path.h"
#include "bazel/names/label.h"
#include "diagnosis/fixes/archives.h"
#include "diagnosis/fixes/attribute.h"
#include "diagnosis/fixes/naming.h"
#include "diagnosis/fixes/order.h"
#include "diagnosis/fixes/suspects.h"
#include "diagnosis/knowledge/names.h"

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
    /* A library may list a file in two attributes. */
    const Candidates *found = ranking->found;
    for (size_t i = 0; candidate.entry && i < found->count; i++) {
        const Candidate *other = &found->items[i];
        if (other->entry == candidate.entry && other->rule == candidate.rule &&
            other->rank == candidate.rank && other->attribute == candidate.attribute &&
            other->edits.count == candidate.edits.count)
            return;
    }
    candidate.suspect = ranking->suspect;
    candidate.supply = ranking->supply;
    candidate.order = ranking->found->count;
    LIST_ADD(ranking->graph->arena, ranking->found, candidate);
}

static void offer_library_in(const Ranking *ranking, const char *attribute,
                             const BazelTarget *library, CandidateRank rank)
{
    TargetGraph *graph = ranking->graph;
    BazelTargets ways = archive_wrappers(graph, library);
    LIST_ADD(graph->arena, &ways, library);
    FOR_EACH (const BazelTarget *way, ways) {
        Candidate candidate = candidate_for_target(graph, ranking->rule, attribute, way, rank);
        candidate.passes_on_its_closure = true;
        offer(ranking, candidate);
    }
    if (target_is_visible(graph->arena, library, ranking->rule) &&
        graph_apparent_label(graph, library->label))
        return;
    /* A private library, or one of pip's many repositories, is often published through an alias. */
    FOR_EACH (const Lister *lister, graph_users(graph, library)) {
        const BazelTarget *alias = lister->rule;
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
    SupplyUse use = ranking->supply->use;
    if (use != SUPPLY_FILE && ranking->need == FINDING__NEED__DATA)
        attributes_add_present(ranking->graph->arena, &attributes, ranking->rule,
                               STRINGS_OF(kind, run_libraries));
    attributes_add_present(ranking->graph->arena, &attributes, ranking->rule,
                           STRINGS_OF(kind, libraries));
    if (!attributes.count ||
        (use == SUPPLY_FILE && !attribute_can_serve(kind, attributes.items[0], ranking->need)))
        return false;
    for (size_t i = 0; i < attributes.count; i++)
        offer_library_in(ranking, attributes.items[i], library,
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
    FOR_EACH (const char *file, files)
        if (table_find(ranking->needed, label_path(ranking->graph->arena, file)))
            count++;
    return count;
}

/* A group that has its package's BUILD file is for packaging the sources, and not for using. */
static bool is_catch_all(Arena *arena, const BazelTarget *group)
{
    FOR_EACH (const char *file, target_values(group, "srcs"))
        if (string_equal(label_path(arena, file), group->build_file))
            return true;
    return false;
}

static void offer_groups(const Ranking *ranking, const char *attribute, size_t least_needed,
                         CandidateRank rank)
{
    FOR_EACH (const Lister *lister, graph_listers(ranking->graph, ranking->supply->path)) {
        const BazelTarget *group = lister->rule;
        if (target_is_filegroup(group) && string_equal(lister->attribute, "srcs") &&
            count_needed(ranking, group) >= least_needed &&
            !is_catch_all(ranking->graph->arena, group))
            offer(ranking,
                  candidate_for_target(ranking->graph, ranking->rule, attribute, group, rank));
    }
}

/* A filegroup that has the file and that no rule uses may be the very entry that is missing. */
static void offer_idle_groups(const Ranking *ranking, const char *attribute, CandidateRank rank)
{
    TargetGraph *graph = ranking->graph;
    FOR_EACH (const Lister *lister, graph_listers(graph, ranking->supply->path)) {
        const BazelTarget *group = lister->rule;
        if (target_is_filegroup(group) && !is_catch_all(graph->arena, group) &&
            !graph_users(graph, group).count &&
            (ranking->supply->use != SUPPLY_FILE || target_values(group, "srcs").count == 1 ||
             attribute_for_code(graph, ranking->rule, ranking->supply->path, ranking->need)))
            offer(ranking, candidate_for_target(graph, ranking->rule, attribute, group, rank));
    }
}

/* If rules of the same class get a header through a filegroup, that is the package's style. */
static void offer_groups_of_peers(const Ranking *ranking, const char *attribute, CandidateRank rank)
{
    TargetGraph *graph = ranking->graph;
    const BazelTarget *rule = ranking->rule;
    if (!KNOWN_NAME(graph_kind(graph, rule), header_files, path_name(ranking->supply->path)))
        return;
    Listers groups = graph_listers(graph, ranking->supply->path);
    for (size_t i = 0; i < groups.count; i++) {
        const BazelTarget *group = groups.items[i].rule;
        Listers users = target_is_filegroup(group) ? graph_users(graph, group) : (Listers){0};
        FOR_EACH (const Lister *user, users)
            if (string_equal(user->rule->kind, rule->kind) &&
                string_equal(user->attribute, attribute))
                offer(ranking, candidate_for_target(graph, rule, attribute, group, rank));
    }
}

static void offer_generated(const Ranking *ranking, const char *attribute, CandidateRank rank)
{
    TargetGraph *graph = ranking->graph;
    const char *path = ranking->supply->path;
    const BazelTarget *generator = graph_generator(graph, path);
    if (!generator)
        return;
    Candidate whole = candidate_for_target(graph, ranking->rule, attribute, generator, rank);
    Label file;
    if (whole.edits.count == 1 && attribute_names_output(graph, generator) &&
        label_parse(graph->arena, generator->label, &file)) {
        file.name = path_beneath(path, label_folder(graph->arena, &file)) ?: path;
        offer(ranking, candidate_for_own_file(graph, ranking->rule, attribute,
                                              label_format(graph->arena, &file), rank));
    }
    offer(ranking, whole);
}

/* The file itself: by its generator, by its own label, or in a filegroup. */
static void offer_file(const Ranking *ranking, const char *attribute, CandidateRank rank)
{
    TargetGraph *graph = ranking->graph;
    const BazelTarget *rule = ranking->rule;
    const Supply *supply = ranking->supply;
    if (!*supply->label) {
        offer_generated(ranking, attribute, rank);
        return;
    }

    size_t before = ranking->found->count;
    offer_groups(ranking, attribute, 2, rank);
    if (graph_are_neighbours(graph, supply->label, rule->label)) {
        offer_idle_groups(ranking, attribute, rank);
        offer_groups_of_peers(ranking, attribute, rank);
        offer(ranking, candidate_for_own_file(graph, rule, attribute, supply->label, rank));
        return;
    }
    const BazelTarget *file = graph_target(graph, supply->label);
    if (file)
        offer(ranking, candidate_for_target(graph, rule, attribute, file, rank));
    offer_groups(ranking, attribute, 0, rank);
    if (ranking->found->count == before) {
        Candidate candidate = candidate_for_new_group(graph, rule, attribute, supply->label);
        candidate.rank = rank > candidate.rank ? rank : candidate.rank;
        offer(ranking, candidate);
    }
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
        offer_file(&at_home, attribute, rank);
}

static void offer_homes(const Ranking *ranking)
{
    FOR_EACH (const Home *home, suspects_homes(ranking->graph, ranking->rule, ranking->supply))
        offer_home(ranking, home->library, home->is_likely);
}

static void offer_namesake_in_use(const Ranking *ranking)
{
    FOR_EACH (const Home *home, suspects_homes(ranking->graph, ranking->rule, ranking->supply))
        if (target_is_namesake(home->library, ranking->supply->path))
            offer_home(ranking, home->library, true);
}

/* Bazel does not tell which files an attribute allows, so only trying shows that. */
static void offer_other_attributes(const Ranking *ranking, const char *tried)
{
    const char *usual[] = {"srcs", "data", "deps"};
    Arena *arena = ranking->graph->arena;
    const BazelTarget *rule = ranking->rule;
    Strings attributes = {0};
    attributes_add_present(arena, &attributes, rule, (Strings){usual, COUNT_OF(usual)});
    if (!*graph_kind(ranking->graph, rule)->language)
        attributes_add_present(arena, &attributes, rule, STRINGS_OF(rule, attributes));

    size_t first = ranking->found->count;
    FOR_EACH (const char *attribute, attributes)
        if (!tried || !string_equal(attribute, tried))
            offer_file(ranking, attribute, RANK_LAST_RESORT);
    for (size_t i = first; i < ranking->found->count; i++)
        ranking->found->items[i].doubt = "the attribute may be another";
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

/* If the attribute has the file already, the fault is elsewhere, and a second entry would hide it.
 */
static bool is_listed_already(const Ranking *ranking, const char *attribute)
{
    FOR_EACH (const Lister *lister, graph_all_listers(ranking->graph, ranking->supply->path))
        if (lister->rule == ranking->rule && string_equal(lister->attribute, attribute))
            return true;
    return false;
}

static void offer_all(Ranking ranking)
{
    const Supply *supply = ranking.supply;
    if (supply->library && offer_library(&ranking, supply->library))
        return;
    if (!supply->library && supply->use == SUPPLY_CODE)
        ranking.need = FINDING__NEED__SOURCE;
    const char *attribute = usual_attribute(&ranking);
    if (supply->library) {
        if (!attribute && target_has_attribute(ranking.rule, "srcs"))
            attribute = "srcs";
        if (attribute)
            offer_library_in(&ranking, attribute, supply->library, RANK_DIRECT);
        return;
    }

    if (attribute && is_listed_already(&ranking, attribute))
        return;
    size_t before = ranking.found->count;
    bool provided = offer_libraries(&ranking);
    /* A library that would make a cycle only lists the file again, as an umbrella does. */
    if (provided && ranking.found->count == before && supply->use != SUPPLY_RESOURCE)
        offer_namesake_in_use(&ranking);
    if (attribute)
        offer_file(&ranking, attribute, provided ? RANK_BYPASS : RANK_DIRECT);
    if (provided || supply->use == SUPPLY_RESOURCE)
        return;
    if (*supply->label)
        offer_namesake(&ranking);
    offer_homes(&ranking);
    if (supply->use == SUPPLY_FILE || !attribute)
        offer_other_attributes(&ranking, attribute);
}

Candidates ranking_for(TargetGraph *graph, const Finding *finding, const Supplies *supplies,
                       const Table *needed)
{
    Candidates found = {0};
    const BazelTarget *target = graph_target(graph, label_normalize(graph->arena, finding->label));
    if (!target || !supplies->count)
        return found;
    Suspects suspects = suspects_for(graph, target, finding, supplies->items[0].use != SUPPLY_FILE);
    for (size_t i = 0; i < suspects.count; i++) {
        const Suspect *suspect = &suspects.items[i];
        const char *fault = suspect_fault_of_rule(graph, suspect, supplies->items[0].path);
        if (fault)
            return (Candidates){.instead = fault};
        size_t first = found.count;
        FOR_EACH (const Supply *supply, *supplies)
            offer_all((Ranking){graph, needed, supply, suspect->rule, suspect->need, i, &found});
        for (size_t j = first; suspect->doubt && j < found.count; j++) {
            found.items[j].doubt = suspect->doubt;
            found.items[j].rank = RANK_LAST_RESORT;
        }
    }
    return order_candidates(graph, finding, found);
}

/* A program among a rule's data brings its own runfiles along. */
static bool is_in_runfiles_of_entry(TargetGraph *graph, const Candidate *candidate,
                                    const char *path)
{
    if (!candidate->entry || !string_ends_with(candidate->entry->kind, "_binary") ||
        !graph_is_run_data(graph, &(Lister){candidate->rule, candidate->attribute}))
        return false;
    FOR_EACH (const Lister *lister, graph_all_listers(graph, path))
        if (lister->rule == candidate->entry && graph_is_run_data(graph, lister))
            return true;
    return false;
}

bool ranking_brings_along(TargetGraph *graph, const Candidate *candidate, const char *path)
{
    if (!candidate->passes_on_its_closure)
        return is_in_runfiles_of_entry(graph, candidate, path);
    const BazelTarget *library = candidate->entry;
    const BazelTarget *generator = graph_generator(graph, path);
    /* A package of another ecosystem is made by rules that no rule_kind describes. */
    if (!graph_is_library(graph, library))
        return generator && graph_reaches(graph, library, generator);

    FOR_EACH (const Lister *lister, graph_all_listers(graph, path)) {
        const BazelTarget *owner = lister->rule;
        if (graph_is_library_for(graph, owner, library) && graph_reaches(graph, library, owner))
            return true;
    }
    return false;
}
