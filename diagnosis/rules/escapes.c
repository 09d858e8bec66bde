/* Rules about undeclared things that an action found outside its forest. */
#include "bazel/names/exec_root.h"
#include "diagnosis/rules/python.h"
#include "diagnosis/rules/route.h"
#include "diagnosis/rules/rule.h"

static const char *display(const Evidence *evidence, const Observation *observation)
{
    return layout_display(evidence->layout, observation->touched
                                                ? touched_file(observation->touched)
                                                : access_path(observation->access));
}

static bool is_file_in(const Observation *observation, Zone zone)
{
    return observation->location.zone == zone && observation->touched &&
           observation->touched->type == ACCESS__TYPE__FILE;
}

/* Opening for both reading and writing gives two accesses, in either order. */
static bool is_own(Evidence *evidence, const Observation *observation)
{
    return evidence_made(evidence, access_path(observation->access), observation->index + 2);
}

/* Says how the action got there, and which setting would have kept it from doing so. */
static void trace_route(Evidence *evidence, Finding *finding, const Observation *observation)
{
    const char *setting = route_setting(evidence, observation);
    finding->via = route_describe(evidence, observation);
    if (setting && strstr(finding->via, " is a link; "))
        finding->via =
            arena_printf(evidence->arena, "%s (%s would stop that)", finding->via, setting);
}

static bool missed_one_folder_down(Evidence *evidence, const Observation *observation,
                                   const char *path)
{
    size_t length = path_name(path) - path, index = observation->index;
    for (const Access *earlier; (earlier = evidence_step(evidence, observation, &index, -1));) {
        const char *other = access_path(earlier);
        const char *slash = strncmp(other, path, length) == 0 ? strchr(other + length, '/') : NULL;
        if (access_missed(earlier) && slash && string_equal(slash + 1, path + length))
            return true;
    }
    return false;
}

/*
 * A search that succeeds at once starts from a file in that folder, or tries other names there.
 * Python itself makes no such search, so a script's own file is no sign of one.
 */
static bool started_beside(Evidence *evidence, const Observation *observation, const char *path)
{
    size_t length = path_name(path) - path, index = observation->index;
    bool python = python_is_process(evidence, observation->access);
    for (const Access *earlier; (earlier = evidence_step(evidence, observation, &index, -1));) {
        const char *other = access_path(earlier);
        if (strncmp(other, path, length) != 0 || strchr(other + length, '/') ||
            string_equal(other, path))
            continue;
        if (access_missed(earlier) ? name_is_searched_upwards(other + length)
                                   : !python && earlier->type != ACCESS__TYPE__FOLDER)
            return true;
    }
    return false;
}

static bool is_above_action(const Evidence *evidence, const char *folder)
{
    const Action *action = evidence->record->action;
    return path_beneath(evidence->layout->forest.path, folder) ||
           path_beneath(action->workspace, folder) || path_beneath(action->exec_root, folder);
}

static bool is_discovered(Evidence *evidence, const Observation *observation)
{
    const char *path = access_path(observation->access), *name = path_name(path);
    bool known = name_is_searched_upwards(name);
    if (!known &&
        (!name_suggests_settings(name) || observation->access->type == ACCESS__TYPE__FOLDER))
        return false;
    if (observation->location.zone != ZONE_TREE)
        return is_above_action(evidence, path_parent(evidence->arena, path)) &&
               missed_one_folder_down(evidence, observation, path);
    if (strstr(observation->location.name, "node_modules/")) /* that is part of a dependency */
        return false;
    /* Only a search asks whether a repository's folder is there. */
    if (observation->touched->type == ACCESS__TYPE__FOLDER)
        return known;
    return missed_one_folder_down(evidence, observation, path) ||
           (known && started_beside(evidence, observation, path));
}

bool judge_config_discovery(Evidence *evidence, const Observation *observation)
{
    const char *path = access_path(observation->access);
    /* What is read of a file or folder that a search has found belongs to that finding. */
    if (table_find_upwards(&evidence->discovered, path, strlen(path)))
        return true;
    if (!is_discovered(evidence, observation) || is_own(evidence, observation))
        return false;
    table_add(evidence->arena, &evidence->discovered, path);

    const char *shown = display(evidence, observation);
    Finding *finding = rule_report(evidence, observation->access, shown,
                                   "searched upwards and found %s, which is not an input", shown);
    trace_route(evidence, finding, observation);
    if (is_file_in(observation, ZONE_TREE))
        rule_need_file(evidence, finding, observation->access, observation->touched->label);
    else if (string_equal(path_name(path), ".git"))
        finding->fix = "pass what the action needs from Git through --workspace_status_command, "
                       "or end the search with GIT_CEILING_DIRECTORIES";
    else
        finding->fix = "name the tool's settings on its command line, or declare a file of that "
                       "name, so that the search ends in the sandbox";
    return true;
}

bool judge_undeclared_read(Evidence *evidence, const Observation *observation)
{
    if (!access_read(observation->access) || !is_file_in(observation, ZONE_TREE) ||
        is_own(evidence, observation))
        return false;
    const char *shown = display(evidence, observation);
    bool ran = observation->access->operation == ACCESS__OPERATION__EXEC;
    Finding *finding = rule_report(evidence, observation->access, shown,
                                   "%s %s, which is not an input", ran ? "ran" : "read", shown);
    if (exec_path_within_configuration(shown))
        finding->why = "Nothing makes Bazel build it first, or rerun this action when it changes.";
    trace_route(evidence, finding, observation);
    rule_need_file(evidence, finding, observation->access, observation->touched->label);
    return true;
}

bool judge_home_read(Evidence *evidence, const Observation *observation)
{
    if (!access_read(observation->access) || !is_file_in(observation, ZONE_HOME) ||
        is_own(evidence, observation))
        return false;
    const char *shown = display(evidence, observation);
    bool ran = observation->access->operation == ACCESS__OPERATION__EXEC;
    Finding *finding = rule_report(evidence, observation->access, shown,
                                   "%s %s, in the home folder", ran ? "ran" : "read", shown);
    finding->via = route_describe(evidence, observation);
    if (strstr(shown, "/site-packages/") && string_after(shown, "~/.local/"))
        finding->fix = "declare the package as a dependency, and set PYTHONNOUSERSITE=1";
    else if (ran || path_is_shared_library(shown))
        finding->fix = "declare the tool, or name its folder with --toolchain-root or in a "
                       "profile's toolchain_roots";
    else
        finding->fix = "set HOME=$TMPDIR for the tool, and declare a copy of what it needs";
    rule_group_by_folder(evidence, finding, observation->access);
    return true;
}

bool judge_undeclared_stat(Evidence *evidence, const Observation *observation)
{
    if (!is_file_in(observation, ZONE_TREE) ||
        layout_is_output(evidence->layout, observation->location.name))
        return false;
    const char *shown = display(evidence, observation);
    if (diagnosis_has(evidence->builder, "undeclared-read", shown) ||
        evidence_made(evidence, access_path(observation->access), SIZE_MAX))
        return true;
    Finding *finding = rule_report(evidence, observation->access, shown,
                                   "probed %s, which is not an input", shown);
    trace_route(evidence, finding, observation);
    rule_need_file(evidence, finding, observation->access, observation->touched->label);
    return true;
}

/*
 * An import that fails goes on to nothing, but the script's own folder is always searched. At
 * start-up, Python also lists site-packages for its .pth files.
 */
static bool is_import_listing(Evidence *evidence, const Observation *observation)
{
    if (string_equal(path_name(observation->location.name), "site-packages"))
        return python_is_process(evidence, observation->access);
    return python_lists_like_finder(evidence, observation) &&
           (python_goes_on_importing(evidence, observation) ||
            route_leads_into(evidence, observation));
}

bool judge_source_listing(Evidence *evidence, const Observation *observation)
{
    if (!access_listed(observation->access) || observation->location.zone != ZONE_TREE ||
        is_own(evidence, observation) || is_import_listing(evidence, observation))
        return false;
    const char *shown = display(evidence, observation);
    Finding *finding = rule_report(evidence, observation->access, shown,
                                   "listed the real folder %s, and not its inputs there", shown);
    trace_route(evidence, finding, observation);
    finding->fix = "list the folder in the sandbox, without resolving links, or pass the files "
                   "as arguments";
    rule_group_by_folder(evidence, finding, observation->access);
    return true;
}
