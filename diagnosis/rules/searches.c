/* The rule about tools that look for their settings in one folder after another, upwards. */
#include "diagnosis/rules/rule.h"

static bool missed_one_folder_down(const Evidence *evidence, const Observation *found)
{
    const char *path = access_path(found->access);
    size_t length = path_name(path) - path;
    FOR_EACH (const Step *step, evidence_before(evidence, found->index)) {
        const char *other = access_path(step->access);
        const char *slash = strncmp(other, path, length) == 0 ? strchr(other + length, '/') : NULL;
        if (access_missed(step->access) && slash && string_equal(slash + 1, path + length))
            return true;
    }
    return false;
}

/*
 * A search that succeeds at once starts from a file in that folder, or tries other names there.
 * Python itself makes no such search, so a script's own file is no sign of one.
 */
static bool started_beside(const Evidence *evidence, const Observation *found)
{
    const Tool *tool = evidence_tool(evidence, found->access);
    const char *path = access_path(found->access);
    size_t length = path_name(path) - path;
    if (!KNOWN_NAME(tool, searches_upwards, path + length))
        return false;
    FOR_EACH (const Step *step, evidence_before(evidence, found->index)) {
        const Access *earlier = step->access;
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

/* Whether it is a dot file, or JSON, TOML, YAML and the like. */
static bool looks_like_settings(const Access *access)
{
    static const char *const suffixes[] = {".json", ".toml", ".yaml",   ".yml",       ".ini",
                                           ".cfg",  ".conf", ".config", ".config.js", "rc"};
    const char *name = path_name(access_path(access));
    return access->type != ACCESS__TYPE__FOLDER &&
           (*name == '.' || string_ends_with_any(name, STRINGS_IN(suffixes)));
}

static bool is_discovered(const Evidence *evidence, const Observation *found)
{
    const char *path = access_path(found->access);
    bool in_tree = found->location.zone == ZONE_TREE;
    if (found->touched && found->touched->on_the_way)
        return false;
    if (!in_tree && !(missed_one_folder_down(evidence, found) &&
                      rule_is_above_action(evidence, path_parent(evidence->arena, path))))
        return false;
    bool known = KNOWN_NAME(evidence_any_tool(evidence), searches_upwards, path_name(path));
    if (!known && !looks_like_settings(found->access))
        return false;
    if (!in_tree)
        return true;
    /* In an installed package, such a file is part of a dependency. */
    if (rule_package_folder(evidence, found->location.name) || !found->touched)
        return false;
    /* A probe for a folder such as .git is a search even without a miss before it. */
    if (found->touched->type == ACCESS__TYPE__FOLDER)
        return known;
    return missed_one_folder_down(evidence, found) || started_beside(evidence, found);
}

static void advise_ending_search(const Evidence *evidence, Reporter *out, const char *shown)
{
    const char *setting = evidence_tool(evidence, out->access)->ends_search_with;
    out->finding->fix = KNOWN_ADVICE(evidence_any_tool(evidence), never_declared, shown)
                            ?: "name the tool's settings on its command line, or declare a file of "
                               "that name, so that the search ends in the sandbox";
    if (*setting && !rule_is_set_already(evidence, out->access, setting))
        rule_fix(out, "%s, or end the search with %s", out->finding->fix, setting);
}

bool judge_config_discovery(const Evidence *evidence, Reporter *out, const Observation *escape)
{
    const char *path = access_path(escape->access);
    /* What is read of a file or folder that a search has found belongs to that finding. */
    if (rule_claimed(out, CLAIM_SUBTREE, path))
        return true;
    if (!is_discovered(evidence, escape) || evidence_is_own(evidence, escape))
        return false;

    const char *shown = escape_shown(evidence, escape);
    rule_report(out, escape->access, shown, "searched upwards and found %s, which is not an input",
                shown);
    route_describe(out, escape);
    if (escape->location.zone == ZONE_TREE && escape_is_file(escape))
        rule_need_file(out, escape->touched->label);
    else
        advise_ending_search(evidence, out, shown);
    search_excuse_in_repository(out, escape);
    /* Later reads of the path are folded into this finding, so a mere note must not claim it. */
    if (out->finding->level != FINDING__LEVEL__NOTE)
        rule_claim(out, CLAIM_SUBTREE, path);
    return true;
}

/* The last input that the process found before an observation, by its name in the tree; or NULL. */
static const char *search_origin(const Evidence *evidence, const Observation *end)
{
    Steps steps = evidence_before(evidence, end->index);
    for (size_t i = steps.count; i-- > 0;) {
        const Access *earlier = steps.items[i].access;
        if (!access_found(earlier) || earlier->type == ACCESS__TYPE__FOLDER ||
            string_equal(access_path(earlier), access_path(end->access)))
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

static bool stayed_in_repository(const Evidence *evidence, const Observation *end, const char *path)
{
    if (!exec_path_within_external(path_without_configuration(path)) ||
        !KNOWN_NAME(evidence_tool(evidence, end->access), searches_upwards, path_name(path)))
        return false;
    const char *origin = path_without_configuration(search_origin(evidence, end) ?: "");
    return path_beneath(origin, path_repository(evidence->scratch, path));
}

void search_excuse_in_repository(Reporter *out, const Observation *observation)
{
    Finding *finding = out->finding;
    if (!stayed_in_repository(out->evidence, observation, finding->path))
        return;
    finding->level = FINDING__LEVEL__NOTE;
    finding->why = "The search began and ended in that repository, whose own affair it is.";
    finding->fix = "none is needed in this workspace";
    finding->need = FINDING__NEED__NONE;
}
