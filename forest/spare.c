#include "forest/spare.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/table.h"
#include "bazel/names/exec_root.h"
#include "forest/order.h"
#include "proto/access.h"
#include "proto/action.h"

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

/* Another action may take a spare first, and then the rename fails. */
static bool claim_any(int store, const Strings *names, const char *start, int sandbox)
{
    FOR_EACH (const char *name, *names)
        if (string_after(name, start) && renameat(store, name, sandbox, BAZEL_EXEC_ROOTS) == 0)
            return true;
    return false;
}

/* Takes a spare of the same target (likely the most alike), or else of the mnemonic. */
static bool claim(Arena *arena, const Action *action, int sandbox)
{
    SCOPED_FD int store = open_store(arena, action);
    Strings names = folder_names(arena, store, "");
    return claim_any(store, &names, name_start(arena, action), sandbox) ||
           claim_any(store, &names, digest(arena, action->mnemonic), sandbox);
}

typedef struct {
    Arena *arena;
    const Plan *plan;
    const char *place;
    Table kept;  /* the exec paths of the links that stay */
    bool failed; /* to remove something, so all of it must go */
} Pruner;

static bool is_right_link(const Pruner *pruner, int dir, const char *name, const Input *entry)
{
    const char *source = input_source(entry);
    if (!source && entry->origin_case != INPUT__ORIGIN_SYMLINK_TARGET)
        return false;
    Arena *arena = pruner->arena;
    const char *target = file_read_link(arena, dir, name);
    const char *wanted =
        source ? path_join(arena, pruner->plan->action->exec_root, source) : entry->symlink_target;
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
    const char *exec_path = path_beneath(path, pruner->place);
    if (!exec_path || !*exec_path)
        return exec_path && prune_folder(pruner, dir, name, path);
    const Input *entry = inputs_at_or_beneath(&pruner->plan->entries, exec_path);
    if (entry && !entry->directory && string_equal(entry->path, exec_path))
        return is_right_link(pruner, dir, name, entry) &&
               table_add(pruner->arena, &pruner->kept, exec_path);
    return (entry || leads_to_work_folder(pruner->plan, exec_path)) &&
           prune_folder(pruner, dir, name, path);
}

/* False, with nothing in it counted as kept, if the folder cannot stay. */
static bool prune_folder(Pruner *pruner, int parent, const char *name, const char *path)
{
    Arena *arena = pruner->arena;
    SCOPED_FD int dir = folder_open_beneath(parent, name, O_PATH | O_DIRECTORY, 0);
    struct stat status;
    Strings names;
    if (dir < 0 || fstat(dir, &status) < 0 || (status.st_mode & ACCESSPERMS) != 0755 ||
        folder_list(arena, dir, "", &names, &(Error){0}) < 0)
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (!keep_entry(pruner, dir, names.items[i], path_join(arena, path, names.items[i])))
            pruner->failed |= folder_remove(arena, dir, names.items[i], &(Error){0}) < 0;
    return true;
}

int spare_take(Arena *arena, const Plan *plan, const SandboxFolder *sandbox, const char *place,
               Inputs *missing, Error *error)
{
    *missing = plan->entries;
    if (!claim(arena, plan->action, sandbox->fd))
        return 0;
    Pruner pruner = {.arena = arena, .plan = plan, .place = place};
    if (!prune_folder(&pruner, sandbox->fd, BAZEL_EXEC_ROOTS, BAZEL_EXEC_ROOTS) || pruner.failed)
        return folder_remove(arena, sandbox->fd, BAZEL_EXEC_ROOTS, error);

    *missing = (Inputs){0};
    FOR_EACH (Input *entry, plan->entries)
        if (!table_find(&pruner.kept, entry->path))
            inputs_add(arena, missing, entry);
    return 0;
}

static bool changed_only_outputs(Arena *arena, const Action *action, const char *exec_root,
                                 const Trace *trace)
{
    Table outputs = {0};
    FOR_EACH_OF (const Output *output, action, outputs)
        table_add(arena, &outputs, output->path);
    FOR_EACH_OF (const Access *access, trace, accesses) {
        if (access->error || access->operation < ACCESS__OPERATION__WRITE)
            continue;
        const char *path = path_beneath(access_path(access), exec_root);
        if (path && !table_find_upwards(&outputs, path, strlen(path)))
            return false;
    }
    return trace->n_gaps == 0;
}

void spare_put(Arena *arena, const Action *action, const SandboxFolder *sandbox,
               const char *exec_root, const Trace *trace)
{
    if (!changed_only_outputs(arena, action, exec_root, trace))
        return;
    SCOPED_FD int store = open_store(arena, action);
    const char *name =
        arena_printf(arena, "%s%s", name_start(arena, action), path_name(sandbox->path));
    renameat(sandbox->fd, BAZEL_EXEC_ROOTS, store, name); /* or else it goes with the sandbox */
}
