/* The rule about the home folder. */
#include "diagnosis/rules/rule.h"
#include "spawn/policy/match.h"

/* "~/sdk/bin/cc" gives "~/sdk". A folder that holds all sorts of things is no installation. */
static const char *installation_of(Arena *arena, const char *program)
{
    for (const char *folder = program; strlen(folder) > 1;) {
        const char *name = path_name(folder);
        folder = path_parent(arena, folder);
        if (string_equal(name, "bin") || string_equal(name, "libexec"))
            return string_equal(folder, "~") || string_equal(folder, "~/.local") ? NULL : folder;
    }
    return NULL;
}

/* The installations in the home folder from which the action ran a program. */
static void *find_home_toolchains(const Evidence *evidence)
{
    Arena *arena = evidence->arena;
    Table *toolchains = ARENA_NEW(arena, Table);
    const Trace *trace = evidence->record->trace;
    FOR_EACH_OF (const Access *access, trace, accesses) {
        if (access->operation != ACCESS__OPERATION__EXEC || access->error)
            continue;
        const char *names[] = {access->requested, access_path(access)};
        FOR_EACH_IN (const char *name, names, COUNT_OF(names)) {
            const char *shown = layout_display(evidence->layout, name);
            const char *root = string_after(shown, "~/") ? installation_of(arena, shown) : NULL;
            if (root) /* a virtual environment shares its cause with the interpreter behind it */
                table_put(arena, toolchains, root, access);
        }
    }
    return toolchains;
}

static const TableEntry *home_toolchain_of(const Evidence *evidence, const char *shown)
{
    return table_find_upwards(evidence_index(evidence, find_home_toolchains), shown, strlen(shown));
}

static const char *name_toolchain(Arena *arena, const char *root)
{
    return arena_printf(arena, "declare the tool, or give the profile toolchain_roots = [%s]",
                        rules_quote(arena, root));
}

static void advise(const Evidence *evidence, Reporter *out, Finding *finding, const Access *access)
{
    Arena *arena = evidence->arena;
    const char *shown = finding->path;
    const TableEntry *toolchain = home_toolchain_of(evidence, shown);
    if (toolchain) {
        finding->fix = name_toolchain(arena, toolchain->key);
        rule_group(out, finding, evidence_shown(evidence, toolchain->value));
        return;
    }
    const char *known = KNOWN_ADVICE(evidence_tool(evidence, access), home_files, shown);
    const char *folder = path_parent(arena, shown);
    if (known)
        finding->fix = known;
    else if (access->operation == ACCESS__OPERATION__EXEC || path_is_shared_library(shown))
        finding->fix = name_toolchain(arena, string_equal(folder, "~") ? shown : folder);
    else if (rule_is_set_already(evidence, access, "HOME=$TMPDIR"))
        finding->fix = "declare a copy of what it needs, since it does not go by HOME";
    else
        finding->fix = "set HOME=$TMPDIR for the tool, and declare a copy of what it needs";
    rule_group_by_folder(out, finding, access);
}

static bool is_in_home(const Evidence *evidence, const Observation *observation)
{
    return observation->location.zone == ZONE_HOME && observation->touched &&
           !evidence_is_own(evidence, observation);
}

bool judge_home_read(const Evidence *evidence, Reporter *out, const Observation *observation)
{
    const Access *access = observation->access;
    if (!access_read(access) || !observation_is_file(observation) ||
        !is_in_home(evidence, observation))
        return false;
    const char *shown = observation_display(evidence, observation);
    bool ran = access->operation == ACCESS__OPERATION__EXEC;
    Finding *finding =
        rule_report(out, access, shown, "%s %s, in the home folder", ran ? "ran" : "read", shown);
    finding->via = route_describe(out, observation);
    advise(evidence, out, finding, access);
    rule_claim_process(out, CLAIM_READER, access);
    return true;
}

/* Tools that search upwards, and some ways to find the working directory, list all above it. */
static bool is_harmless_listing(const Evidence *evidence, const Observation *observation)
{
    const Tool *tool = evidence_tool(evidence, observation->access);
    if (tool->python_finder)
        return python_lists_for_import(evidence, observation);
    return tool->n_searches_upwards &&
           rule_is_above_action(evidence, access_path(observation->access));
}

/* Whether a file is there says less than what it holds, so this is only a warning. */
bool judge_home_probe(const Evidence *evidence, Reporter *out, const Observation *observation)
{
    const Access *access = observation->access;
    if (!is_in_home(evidence, observation))
        return false;
    const char *shown = observation_display(evidence, observation);
    bool listed = access_listed(access);
    if (listed ? is_harmless_listing(evidence, observation) : !observation_is_file(observation))
        return true;
    /* These add nothing to a read of the same file, or from the same installation. */
    if (rule_reported(out, shown) || home_toolchain_of(evidence, shown) ||
        rule_is_harmless_probe(evidence, access, shown))
        return true;
    Finding *finding = rule_report(out, access, shown, "%s %s, in the home folder",
                                   listed ? "listed" : "probed", shown);
    finding->level = FINDING__LEVEL__WARNING;
    advise(evidence, out, finding, access);
    rule_follow_read(out, finding, access);
    return true;
}
