/*
 * Every Bazel command points the link `bazel-external` in the --vendor_dir at its own output base,
 * and no option prevents it. So an audit gives Bazel a mirror of that folder, made anew each time.
 */
#include <fcntl.h>

#include "audit/build/plan.h"
#include "base/copy.h"
#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/walk.h"

#define EXTERNAL_LINK "bazel-external"

/* The links of one vendored repository that lead out of it by a relative path. */
typedef struct {
    Arena *arena;
    bool reaches_external; /* one goes through the folder's link `bazel-external` */
    Strings others;        /* their paths within the repository */
} OutwardLinks;

static int note_link(void *context, const WalkEntry *entry, Error *error)
{
    OutwardLinks *links = context;
    Arena *arena = links->arena;
    if (entry->type != DT_LNK)
        return 0;
    const char *target = file_read_link(arena, entry->dir, entry->name);
    if (!target)
        return error_errno(error, "read the link %s", entry->path);
    target = path_normalize(arena, path_join(arena, path_parent(arena, entry->path), target));
    if (path_beneath(target, "../" EXTERNAL_LINK))
        links->reaches_external = true;
    else if (path_beneath(target, ".."))
        strings_add(arena, &links->others, entry->path);
    return 0;
}

static int copy_repository(Arena *arena, const char *original, const char *mirror,
                           const Strings *outward_links, Error *error)
{
    SCOPED_FD int parent = open(path_parent(arena, mirror), O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (parent < 0)
        return error_errno(error, "open the folder of %s", mirror);
    if (folder_copy(arena, AT_FDCWD, original, parent, path_name(mirror), error) < 0)
        return -1;
    /* From the copy these would lead nowhere, so each goes by way of its original. */
    FOR_EACH (const char *name, *outward_links) {
        const char *path = path_join(arena, mirror, name);
        if (folder_remove_path(arena, path, error) < 0 ||
            file_make_link(path_join(arena, original, name), path, error) < 0)
            return -1;
    }
    return 0;
}

/*
 * A link will do, unless the entry has links to "../bazel-external". The kernel takes ".." from
 * where a folder really is, so those would reach the user's output base, which may not even exist.
 */
static int mirror_entry(const Arena *model, const char *original, const char *mirror, Error *error)
{
    SCOPED_ARENA Arena arena = arena_like(model);
    OutwardLinks links = {.arena = &arena};
    if (file_is_folder(original) && walk_leaves(&arena, original, note_link, &links, error) < 0)
        return -1;
    if (!links.reaches_external)
        return file_make_link(original, mirror, error);
    return copy_repository(&arena, path_resolve(&arena, original), mirror, &links.others, error);
}

static int fill_mirror(Arena *arena, const char *folder, const char *mirror, Error *error)
{
    Strings names = {0};
    if (folder_remove_path(arena, mirror, error) < 0 || folder_make(arena, mirror, 0777, error) < 0)
        return -1;
    if (folder_list(arena, AT_FDCWD, folder, &names, error) < 0)
        return error->code == ENOENT ? 0 : -1; /* nothing has been vendored yet */
    FOR_EACH (const char *name, names) {
        const char *original = path_join(arena, folder, name);
        if (!string_equal(name, EXTERNAL_LINK) &&
            mirror_entry(arena, original, path_join(arena, mirror, name), error) < 0)
            return -1;
    }
    return 0;
}

int audit_plan_mirror_vendor(AuditPlan *plan, const char *vendor, Error *error)
{
    const char *mirror = path_join(plan->arena, plan->audit->output_base, "spinney-audit.vendor");
    if (fill_mirror(plan->arena, vendor, mirror, error) < 0)
        return error_wrap(error, "mirror the --vendor_dir %s", vendor);
    audit_plan_pin(plan, &plan->every_verb, "--vendor_dir", mirror);
    return 0;
}
