/* Rules about undeclared parts of the tree that an action found outside its forest. */
#include "bazel/names/label.h"
#include "diagnosis/rules/rule.h"

static bool is_own_or_elsewhere(const Evidence *evidence, const Observation *observation)
{
    return observation->location.zone != ZONE_TREE || !observation->touched ||
           evidence_is_own(evidence, observation);
}

bool judge_undeclared_read(const Evidence *evidence, Reporter *out, const Observation *observation)
{
    const Access *access = observation->access;
    if (!access_read(access) || !observation_is_file(observation) ||
        is_own_or_elsewhere(evidence, observation))
        return false;
    const char *shown = observation_display(evidence, observation);
    bool ran = access->operation == ACCESS__OPERATION__EXEC;
    Finding *finding = rule_report(out, access, shown, "%s %s, which is not an input",
                                   ran ? "ran" : "read", shown);
    if (exec_path_within_configuration(shown))
        finding->why = "Nothing makes Bazel build it first, or rerun this action when it changes.";
    finding->via = route_describe(out, observation);
    rule_need_file(out, finding, access, observation->touched->label);
    rule_claim_process(out, CLAIM_READER, access);
    return true;
}

/* Bazel takes the contents of what an output links to, so the link is as good as a read. */
void review_output_links(const Evidence *evidence, Reporter *out)
{
    const Survey *survey = evidence->record->survey;
    FOR_EACH_OF (const Touched *touched, survey, touched) {
        if (!*touched->output || touched->n_inputs)
            continue;
        const char *shown = layout_display(evidence->layout, touched_file(touched));
        const Access *maker = rule_maker_of(evidence, touched->output);
        Finding *finding =
            rule_report(out, maker, shown, "made its output %s a link to %s, which is not an input",
                        touched->output, shown);
        finding->why = "The output changes with it, and Bazel does not know that it depends on it.";
        finding->fix = "declare what the output is made of as inputs, and copy them (cp -L)";
        bool in_tree = layout_zone(evidence->layout, touched_file(touched)) == ZONE_TREE;
        if (maker && in_tree && touched->type == ACCESS__TYPE__FILE)
            rule_need_file(out, finding, maker, touched->label);
    }
}

/* The listings of one process are one mistake, and are part of its escape if it read a file too. */
static void join_cause(Reporter *out, Finding *finding, const Access *access)
{
    rule_group_by_folder(out, finding, access);
    rule_claim_process(out, CLAIM_LISTER, access);
    finding->cause = rule_claimed_process(out, CLAIM_LISTER, access)->cause;
    rule_follow_read(out, finding, access);
}

/* Whether a file is in the external repository of the action's own target. */
static bool is_in_own_repository(const Evidence *evidence, const char *name)
{
    Label label;
    return label_parse(evidence->arena, evidence->record->action->label, &label) &&
           *label.repository &&
           path_beneath(name, exec_path_of_repository(evidence->arena, label.repository));
}

bool judge_source_listing(const Evidence *evidence, Reporter *out, const Observation *observation)
{
    const Access *access = observation->access;
    if (!access_listed(access) || is_own_or_elsewhere(evidence, observation))
        return false;
    const char *shown = observation_display(evidence, observation);
    if (layout_is_output(evidence->layout, shown) ||
        python_lists_for_import(evidence, observation) || rule_is_by_product(evidence, shown))
        return true;
    const char *folder = string_equal(shown, ".") ? "the workspace's root" : shown;
    Finding *finding;
    if (evidence->layout->traits->shares_exec_root) {
        finding =
            rule_report(out, access, shown, "listed %s, which holds more than its inputs", folder);
        finding->fix = "pass the files as arguments";
    } else {
        finding = rule_report(out, access, shown, "listed %s, outside the sandbox", folder);
        finding->fix = "list the folder in the sandbox, without resolving links, or pass the "
                       "files as arguments";
    }
    finding->via = route_describe(out, observation);
    if (is_in_own_repository(evidence, shown))
        finding->level = FINDING__LEVEL__NOTE;
    join_cause(out, finding, access);
    return true;
}

/* In an external repository it is a note: the files there change only when it is fetched again. */
void review_source_folders(const Evidence *evidence, Reporter *out)
{
    const Observations *uses = &evidence->observations[OBSERVED_SOURCE_FOLDER];
    for (size_t i = 0; !evidence->record->action->tracks_source_folders && i < uses->count; i++) {
        const Access *access = uses->items[i]->access;
        const char *folder =
            layout_source_name(evidence->layout, layout_entrance(evidence->layout, access));
        if (exec_path_within_configuration(folder) || rule_reported(out, folder))
            continue;
        Finding *finding =
            rule_report(out, access, folder, "has the source folder %s as one input", folder);
        finding->why = "Bazel does not track what is in it, so editing a file there will not rerun "
                       "this action under plain Bazel.";
        finding->fix =
            arena_printf(evidence->arena, "list its files in its place, as with glob([\"%s/**\"])",
                         path_name(folder));
        if (exec_path_within_external(folder))
            finding->level = FINDING__LEVEL__NOTE;
    }
}

static void add_with_parents(Arena *arena, Table *folders, const char *folder)
{
    while (table_add(arena, folders, folder))
        folder = path_parent(arena, folder);
}

/* The folders above what the action found, read or listed, and the exec paths above its outputs. */
static void *find_folders_passed(const Evidence *evidence)
{
    Arena *arena = evidence->arena;
    Table *folders = ARENA_NEW(arena, Table);
    const Observations *escapes = &evidence->observations[OBSERVED_ESCAPE];
    FOR_EACH (const Observation *escape, *escapes) {
        const Access *access = escape->access;
        const char *path = access_path(access);
        add_with_parents(arena, folders, access_listed(access) ? path : path_parent(arena, path));
    }
    const Action *action = evidence->record->action;
    FOR_EACH_OF (const Output *output, action, outputs)
        add_with_parents(arena, folders, output->path);
    return folders;
}

static bool is_passed_on_the_way(const Evidence *evidence, const Observation *observation,
                                 const char *shown)
{
    if (observation->touched->on_the_way)
        return true;
    const Table *passed = evidence_index(evidence, find_folders_passed);
    const char *repository = path_repository(evidence->arena, shown);
    return string_equal(shown, ".") || (repository && string_equal(repository, shown)) ||
           table_find(passed, access_path(observation->access)) || table_find(passed, shown) ||
           KNOWN_NAME(evidence_any_tool(evidence), package_folders, path_name(shown));
}

/* A walk calls stat on each entry that it lists. The listing's finding covers those probes. */
static bool follows_a_listing(const Evidence *evidence, Reporter *out,
                              const Observation *observation, const char *shown)
{
    if (!rule_claimed_process(out, CLAIM_LISTER, observation->access))
        return false;
    const char *folder = path_parent(evidence->arena, shown);
    return rule_reported(out, *folder ? folder : ".");
}

bool judge_undeclared_stat(const Evidence *evidence, Reporter *out, const Observation *observation)
{
    const Access *access = observation->access;
    if (is_own_or_elsewhere(evidence, observation) ||
        layout_is_output(evidence->layout, observation->location.name))
        return false;
    const char *shown = observation_display(evidence, observation);
    bool file = observation_is_file(observation);
    if (rule_reported(out, shown) ||
        (!file && is_passed_on_the_way(evidence, observation, shown)) ||
        evidence_made(evidence, access_path(access), SIZE_MAX) ||
        rule_is_harmless_probe(evidence, access, shown) ||
        follows_a_listing(evidence, out, observation, shown))
        return true;

    const char *verb = file ? "probed" : "probed the folder";
    if (file && access->operation == ACCESS__OPERATION__READLINK && !access->error)
        verb = "read the link";
    Finding *finding = rule_report(out, access, shown, "%s %s, which %s", verb, shown,
                                   file ? "is not an input" : "holds no input");
    finding->via = route_describe(out, observation);
    if (file)
        rule_need_file(out, finding, access, observation->touched->label);
    else
        finding->fix = "declare the files that it needs from there, and look for it in the sandbox";
    rule_excuse_repository_search(evidence, finding, observation);
    return true;
}
