/* The rule for the commands of repository rules and module extensions. */
#include "bazel/names/label.h"
#include "diagnosis/rules/rule.h"
#include "proto/codec/message.h"
#include "spawn/policy/match.h"

#define BAZELS_OWN_REPOSITORY "bazel_tools"

/* "zlib" for "external/zlib/a.h". NULL for a file of the workspace. */
static const char *repository_of(Arena *arena, const char *exec_path)
{
    const char *rest = exec_path_within_external(exec_path);
    return rest ? arena_bytes(arena, rest, strcspn(rest, "/")) : NULL;
}

/* A user cannot mend the rules that Bazel defines, nor those that configure its toolchains. */
static bool is_defined_by_bazel(Arena *arena, const Fetch *fetch)
{
    const char *home = repository_of(arena, fetch->bzl_file);
    if (!home)
        return false;
    return string_equal(home, BAZELS_OWN_REPOSITORY) ||
           strstr(fetch->repository, "local_config_") ||
           string_ends_with(fetch->repository, "local_jdk");
}

static bool is_watched(const Fetch *fetch, const Table *watched_files, const char *file)
{
    return table_find(watched_files, file) ||
           path_is_beneath_any(file, fetch->watched_trees, fetch->n_watched_trees);
}

/* The fetch's own folder, Bazel's files, and whatever else lies in the output base. */
static bool is_beyond_watching(const Evidence *evidence, const char *file, const char *name)
{
    const Action *action = evidence->record->action;
    const char *repository = repository_of(evidence->arena, name);
    if (!repository)
        return path_beneath(file, action->output_base) != NULL;
    return string_equal(repository, action->fetch->repository) ||
           string_equal(repository, BAZELS_OWN_REPOSITORY);
}

/* A Starlark expression for the file, which holds in the rule's own .bzl file. */
static const char *expression_for(const Evidence *evidence, const Touched *touched,
                                  const char *name)
{
    Arena *arena = evidence->arena;
    const Fetch *fetch = evidence->record->action->fetch;
    Label label;
    if (label_parse(arena, touched->label, &label)) {
        /* A canonical name needs no mapping; nor does the main repository's, which is empty. */
        bool same_repository = !*label.repository && !repository_of(arena, fetch->bzl_file);
        const char *text = arena_printf(arena, "%s%s//%s:%s", same_repository ? "" : "@@",
                                        label.repository, label.package, label.name);
        return arena_printf(arena, "Label(%s)", rules_quote(arena, text));
    }
    if (fetch->extension || repository_of(arena, name))
        return rules_quote(arena, touched_file(touched));
    return arena_printf(arena, "ctx.workspace_root.get_child(%s)", rules_quote(arena, name));
}

static void report(const Evidence *evidence, Reporter *out, const Access *access,
                   const Touched *touched, const char *name)
{
    Arena *arena = evidence->arena;
    const Action *action = evidence->record->action;
    const Fetch *fetch = action->fetch;
    const char *place = arena_printf(arena, "%s:%u", fetch->bzl_file, fetch->bzl_line);

    Finding *finding = rule_report(out, access, name, "read %s", name);
    finding->message =
        arena_printf(arena, "the %s %s read %s, which Bazel does not watch",
                     fetch->extension ? "module extension" : "repository", action->label, name);
    finding->fix = arena_printf(arena, "add ctx.watch(%s) before the ctx.execute at %s",
                                expression_for(evidence, touched, name), place);
    finding->file_label = touched->label;
    finding->build_file = fetch->bzl_file;
    finding->build_line = fetch->bzl_line;

    /* One call that runs a tool of another repository reads all of that tool's files. */
    const char *repository = repository_of(arena, name);
    finding->cause = arena_printf(arena, "%s %s %s", finding->rule, path_name(fetch->bzl_file),
                                  repository ? "external" : path_parent(arena, name));
    /* Neither the rule nor the file is the workspace's, so there is nothing here to edit. */
    bool fetched = path_beneath(touched_file(touched), action->output_base);
    if (fetched && repository_of(arena, fetch->bzl_file))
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
    if (fetch->watches_unknown || is_defined_by_bazel(arena, fetch))
        return;
    Table watched = {0}, unjudged = {0};
    FOR_EACH_OF (const char *file, fetch, watched_files)
        table_add(arena, &watched, file);
    for (size_t i = 0; i < record->survey->n_touched; i++)
        table_put(arena, &unjudged, record->survey->touched[i]->path, record->survey->touched[i]);

    for (size_t i = 0; i < record->trace->n_accesses; i++) {
        const Access *access = record->trace->accesses[i];
        TableEntry *entry = access_read(access) ? table_find(&unjudged, access_path(access)) : NULL;
        if (!entry || !entry->value)
            continue;
        const Touched *touched = file_to_watch(arena, entry->value);
        entry->value = NULL;
        if (evidence_made(evidence, access_path(access), i))
            continue;
        const char *file = touched_file(touched);
        const char *name = layout_display(evidence->layout, file);
        if (!is_watched(fetch, &watched, file) && !is_beyond_watching(evidence, file, name))
            report(evidence, out, access, touched, name);
    }
}
