#include "audit/experiment/comparison.h"

#include <sys/stat.h>

#include "base/path.h"
#include "base/table.h"
#include "bazel/log/digest.h"
#include "forest/walk.h"
#include "proto/action.h"

typedef struct {
    Arena *arena;
    const char *root, *prefix; /* of the tree that is being walked */
    Table expected;            /* LoggedFile by exec path */
    Strings differences;
} Comparer;

static void expect_as_it_is(Comparer *comparer, const char *name)
{
    Arena *arena = comparer->arena;
    LoggedFile *file = digest_describe(arena, path_join(arena, comparer->root, name), name);
    if (file)
        table_insert(arena, &comparer->expected, name, NULL)->value = file;
}

static int expect_leaf(void *context, const WalkEntry *entry, Error *error)
{
    (void)error;
    Comparer *comparer = context;
    expect_as_it_is(comparer, path_join(comparer->arena, comparer->prefix, entry->path));
    return 0;
}

static int expect_outputs(Comparer *comparer, const Action *action, Error *error)
{
    for (size_t i = 0; i < action->n_outputs; i++) {
        comparer->prefix = output_destination(action->outputs[i]);
        const char *path = path_join(comparer->arena, comparer->root, comparer->prefix);
        struct stat status;
        if (lstat(path, &status) < 0 || !S_ISDIR(status.st_mode))
            expect_as_it_is(comparer, comparer->prefix);
        else if (walk_leaves(comparer->arena, path, expect_leaf, comparer, error) < 0)
            return -1;
    }
    return 0;
}

static int expect(Comparer *comparer, const Subject *subject, const char *folder, Error *error)
{
    const LoggedSpawn *spawn = subject->spawn;
    for (size_t i = 0; spawn && i < spawn->n_actual_outputs; i++) {
        LoggedFile *file = spawn->actual_outputs[i];
        if (!file->folder)
            table_insert(comparer->arena, &comparer->expected, file->path, NULL)->value = file;
    }
    if (spawn)
        return 0;
    /* A guessed output folder holds other actions' files too, so look up only the replay's. */
    if (subject->record->presentation->method == PRESENTATION__METHOD__ADOPTED)
        return walk_leaves(comparer->arena, folder, expect_leaf, comparer, error);
    return expect_outputs(comparer, subject->record->action, error);
}

static void differ(Comparer *comparer, const char *name, const char *how)
{
    strings_add(comparer->arena, &comparer->differences,
                arena_printf(comparer->arena, "%s %s", name, how));
}

static int notice_new(void *context, const WalkEntry *entry, Error *error)
{
    (void)error;
    Comparer *comparer = context;
    if (entry->type != DT_DIR && !table_find(&comparer->expected, entry->path))
        differ(comparer, entry->path, "is new");
    return 0;
}

int comparison_make(Arena *arena, const Subject *subject, const char *folder, Comparison *out,
                    Error *error)
{
    Comparer comparer = {arena, subject->record->action->exec_root, "", {0}, {0}};
    if (expect(&comparer, subject, folder, error) < 0)
        return -1;
    bool only_sizes = false;
    for (size_t i = 0; i < comparer.expected.count; i++) {
        const LoggedFile *file = comparer.expected.entries[i].value;
        Likeness likeness = digest_compare(arena, file, path_join(arena, folder, file->path));
        only_sizes |= likeness == LIKENESS_SAME_SIZE;
        if (likeness >= LIKENESS_DIFFERENT)
            differ(&comparer, file->path, likeness == LIKENESS_ABSENT ? "was not made" : "differs");
    }
    if (walk_leaves(arena, folder, notice_new, &comparer, error) < 0)
        return -1;

    *out = (Comparison){comparer.expected.count, comparer.differences, only_sizes};
    return 0;
}
