/* What the host has where a call failed. Its errno cannot tell "absent" from "hidden". */
#include <fcntl.h>
#include <sys/stat.h>

#include "diagnosis/survey/surveyor.h"
#include "spawn/policy/settings.h"

static bool exists(const char *path)
{
    return lstat(path, &(struct stat){0}) == 0;
}

static bool host_allows_writing(const char *path)
{
    return faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0;
}

/* The misses of an action that succeeded explain nothing, so they cost no system call here. */
static bool may_be_sandboxs_doing(const Surveyor *surveyor, const Access *access)
{
    bool refused_change = access_is_change(access) && access->error != ENOENT;
    bool misses_matter = surveyor->failed || !record_declares_inputs(surveyor->record);
    if (!access->error || !(refused_change || misses_matter))
        return false;
    if (*access->requested != '/' || access->error == EEXIST ||
        layout_target(&surveyor->layout, access))
        return false;
    const SandboxMount *mount = mount_table_find(&surveyor->layout.mounts, access_path(access));
    if (mount->kind == SANDBOX_MOUNT__KIND__KERNEL)
        return false;
    return refused_change || access->error == EROFS || mount_leaves_out(mount) ||
           mount->kind == SANDBOX_MOUNT__KIND__HIDDEN;
}

static const Setting *responsible(const Surveyor *surveyor, const Settings *settings,
                                  const char *path)
{
    const Confinement *confinement = surveyor->record->confinement;
    const SandboxMount *mount = mount_table_find(&surveyor->layout.mounts, path);
    const Setting *entry = settings_deciding(settings, path);
    const Setting *host = settings_get(settings, "host");
    bool tmp = mount->made_empty && string_equal(mount->target, "/tmp");
    if (tmp && confinement->private_tmp)
        return settings_get(settings, "private_tmp");
    if (tmp)
        return settings_get(settings, "binds /tmp") ?: entry ?: host;
    if (mount->kind == SANDBOX_MOUNT__KIND__ABSENT && confinement->hide_workspace &&
        layout_zone(&surveyor->layout, path) == ZONE_TREE)
        return settings_get(settings, "hide_workspace") ?: host;
    return entry ?: host;
}

static HostPath *look_at(Surveyor *surveyor, const Settings *settings, const char *path)
{
    Arena *arena = surveyor->arena;
    HostPath *found = message_new(arena, &host_path__descriptor);
    found->path = path;
    found->exists = exists(path);
    found->writable = found->exists && host_allows_writing(path);
    found->folder = path_parent(arena, path);
    while (strlen(found->folder) > 1 && !exists(found->folder))
        found->folder = path_parent(arena, found->folder);
    found->folder_writable = host_allows_writing(found->folder);
    found->setting = (Setting *)responsible(surveyor, settings, path);
    return found;
}

void survey_host_paths(Surveyor *surveyor)
{
    Arena *arena = surveyor->arena;
    Settings settings = {0};
    Table seen = {0};
    surveyor->survey->caller_is_root = geteuid() == 0;
    FOR_EACH_OF (const Access *access, surveyor->record->trace, accesses) {
        const char *path = access_path(access);
        if (!may_be_sandboxs_doing(surveyor, access) || table_find(&seen, path))
            continue;
        if (access->error == ENOENT && !access_is_change(access) && !exists(path))
            continue;
        if (!settings.arena)
            settings = settings_of(arena, surveyor->record->confinement);
        table_add(arena, &seen, path);
        SURVEY_ADD(surveyor, host_paths, look_at(surveyor, &settings, path));
    }
}
