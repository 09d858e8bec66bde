/* The rule about files that outlive an action, or that it shares with others. */
#include "diagnosis/rules/rule.h"

static void report(Reporter *out, const Access *access, const char *verb, const char *rest)
{
    const char *shown = evidence_shown(out->evidence, access);
    if (rule_is_by_product(out->evidence, shown))
        return;
    rule_report(out, access, shown, "%s %s%s", verb, shown, rest);
    rule_fix(out, path_beneath(shown, "/dev/shm")
                      ? "keep it in $TMPDIR, or give the profile tmpfs = [\"/dev/shm\"]"
                      : "keep it in $TMPDIR, or declare it as an input or an output");
    rule_group_by_folder(out);
}

/* Without a sandbox, outputs and a test's own files are written where others can see them. */
static bool is_output_in_place(const Evidence *evidence, const Observation *use)
{
    const char *name = use->location.name;
    bool is_routine =
        record_is_test(evidence->record) || use->access->operation == ACCESS__OPERATION__MKDIR;
    return use->location.zone == ZONE_TREE &&
           (layout_is_output(evidence->layout, name) ||
            (is_routine && exec_path_within_configuration(name)));
}

static bool uses_what_others_wrote(const Evidence *evidence, const Observation *use)
{
    const Access *access = use->access;
    return (access_read(access) || access_listed(access) || access->type == ACCESS__TYPE__FILE) &&
           use->location.zone == ZONE_HOST &&
           layout_was_opened_up(evidence->layout, access_path(access)) &&
           !evidence_is_own(evidence, use);
}

/* O_TMPFILE is a write to a folder, and makes no name. */
static bool makes_unnamed_file(const Access *access)
{
    return access->operation == ACCESS__OPERATION__WRITE && access->type == ACCESS__TYPE__FOLDER;
}

static bool removes_own_name(const Table *made, const Access *access)
{
    return access->operation == ACCESS__OPERATION__REMOVE && table_find(made, access_path(access));
}

/* The finding about the folder stands for all that is in it. */
static bool is_in_own_folder(const Table *made, const char *path)
{
    return table_find_upwards(made, path, path_name(path) - path);
}

void review_shared_paths(const Evidence *evidence, Reporter *out)
{
    Table made = {0}; /* from each name that the action made to that access, or NULL once gone */
    FOR_EACH (const Observation *use, evidence->observations[OBSERVED_SHARED]) {
        const Access *access = use->access;
        const char *path = access_path(access);
        if (evidence_declared(evidence, access) || is_output_in_place(evidence, use) ||
            makes_unnamed_file(access))
            continue;
        if (access_is_lookup(access) && uses_what_others_wrote(evidence, use))
            report(out, access, access_listed(access) ? "listed" : "used",
                   ", which others can write");
        if (!access_is_change(access))
            continue;
        if (removes_own_name(&made, access))
            table_put(evidence->arena, &made, path, NULL);
        else if (access_made_name(access))
            table_put(evidence->arena, &made, path, access);
        else if (!table_find_upwards(&made, path, strlen(path)))
            report(out, access, "changed", ", which others can see");
    }
    FOR_EACH_ENTRY (entry, &made)
        if (entry->value && !is_in_own_folder(&made, entry->key))
            report(out, entry->value, "left", " behind, where others can see it");
}
