/* Rules about undeclared parts of the tree that an action found outside its forest. */
#include "bazel/names/label.h"
#include "diagnosis/rules/rule.h"

bool escape_is_file(const Observation *escape)
{
    return escape->touched && escape->touched->type == ACCESS__TYPE__FILE;
}

const char *escape_shown(const Evidence *evidence, const Observation *escape)
{
    const char *file =
        escape->touched ? touched_file(escape->touched) : access_path(escape->access);
    return layout_display(evidence->layout, file);
}

bool escape_is_in(const Evidence *evidence, const Observation *escape, Zone zone)
{
    return escape->location.zone == zone && escape->touched && !evidence_is_own(evidence, escape);
}

bool judge_undeclared_read(const Evidence *evidence, Reporter *out, const Observation *escape)
{
    const Access *access = escape->access;
    if (!access_read(access) || !escape_is_file(escape) ||
        !escape_is_in(evidence, escape, ZONE_TREE))
        return false;
    const char *shown = escape_shown(evidence, escape);
    Finding *finding =
        rule_report(out, access, shown, "%s %s, which is not an input", access_verb(access), shown);
    if (exec_path_within_configuration(shown))
        finding->why = "Nothing makes Bazel build it first, or rerun this action when it changes.";
    route_describe(out, escape);
    rule_need_file(out, escape->touched->label);
    rule_claim_process(out, CLAIM_READER);
    return true;
}

/* Bazel takes the contents of what an output links to, so the link is as good as a read. */
void review_output_links(const Evidence *evidence, Reporter *out)
{
    FOR_EACH_OF (const Touched *touched, evidence->record->survey, touched) {
        if (!*touched->output || touched->n_inputs)
            continue;
        const char *shown = layout_display(evidence->layout, touched_file(touched));
        const Access *maker = rule_maker_of(evidence, touched->output);
        rule_report(out, maker, shown, "made its output %s a link to %s, which is not an input",
                    touched->output, shown)
            ->why = "The output changes with it, and Bazel does not know that it depends on it.";
        rule_fix(out, "declare what the output is made of as inputs, and copy them (cp -L)");
        bool in_tree = layout_zone(evidence->layout, touched_file(touched)) == ZONE_TREE;
        if (maker && in_tree && touched->type == ACCESS__TYPE__FILE)
            rule_need_file(out, touched->label);
    }
}

/* Whether a file is in the external repository of the action's own target. */
static bool is_in_own_repository(const Evidence *evidence, const char *name)
{
    Label label;
    return label_parse(evidence->arena, evidence->record->action->label, &label) &&
           *label.repository &&
           path_beneath(name, exec_path_of_repository(evidence->arena, label.repository));
}

bool judge_source_listing(const Evidence *evidence, Reporter *out, const Observation *escape)
{
    const Access *access = escape->access;
    if (!access_listed(access) || !escape_is_in(evidence, escape, ZONE_TREE))
        return false;
    const char *shown = escape_shown(evidence, escape);
    if (layout_is_output(evidence->layout, shown) || python_lists_for_import(evidence, escape) ||
        rule_is_by_product(evidence, shown))
        return true;
    const char *folder = string_equal(shown, ".") ? "the workspace's root" : shown;
    if (evidence->layout->traits->shares_exec_root) {
        rule_report(out, access, shown, "listed %s, which holds more than its inputs", folder);
        rule_fix(out, "pass the files as arguments");
    } else {
        rule_report(out, access, shown, "listed %s, outside the sandbox", folder);
        rule_fix(out, "list the folder in the sandbox, without resolving links, or pass the "
                      "files as arguments");
    }
    route_describe(out, escape);
    if (is_in_own_repository(evidence, shown))
        out->finding->level = FINDING__LEVEL__NOTE;
    /* The listings of one process are one mistake. */
    rule_group_by_folder(out);
    rule_claim_process(out, CLAIM_LISTER);
    out->finding->cause = rule_claimed_process(out, CLAIM_LISTER, access)->cause;
    rule_follow_read(out);
    return true;
}

static bool is_tracked_by_bazel(const Action *action, const char *folder)
{
    return action->tracks_source_folders || exec_path_within_configuration(folder);
}

static bool changes_only_when_fetched(const char *folder)
{
    return exec_path_within_external(folder);
}

void review_source_folders(const Evidence *evidence, Reporter *out)
{
    const Layout *layout = evidence->layout;
    FOR_EACH (const Observation *use, evidence->observations[OBSERVED_SOURCE_FOLDER]) {
        const char *folder = layout_source_name(layout, layout_entrance(layout, use->access));
        if (is_tracked_by_bazel(evidence->record->action, folder) || rule_reported(out, folder))
            continue;
        rule_report(out, use->access, folder, "has the source folder %s as one input", folder);
        out->finding->why = "Bazel does not track what is in it, so editing a file there will not "
                            "rerun this action under plain Bazel.";
        rule_fix(out, "list its files in its place, as with glob([\"%s/**\"])", path_name(folder));
        if (changes_only_when_fetched(folder))
            out->finding->level = FINDING__LEVEL__NOTE;
    }
}

/* The folders above what the action found, read or listed, and the exec paths above its outputs. */
static void *find_folders_passed(const Evidence *evidence)
{
    Arena *arena = evidence->arena;
    Table *folders = ARENA_NEW(arena, Table);
    FOR_EACH (const Observation *escape, evidence->observations[OBSERVED_ESCAPE]) {
        const char *path = access_path(escape->access);
        paths_add_upwards(arena, folders,
                          access_listed(escape->access) ? path : path_parent(arena, path));
    }
    FOR_EACH_OF (const Output *output, evidence->record->action, outputs)
        paths_add_upwards(arena, folders, output->path);
    return folders;
}

static bool is_passed_on_the_way(const Evidence *evidence, const Observation *probe,
                                 const char *shown)
{
    if (probe->touched->on_the_way)
        return true;
    const Table *passed = evidence_index(evidence, find_folders_passed);
    return string_equal(shown, ".") || path_is_repository(evidence->arena, shown) ||
           table_find(passed, access_path(probe->access)) || table_find(passed, shown) ||
           KNOWN_NAME(evidence_any_tool(evidence), package_folders, path_name(shown));
}

/* A walk calls stat on each entry that it lists. The listing's finding covers those probes. */
static bool follows_a_listing(const Reporter *out, const Access *access, const char *shown)
{
    return rule_claimed_process(out, CLAIM_LISTER, access) &&
           rule_reported(out, strchr(shown, '/') ? path_parent(out->evidence->arena, shown) : ".");
}

bool judge_undeclared_stat(const Evidence *evidence, Reporter *out, const Observation *escape)
{
    const Access *access = escape->access;
    if (!escape_is_in(evidence, escape, ZONE_TREE) ||
        layout_is_output(evidence->layout, escape->location.name))
        return false;
    const char *shown = escape_shown(evidence, escape);
    bool file = escape_is_file(escape);
    if (rule_reported(out, shown) || (!file && is_passed_on_the_way(evidence, escape, shown)) ||
        evidence_made(evidence, access_path(access), SIZE_MAX) ||
        rule_is_harmless_probe(evidence, access, shown) || follows_a_listing(out, access, shown))
        return true;

    if (file) {
        bool link = access->operation == ACCESS__OPERATION__READLINK && !access->error;
        rule_report(out, access, shown, "%s %s, which is not an input",
                    link ? "read the link" : "probed", shown);
        rule_need_file(out, escape->touched->label);
    } else {
        rule_report(out, access, shown, "probed the folder %s, which holds no input", shown);
        rule_fix(out, "declare the files that it needs from there, and look for it in the sandbox");
    }
    route_describe(out, escape);
    search_excuse_in_repository(out, escape);
    return true;
}
