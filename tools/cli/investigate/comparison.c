#include "tools/cli/investigate/comparison.h"

#include <sys/stat.h>

#include "base/path.h"
#include "base/table.h"
#include "forest/walk.h"
#include "proto/action.h"
#include "tools/cli/console.h"
#include "tools/cli/investigate/digest.h"
#include "tools/cli/investigate/rerun.h"

typedef struct {
    Arena *arena;
    const char *root, *prefix; /* of the tree that is being walked */
    Table expected;            /* LoggedFile by exec path */
    Strings differences;
} Comparison;

static void expect_as_it_is(Comparison *comparison, const char *name)
{
    Arena *arena = comparison->arena;
    LoggedFile *file = digest_describe(arena, path_join(arena, comparison->root, name), name);
    if (file)
        table_insert(arena, &comparison->expected, name, NULL)->value = file;
}

static int expect_leaf(void *context, const WalkEntry *entry, Error *error)
{
    (void)error;
    Comparison *comparison = context;
    expect_as_it_is(comparison, path_join(comparison->arena, comparison->prefix, entry->path));
    return 0;
}

static int expect_outputs(Comparison *comparison, const Action *action, Error *error)
{
    for (size_t i = 0; i < action->n_outputs; i++) {
        comparison->prefix = output_destination(action->outputs[i]);
        const char *path = path_join(comparison->arena, comparison->root, comparison->prefix);
        struct stat status;
        if (lstat(path, &status) < 0 || !S_ISDIR(status.st_mode))
            expect_as_it_is(comparison, comparison->prefix);
        else if (walk_leaves(comparison->arena, path, expect_leaf, comparison, error) < 0)
            return -1;
    }
    return 0;
}

static int expect(Comparison *comparison, const Subject *subject, const char *folder, Error *error)
{
    const LoggedSpawn *spawn = subject->spawn;
    for (size_t i = 0; spawn && i < spawn->n_actual_outputs; i++) {
        LoggedFile *file = spawn->actual_outputs[i];
        if (!file->folder)
            table_insert(comparison->arena, &comparison->expected, file->path, NULL)->value = file;
    }
    if (spawn)
        return 0;
    /* A guessed output folder holds other actions' files too, so only the replay's are looked up.
     */
    if (subject->record->presentation->method == PRESENTATION__METHOD__ADOPTED)
        return walk_leaves(comparison->arena, folder, expect_leaf, comparison, error);
    return expect_outputs(comparison, subject->record->action, error);
}

static void differ(Comparison *comparison, const char *name, const char *how)
{
    strings_add(comparison->arena, &comparison->differences,
                arena_printf(comparison->arena, "%s %s", name, how));
}

static int notice_new(void *context, const WalkEntry *entry, Error *error)
{
    (void)error;
    Comparison *comparison = context;
    if (entry->type != DT_DIR && !table_find(&comparison->expected, entry->path))
        differ(comparison, entry->path, "is new");
    return 0;
}

int comparison_tell(Arena *arena, const Subject *subject, const char *folder, Error *error)
{
    Comparison comparison = {arena, subject->record->action->exec_root, "", {0}, {0}};
    if (expect(&comparison, subject, folder, error) < 0)
        return -1;
    bool only_sizes = false;
    for (size_t i = 0; i < comparison.expected.count; i++) {
        const LoggedFile *file = comparison.expected.entries[i].value;
        Likeness likeness = digest_compare(arena, file, path_join(arena, folder, file->path));
        only_sizes |= likeness == LIKENESS_SAME_SIZE;
        if (likeness >= LIKENESS_DIFFERENT)
            differ(&comparison, file->path,
                   likeness == LIKENESS_ABSENT ? "was not made" : "differs");
    }
    if (walk_leaves(arena, folder, notice_new, &comparison, error) < 0)
        return -1;

    const char *model = subject->spawn ? "the log" : "those in the execroot";
    size_t count = comparison.expected.count;
    if (comparison.differences.count)
        console_say(arena, "the outputs differ from %s:", model);
    else if (count == 0)
        console_say(arena, "there are no outputs to compare");
    else if (only_sizes)
        console_say(arena,
                    "the outputs have the log's sizes; only SHA-256 digests can be compared");
    else
        console_say(arena, "the outputs match %s (%zu file%s)", model, count,
                    count == 1 ? "" : "s");
    rerun_say_some(arena, "  ", &comparison.differences);
    return 0;
}
