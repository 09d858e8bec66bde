/* The rule about the home folder. */
#include "diagnosis/rules/python.h"
#include "diagnosis/rules/route.h"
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
static const Table *home_toolchains(Evidence *evidence)
{
    if (evidence->home_toolchains)
        return evidence->home_toolchains;
    Arena *arena = evidence->arena;
    evidence->home_toolchains = ARENA_NEW(arena, Table);
    const Trace *trace = evidence->record->trace;
    for (size_t i = 0; i < trace->n_accesses; i++) {
        const Access *access = trace->accesses[i];
        if (access->operation != ACCESS__OPERATION__EXEC || access->error)
            continue;
        const char *names[] = {access->requested, access_path(access)};
        for (size_t j = 0; j < COUNT_OF(names); j++) {
            const char *shown = layout_display(evidence->layout, names[j]);
            const char *root = string_after(shown, "~/") ? installation_of(arena, shown) : NULL;
            if (root) /* a virtual environment shares its cause with the interpreter behind it */
                table_insert(arena, evidence->home_toolchains, root, NULL)->value = (void *)access;
        }
    }
    return evidence->home_toolchains;
}

static const char *name_toolchain(Arena *arena, const char *root)
{
    return arena_printf(arena, "declare the tool, or give the profile toolchain_roots = [%s]",
                        rules_quote(arena, root));
}

static void advise(Evidence *evidence, Finding *finding, const Access *access)
{
    Arena *arena = evidence->arena;
    const char *shown = finding->path;
    const TableEntry *toolchain =
        table_find_upwards(home_toolchains(evidence), shown, strlen(shown));
    if (toolchain) {
        finding->fix = name_toolchain(arena, toolchain->key);
        finding->cause =
            arena_printf(arena, "%s %s", finding->rule,
                         layout_display(evidence->layout, access_path(toolchain->value)));
        return;
    }
    const Tool *tool = evidence_tool(evidence, access);
    const char *known = knowledge_advice(tool->home_files, tool->n_home_files, shown);
    const char *folder = path_parent(arena, shown);
    if (known)
        finding->fix = known;
    else if (access->operation == ACCESS__OPERATION__EXEC || path_is_shared_library(shown))
        finding->fix = name_toolchain(arena, string_equal(folder, "~") ? shown : folder);
    else if (rule_is_set_already(evidence, access, "HOME=$TMPDIR"))
        finding->fix = "declare a copy of what it needs, since it does not go by HOME";
    else
        finding->fix = "set HOME=$TMPDIR for the tool, and declare a copy of what it needs";
    rule_group_by_folder(evidence, finding, access);
}

static bool is_in_home(Evidence *evidence, const Observation *observation)
{
    return observation->location.zone == ZONE_HOME && observation->touched &&
           !evidence_is_own(evidence, observation);
}

bool judge_home_read(Evidence *evidence, const Observation *observation)
{
    const Access *access = observation->access;
    if (!access_read(access) || !observation_is_file(observation) ||
        !is_in_home(evidence, observation))
        return false;
    const char *shown = observation_display(evidence, observation);
    bool ran = access->operation == ACCESS__OPERATION__EXEC;
    Finding *finding = rule_report(evidence, access, shown, "%s %s, in the home folder",
                                   ran ? "ran" : "read", shown);
    finding->via = route_describe(evidence, observation);
    advise(evidence, finding, access);
    TableEntry *first = evidence_of_process(evidence, &evidence->first_reads, access);
    first->value = first->value ?: diagnosis_find(evidence->builder, RULE_HOME_READ, shown);
    return true;
}

/* Tools that search upwards, and some ways to find the working directory, list all above it. */
static bool is_harmless_listing(Evidence *evidence, const Observation *observation)
{
    const Tool *tool = evidence_tool(evidence, observation->access);
    if (tool->python_finder)
        return python_lists_for_import(evidence, observation);
    return tool->n_searches_upwards &&
           rule_is_above_action(evidence, access_path(observation->access));
}

/* Whether a file is there says less than what it holds, so this is only a warning. */
void review_home_probes(Evidence *evidence)
{
    const Observations *escapes = &evidence->observations[OBSERVED_ESCAPE];
    for (size_t i = 0; evidence->record->survey->revision > 0 && i < escapes->count; i++) {
        const Observation *observation = &escapes->items[i];
        const Access *access = observation->access;
        if (observation->explained || !is_in_home(evidence, observation))
            continue;
        const char *shown = observation_display(evidence, observation);
        bool listed = access_listed(access);
        if (listed ? is_harmless_listing(evidence, observation) : !observation_is_file(observation))
            continue;
        /* These add nothing to a read from the same installation, or of the same file. */
        if (diagnosis_find(evidence->builder, RULE_HOME_READ, shown) ||
            table_find_upwards(home_toolchains(evidence), shown, strlen(shown)) ||
            rule_is_harmless_probe(evidence, access, shown))
            continue;
        Finding *finding = rule_report(evidence, access, shown, "%s %s, in the home folder",
                                       listed ? "listed" : "probed", shown);
        finding->level = FINDING__LEVEL__WARNING;
        advise(evidence, finding, access);
        escapes_follow_read(evidence, finding, access);
    }
}
