#include "diagnosis/report/locate.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/path.h"
#include "base/string_list.h"
#include "base/table.h"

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
    static const char *const names[] = {"BUILD.bazel", "BUILD"}; /* in Bazel's order */
    BuildFile *file = ARENA_NEW(arena, BuildFile);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        SCOPED_ARENA Arena scratch = arena_like(arena);
        file->path = path_join(arena, package, names[i]);
        const char *path = path_join(&scratch, workspace, file->path);
        struct stat status;
        Text text;
        Error ignored; /* the records may come from another machine */
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
            file_read(&scratch, path, LARGEST_BUILD_FILE, &text, &ignored) == 0) {
            find_names(arena, text.bytes, &file->lines);
            return file;
        }
    }
    file->path = path_join(arena, package, names[0]);
    return file;
}

/* "//a/b:c" gives "a/b", and "@zlib//a:c" gives "external/zlib/a". NULL if it is no label. */
static const char *package_of(Arena *arena, const char *label)
{
    const char *repository = label + strspn(label, "@"), *slashes = strstr(repository, "//");
    if (!slashes)
        return NULL;
    const char *package = arena_bytes(arena, slashes + 2, strcspn(slashes + 2, ":"));
    if (slashes > repository)
        package = arena_printf(arena, "external/%.*s/%s", (int)(slashes - repository), repository,
                               package);
    return path_normalize(arena, package + strspn(package, "/"));
}

void locate_targets(Arena *arena, Report *report, const char *workspace)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Table files = {0};
    for (size_t i = 0; i < report->n_findings; i++) {
        Finding *finding = report->findings[i];
        /* Bazel gives an external repository's file by a path of its own machine. */
        bool located = *finding->build_file && *finding->build_file != '/';
        const char *package = located ? NULL : package_of(&scratch, finding->label);
        if (finding->level == FINDING__LEVEL__NOTE || !package)
            continue;

        TableEntry *entry = table_insert(&scratch, &files, package, NULL);
        const BuildFile *file = entry->value =
            entry->value ?: read_build_file(&scratch, workspace, package);
        const char *colon = strchr(finding->label, ':');
        const TableEntry *line = table_find(&file->lines, colon ? colon + 1 : path_name(package));
        finding->build_file = arena_string(arena, file->path);
        finding->build_line = line ? line->number : finding->build_line;
    }
}
