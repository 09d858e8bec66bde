#include "diagnosis/survey/locate.h"

#include "base/file.h"
#include "base/path.h"
#include "base/string_list.h"
#include "base/table.h"
#include "bazel/client/workspace.h"
#include "bazel/names/label.h"

enum {
    LARGEST_BUILD_FILE = 64 << 20
};

typedef struct {
    const char *path;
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
    Text text;
    Error ignored; /* the records may come from another machine */
    if (name && file_read(&scratch, path_join(&scratch, workspace, file->path), LARGEST_BUILD_FILE,
                          &text, &ignored) == 0)
        find_names(arena, text.bytes, &file->lines);
    return file;
}

void locate_targets(Arena *arena, Report *report, const char *workspace)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Table files = {0};
    for (size_t i = 0; i < report->n_findings; i++) {
        Finding *finding = report->findings[i];
        /* Bazel gives an external repository's file by a path of its own machine. */
        bool located = *finding->build_file && *finding->build_file != '/';
        Label label;
        if (located || finding->level == FINDING__LEVEL__NOTE ||
            !label_parse(&scratch, finding->label, &label))
            continue;

        const char *package = path_normalize(&scratch, label_folder(&scratch, &label));
        TableEntry *entry = table_insert(&scratch, &files, package, NULL);
        const BuildFile *file = entry->value =
            entry->value ?: read_build_file(&scratch, workspace, package);
        const TableEntry *line = table_find(&file->lines, label.name);
        finding->build_file = arena_string(arena, file->path);
        finding->build_line = line ? line->number : finding->build_line;
    }
}
