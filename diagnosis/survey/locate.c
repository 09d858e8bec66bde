#include "diagnosis/survey/locate.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/path.h"
#include "base/table.h"
#include "bazel/client/workspace.h"
#include "bazel/names/label.h"
#include "proto/codec/message.h"

typedef struct {
    const char *path;
    bool exists;
    Table lines; /* by the targets' names */
} BuildFile;

/* Notes each `name = "..."`. */
static void find_names(Arena *arena, const char *text, Table *lines)
{
    const char *counted = text;
    size_t line = 1;
    for (const char *at = text; (at = strstr(at, "name"));) {
        bool alone = at == text || strchr(" \t\n(,", at[-1]);
        at += strlen("name");
        size_t gap = strspn(at, " =");
        char quote = at[gap];
        if (!alone || !memchr(at, '=', gap) || (quote != '"' && quote != '\''))
            continue;
        for (; counted < at; counted++)
            line += *counted == '\n';
        const char *name = at + gap + 1;
        at = name + strcspn(name, "\"'\n");
        TableEntry *entry = table_insert_bytes(arena, lines, name, at - name, NULL);
        entry->number = entry->number ?: line;
    }
}

static BuildFile *read_build_file(Arena *arena, const char *workspace, const char *package)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    const char *name = workspace_build_file(&scratch, path_join(&scratch, workspace, package));
    BuildFile *file = ARENA_NEW(arena, BuildFile);
    file->path = path_join(arena, package, name ?: "BUILD.bazel");
    file->exists = name != NULL;
    const char *text =
        name ? file_text(&scratch, path_join(&scratch, workspace, file->path)) : NULL;
    find_names(arena, text ?: "", &file->lines);
    return file;
}

/* The first that has any text; an empty one only marks the root. NULL if there is none. */
static const char *find_module_file(Arena *arena, const char *workspace)
{
    const char *empty = NULL;
    FOR_EACH (const char *name,
              STRINGS("MODULE.bazel", "WORKSPACE.bazel", "WORKSPACE", "REPO.bazel")) {
        struct stat status;
        if (stat(path_join(arena, workspace, name), &status) < 0 || !S_ISREG(status.st_mode))
            continue;
        if (status.st_size > 0)
            return name;
        empty = empty ?: name;
    }
    return empty;
}

Checkout *locate_checkout(Arena *arena, const char *workspace)
{
    const char *module_file = *workspace == '/' ? find_module_file(arena, workspace) : NULL;
    if (!module_file)
        return NULL;
    Checkout *checkout = message_new(arena, &checkout__descriptor);
    checkout->module_file = module_file;
    for (const char *root = workspace; !string_equal(root, "/"); root = path_parent(arena, root)) {
        if (access(path_join(arena, root, ".git"), F_OK) == 0) {
            checkout->folder = arena_string(arena, path_beneath(workspace, root));
            break;
        }
    }
    return checkout;
}

void locate_targets(Arena *arena, Report *report, const char *workspace)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Checkout *checkout = locate_checkout(arena, workspace);
    report->checkout = checkout ?: report->checkout;
    Table files = {0};
    FOR_EACH_OF (Finding *finding, report, findings) {
        /* Bazel gives an external repository's file by a path of its own machine. */
        bool located = *finding->build_file && *finding->build_file != '/';
        bool of_fetch = string_ends_with(finding->build_file, ".bzl"); /* it has no target */
        Label label;
        if (located || of_fetch || finding->level == FINDING__LEVEL__NOTE ||
            !label_parse(&scratch, finding->label, &label))
            continue;

        const char *package = path_normalize(&scratch, label_folder(&scratch, &label));
        TableEntry *entry = table_insert(&scratch, &files, package, NULL);
        if (!entry->value)
            entry->value = read_build_file(&scratch, workspace, package);
        const BuildFile *file = entry->value;
        if (checkout && !file->exists && !*label.repository)
            continue;
        const TableEntry *line = table_find(&file->lines, label.name);
        finding->build_file = arena_string(arena, file->path);
        finding->build_line = line ? line->number : finding->build_line;
    }
}
