/*
 * Forests of links that earlier actions have finished with.
 *
 * On disk, making and removing a link costs ten times as much as reading one, and the actions of a
 * build have most of their inputs in common. So a small forest is put by when its action has ended,
 * and the next action of that mnemonic takes it over. Nothing in a spare is trusted: every entry is
 * compared with the new plan, and removed unless it is just what would have been planted.
 */
#include "forest/staging.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "bazel/names/exec_root.h"
#include "proto/access.h"

static const char *digest(Arena *arena, const char *text)
{
    return arena_printf(arena, "%016" PRIx64, string_hash(0, text));
}

/* A spare's name is the digests of the mnemonic and the label, and then its sandbox's name. */
static const char *name_start(Arena *arena, const Action *action)
{
    return arena_printf(arena, "%s-%s-", digest(arena, action->mnemonic),
                        digest(arena, action->label));
}

static int open_store(Arena *arena, const Action *action)
{
    const char *path = sandbox_folder_store(arena, action, "spares", &(Error){0});
    return path ? open(path, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
}

/* Takes a spare of the same target (likely the most alike), or else of the mnemonic. */
static bool claim(Arena *arena, const Action *action, int sandbox)
{
    SCOPED_FD int store = open_store(arena, action);
    Strings names = folder_names(arena, store, "");
    const char *starts[] = {name_start(arena, action), digest(arena, action->mnemonic)};
    /* Another action may take a spare first, and then the rename fails. */
    FOR_EACH_IN (const char *start, starts, COUNT_OF(starts))
        FOR_EACH (const char *name, names)
            if (string_after(name, start) && renameat(store, name, sandbox, BAZEL_EXEC_ROOTS) == 0)
                return true;
    return false;
}

typedef struct {
    const Forest *forest;
    Table kept;  /* the exec paths of the links that stay */
    bool failed; /* to remove something, so all of it must go */
} Pruner;

static bool is_right_link(const Forest *forest, int dir, const char *name, const Input *entry)
{
    if (entry->origin_case == INPUT__ORIGIN_CONTENT)
        return false;
    const char *source = input_source(entry), *target = file_read_link(forest->arena, dir, name);
    const char *wanted = source ? path_join(forest->arena, forest->plan.action->exec_root, source)
                                : entry->symlink_target;
    return target && string_equal(target, wanted);
}

static bool leads_to_work_folder(const Plan *plan, const char *exec_path)
{
    FOR_EACH (const char *folder, plan->work_folders)
        if (path_beneath(folder, exec_path))
            return true;
    return false;
}

static bool prune_folder(Pruner *pruner, int parent, const char *name, const char *path);

/* `path` is from the sandbox's folder. */
static bool keep_entry(Pruner *pruner, int dir, const char *name, const char *path)
{
    const Forest *forest = pruner->forest;
    const char *exec_path = path_beneath(path, forest->place);
    if (!exec_path || !*exec_path)
        return exec_path && prune_folder(pruner, dir, name, path);
    const Input *entry = inputs_at_or_beneath(&forest->plan.entries, exec_path);
    if (entry && !entry->directory && string_equal(entry->path, exec_path))
        return is_right_link(forest, dir, name, entry) &&
               table_add(forest->arena, &pruner->kept, exec_path);
    return (entry || leads_to_work_folder(&forest->plan, exec_path)) &&
           prune_folder(pruner, dir, name, path);
}

/* False, with nothing in it counted as kept, if the folder cannot stay. */
static bool prune_folder(Pruner *pruner, int parent, const char *name, const char *path)
{
    Arena *arena = pruner->forest->arena;
    SCOPED_FD int dir = folder_open_beneath(parent, name, O_PATH | O_DIRECTORY, 0);
    struct stat status;
    Strings children;
    if (dir < 0 || fstat(dir, &status) < 0 || (status.st_mode & ACCESSPERMS) != 0755 ||
        folder_list(arena, dir, "", &children, &(Error){0}) < 0)
        return false;
    FOR_EACH (const char *child, children)
        if (!keep_entry(pruner, dir, child, path_join(arena, path, child)))
            pruner->failed |= folder_remove(arena, dir, child, &(Error){0}) < 0;
    return true;
}

int spare_take(Forest *forest, Error *error)
{
    int sandbox = forest->sandbox->fd;
    if (!claim(forest->arena, forest->plan.action, sandbox))
        return 0;
    Pruner pruner = {.forest = forest};
    if (!prune_folder(&pruner, sandbox, BAZEL_EXEC_ROOTS, BAZEL_EXEC_ROOTS) || pruner.failed)
        return folder_remove(forest->arena, sandbox, BAZEL_EXEC_ROOTS, error);

    forest->presentation->reused_entries = pruner.kept.count;
    forest->own = (Inputs){0};
    FOR_EACH (Input *entry, forest->plan.entries)
        if (!table_find(&pruner.kept, entry->path))
            LIST_ADD(forest->arena, &forest->own, entry);
    return 0;
}

static bool changed_only_outputs(const Forest *forest, const Trace *trace)
{
    Table outputs = {0};
    FOR_EACH_OF (const Output *output, forest->plan.action, outputs)
        table_add(forest->arena, &outputs, output->path);
    FOR_EACH_OF (const Access *access, trace, accesses) {
        if (access->error || access->operation < ACCESS__OPERATION__WRITE)
            continue;
        const char *path = path_beneath(access_path(access), forest->presentation->exec_root);
        if (path && !table_find_upwards(&outputs, path, strlen(path)))
            return false;
    }
    return trace->n_gaps == 0;
}

void forest_put_by(const Forest *forest, const Trace *trace)
{
    if (!forest->recycles || !changed_only_outputs(forest, trace))
        return;
    Arena *arena = forest->arena;
    SCOPED_FD int store = open_store(arena, forest->plan.action);
    const char *name = arena_printf(arena, "%s%s", name_start(arena, forest->plan.action),
                                    path_name(forest->sandbox->path));
    renameat(forest->sandbox->fd, BAZEL_EXEC_ROOTS, store, name); /* or it goes with the sandbox */
}
