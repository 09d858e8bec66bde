/* The rule for the commands of repository rules and module extensions. */
#include "bazel/names/label.h"
#include "diagnosis/rules/rule.h"

#define BAZELS_OWN_REPOSITORY BAZEL_EXTERNAL "/bazel_tools"

/* A user cannot mend the rules that Bazel defines, nor those that configure its toolchains. */
static bool is_defined_by_bazel(const Fetch *fetch)
{
    return path_beneath(fetch->bzl_file, BAZELS_OWN_REPOSITORY) ||
           (exec_path_within_external(fetch->bzl_file) &&
            (strstr(fetch->repository, "local_config_") ||
             string_ends_with(fetch->repository, "local_jdk")));
}

/* If Bazel did not say what it watches, any file may be. */
static bool may_be_watched(const Fetch *fetch, const Table *watched_files, const char *file)
{
    return fetch->watches_unknown || table_find(watched_files, file) ||
           path_is_beneath_any(file, STRINGS_OF(fetch, watched_trees));
}

/* The fetch's own folder, Bazel's files, and whatever else lies in the output base. */
static bool is_beyond_watching(const Action *action, const char *file, const char *name)
{
    const char *external = exec_path_within_external(name);
    if (!external)
        return path_beneath(file, action->output_base);
    return path_beneath(external, action->fetch->repository) ||
           path_beneath(name, BAZELS_OWN_REPOSITORY);
}

/* Neither the rule nor the file is the workspace's, so there is nothing here to edit. */
static bool is_between_dependencies(const Action *action, const char *file)
{
    return path_beneath(file, action->output_base) &&
           exec_path_within_external(action->fetch->bzl_file);
}

/* A Starlark expression for the file, which holds in the rule's own .bzl file. */
static const char *expression_for(Arena *arena, const Fetch *fetch, const Touched *touched,
                                  const char *name)
{
    Label label;
    if (label_parse(arena, touched->label, &label)) {
        /* A canonical name needs no mapping; nor does the main repository's, which is empty. */
        bool same_repository = !*label.repository && !exec_path_within_external(fetch->bzl_file);
        const char *text = arena_printf(arena, "%s%s//%s:%s", same_repository ? "" : "@@",
                                        label.repository, label.package, label.name);
        return arena_printf(arena, "Label(%s)", rules_quote(arena, text));
    }
    if (fetch->extension || exec_path_within_external(name))
        return rules_quote(arena, touched_file(touched));
    return arena_printf(arena, "ctx.workspace_root.get_child(%s)", rules_quote(arena, name));
}

static void report(Reporter *out, const Access *access, const Touched *touched, const char *name)
{
    Arena *arena = out->evidence->arena;
    const Action *action = out->evidence->record->action;
    const Fetch *fetch = action->fetch;
    Finding *finding = rule_report(out, access, name, "read %s", name);
    finding->message =
        arena_printf(arena, "the %s %s read %s, which Bazel does not watch",
                     fetch->extension ? "module extension" : "repository", action->label, name);
    rule_fix(out, "add ctx.watch(%s) before the ctx.execute at %s:%u",
             expression_for(arena, fetch, touched, name), fetch->bzl_file, fetch->bzl_line);
    finding->file_label = touched->label;
    finding->build_file = fetch->bzl_file;
    finding->build_line = fetch->bzl_line;
    /* One call that runs a tool of another repository reads all of that tool's files. */
    const char *place = exec_path_within_external(name) ? "external" : path_parent(arena, name);
    rule_group(out, arena_printf(arena, "%s %s", path_name(fetch->bzl_file), place));
    if (is_between_dependencies(action, touched_file(touched)))
        finding->level = FINDING__LEVEL__NOTE;
}

/* git reads dozens of its own files. All of them are one mistake, and watching HEAD mends it. */
static const Touched *file_to_watch(Arena *arena, const Touched *touched)
{
    const char *file = touched_file(touched), *git = strstr(file, "/.git/");
    if (!git)
        return touched;
    Touched *head = message_new(arena, &touched__descriptor);
    head->path = arena_printf(arena, "%.*s/.git/HEAD", (int)(git - file), file);
    return head;
}

void review_unwatched_reads(const Evidence *evidence, Reporter *out)
{
    Arena *arena = evidence->arena;
    const Record *record = evidence->record;
    const Fetch *fetch = record->action->fetch;
    if (is_defined_by_bazel(fetch))
        return;
    Table watched = {0}, unjudged = {0};
    table_add_all(arena, &watched, STRINGS_OF(fetch, watched_files));
    FOR_EACH_OF (const Touched *touched, record->survey, touched)
        table_put(arena, &unjudged, touched->path, touched);

    for (size_t i = 0; i < record->trace->n_accesses; i++) {
        const Access *access = record->trace->accesses[i];
        TableEntry *entry = access_read(access) ? table_find(&unjudged, access_path(access)) : NULL;
        if (!entry || !entry->value)
            continue;
        const Touched *touched = file_to_watch(arena, entry->value);
        entry->value = NULL;
        const char *file = touched_file(touched), *name = layout_display(evidence->layout, file);
        if (!evidence_made(evidence, access_path(access), i) &&
            !may_be_watched(fetch, &watched, file) &&
            !is_beyond_watching(record->action, file, name))
            report(out, access, touched, name);
    }
}
