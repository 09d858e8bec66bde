/* The rule about tools that look for their settings in one folder after another, upwards. */
#include "diagnosis/rules/rule.h"

static bool missed_one_folder_down(const Evidence *evidence, const Observation *observation,
                                   const char *path)
{
    size_t length = path_name(path) - path;
    for (Walk walk = evidence_before(evidence, observation->index); walk_step(&walk);) {
        const char *other = access_path(walk.access);
        const char *slash = strncmp(other, path, length) == 0 ? strchr(other + length, '/') : NULL;
        if (access_missed(walk.access) && slash && string_equal(slash + 1, path + length))
            return true;
    }
    return false;
}

/*
 * A search that succeeds at once starts from a file in that folder, or tries other names there.
 * Python itself makes no such search, so a script's own file is no sign of one.
 */
static bool started_beside(const Evidence *evidence, const Observation *observation,
                           const char *path)
{
    const Tool *tool = evidence_tool(evidence, observation->access);
    size_t length = path_name(path) - path;
    Walk walk = evidence_before(evidence, observation->index);
    if (!KNOWN_NAME(tool, searches_upwards, path + length))
        return false;
    for (const Access *earlier; (earlier = walk_step(&walk));) {
        const char *other = access_path(earlier);
        if (strncmp(other, path, length) != 0 || strchr(other + length, '/') ||
            string_equal(other, path))
            continue;
        if (access_missed(earlier) ? KNOWN_NAME(tool, searches_upwards, other + length)
                                   : !tool->python_finder && earlier->type != ACCESS__TYPE__FOLDER)
            return true;
    }
    return false;
}

static bool is_discovered(const Evidence *evidence, const Observation *observation)
{
    const char *path = access_path(observation->access), *name = path_name(path);
    bool in_tree = observation->location.zone == ZONE_TREE;
    if (observation->touched && observation->touched->on_the_way)
        return false;
    if (!in_tree && !(missed_one_folder_down(evidence, observation, path) &&
                      rule_is_above_action(evidence, path_parent(evidence->arena, path))))
        return false;
    bool known = KNOWN_NAME(evidence_any_tool(evidence), searches_upwards, name);
    if (!known &&
        (!name_suggests_settings(name) || observation->access->type == ACCESS__TYPE__FOLDER))
        return false;
    if (!in_tree)
        return true;
    /* In an installed package, such a file is part of a dependency. */
    if (rule_package_folder(evidence, observation->location.name) || !observation->touched)
        return false;
    /* A probe for a folder such as .git is a search even without a miss before it. */
    if (observation->touched->type == ACCESS__TYPE__FOLDER)
        return known;
    return missed_one_folder_down(evidence, observation, path) ||
           started_beside(evidence, observation, path);
}

static const char *cure_for_search(const Evidence *evidence, const Access *access,
                                   const char *shown)
{
    const char *instead = KNOWN_ADVICE(evidence_any_tool(evidence), never_declared, shown);
    const char *setting = evidence_tool(evidence, access)->ends_search_with;
    if (!instead)
        instead = "name the tool's settings on its command line, or declare a file of that name, "
                  "so that the search ends in the sandbox";
    if (!*setting || rule_is_set_already(evidence, access, setting))
        return instead;
    return arena_printf(evidence->arena, "%s, or end the search with %s", instead, setting);
}

bool judge_config_discovery(const Evidence *evidence, Reporter *out, const Observation *observation)
{
    const Access *access = observation->access;
    const char *path = access_path(access);
    /* What is read of a file or folder that a search has found belongs to that finding. */
    if (rule_claimed(out, CLAIM_SUBTREE, path))
        return true;
    if (!is_discovered(evidence, observation) || evidence_is_own(evidence, observation))
        return false;

    const char *shown = observation_display(evidence, observation);
    Finding *finding = rule_report(out, access, shown,
                                   "searched upwards and found %s, which is not an input", shown);
    finding->via = route_describe(out, observation);
    if (observation->location.zone == ZONE_TREE && observation_is_file(observation))
        rule_need_file(out, finding, access, observation->touched->label);
    else
        finding->fix = cure_for_search(evidence, access, shown);
    rule_excuse_repository_search(evidence, finding, observation);
    /* Later reads of the path are folded into this finding, so a mere note must not claim it. */
    if (finding->level != FINDING__LEVEL__NOTE)
        rule_claim(out, CLAIM_SUBTREE, path);
    return true;
}

/* The last input that the process found before an observation, by its name in the tree; or NULL. */
static const char *search_origin(const Evidence *evidence, const Observation *observation)
{
    Walk walk = evidence_before(evidence, observation->index);
    for (const Access *earlier; (earlier = walk_step(&walk));) {
        if (!access_found(earlier) || earlier->type == ACCESS__TYPE__FOLDER ||
            string_equal(access_path(earlier), access_path(observation->access)))
            continue;
        const Input *input = layout_entrance(evidence->layout, earlier);
        Location location = layout_locate(evidence->layout, access_path(earlier));
        if (input)
            return layout_source_name(evidence->layout, input);
        if (location.zone == ZONE_TREE && evidence_declared(evidence, earlier))
            return location.name;
    }
    return NULL;
}

void rule_excuse_repository_search(const Evidence *evidence, Finding *finding,
                                   const Observation *observation)
{
    SCOPED_ARENA Arena scratch = arena_like(evidence->arena);
    const char *repository = path_repository(&scratch, finding->path);
    if (!repository || !KNOWN_NAME(evidence_tool(evidence, observation->access), searches_upwards,
                                   path_name(finding->path)))
        return;
    const char *origin = search_origin(evidence, observation);
    origin = origin ? path_repository(&scratch, origin) : NULL;
    if (!origin || !string_equal(origin, repository))
        return;
    finding->level = FINDING__LEVEL__NOTE;
    finding->why = "The search began and ended in that repository, whose own affair it is.";
    finding->fix = "none is needed in this workspace";
    finding->need = FINDING__NEED__NONE;
}
