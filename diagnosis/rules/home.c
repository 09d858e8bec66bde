/* The rule about the home folder. */
#include "diagnosis/rules/rule.h"

#define NAME_TOOLCHAIN "declare the tool, or give the profile toolchain_roots = [%s]"

/* "~/sdk/bin/cc" gives "~/sdk". A folder that holds all sorts of things is no installation. */
static const char *installation_of(Arena *arena, const char *program)
{
    for (const char *folder = program; string_after(folder, "~/");) {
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
    FOR_EACH_OF (const Access *access, evidence->record->trace, accesses) {
        if (access->operation != ACCESS__OPERATION__EXEC || access->error)
            continue;
        /* A virtual environment shares its cause with the interpreter behind it. */
        FOR_EACH (const char *name, STRINGS(access->requested, access_path(access))) {
            const char *root = installation_of(arena, layout_display(evidence->layout, name));
            if (root)
                table_put(arena, toolchains, root, access);
        }
    }
    return toolchains;
}

static const TableEntry *home_toolchain_of(const Evidence *evidence, const char *shown)
{
    return table_find_upwards(evidence_index(evidence, find_home_toolchains), shown, strlen(shown));
}

static void report(const Evidence *evidence, Reporter *out, const Access *access, const char *verb,
                   const char *shown)
{
    Arena *arena = evidence->arena;
    rule_report(out, access, shown, "%s %s, in the home folder", verb, shown);
    const TableEntry *toolchain = home_toolchain_of(evidence, shown);
    if (toolchain) {
        rule_fix(out, NAME_TOOLCHAIN, rules_quote(arena, toolchain->key));
        rule_group(out, evidence_shown(evidence, toolchain->value));
        return;
    }
    const char *known = KNOWN_ADVICE(evidence_tool(evidence, access), home_files, shown);
    const char *folder = path_parent(arena, shown);
    if (known)
        out->finding->fix = known;
    else if (access->operation == ACCESS__OPERATION__EXEC || path_is_shared_library(shown))
        rule_fix(out, NAME_TOOLCHAIN,
                 rules_quote(arena, string_equal(folder, "~") ? shown : folder));
    else if (rule_is_set_already(evidence, access, "HOME=$TMPDIR"))
        rule_fix(out, "declare a copy of what it needs, since it does not go by HOME");
    else
        rule_fix(out, "set HOME=$TMPDIR for the tool, and declare a copy of what it needs");
    rule_group_by_folder(out);
}

bool judge_home_read(const Evidence *evidence, Reporter *out, const Observation *escape)
{
    const Access *access = escape->access;
    if (!access_read(access) || !escape_is_file(escape) ||
        !escape_is_in(evidence, escape, ZONE_HOME))
        return false;
    report(evidence, out, access, access_verb(access), escape_shown(evidence, escape));
    route_describe(out, escape);
    rule_claim_process(out, CLAIM_READER);
    return true;
}

/* Tools that search upwards, and some ways to find the working directory, list all above it. */
static bool is_harmless_listing(const Evidence *evidence, const Observation *listing)
{
    const Tool *tool = evidence_tool(evidence, listing->access);
    if (tool->python_finder)
        return python_lists_for_import(evidence, listing);
    return tool->n_searches_upwards && rule_is_above_action(evidence, access_path(listing->access));
}

/* Whether a file is there says less than what it holds, so this is only a warning. */
bool judge_home_probe(const Evidence *evidence, Reporter *out, const Observation *escape)
{
    if (!escape_is_in(evidence, escape, ZONE_HOME))
        return false;
    const char *shown = escape_shown(evidence, escape);
    bool listed = access_listed(escape->access);
    if (listed ? is_harmless_listing(evidence, escape) : !escape_is_file(escape))
        return true;
    /* These add nothing to a read of the same file, or from the same installation. */
    if (rule_reported(out, shown) || home_toolchain_of(evidence, shown) ||
        rule_is_harmless_probe(evidence, escape->access, shown))
        return true;
    report(evidence, out, escape->access, listed ? "listed" : "probed", shown);
    out->finding->level = FINDING__LEVEL__WARNING;
    rule_follow_read(out);
    return true;
}
