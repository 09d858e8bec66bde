#include "spawn/mount_record.h"

#include "base/path.h"
#include "bazel/names/exec_root.h"
#include "proto/presentation.h"
#include "spawn/policy/mount_table.h"

static bool is_forest(const Record *record, const MountNeeds *needs, const char *source)
{
    return needs->exec_root && string_equal(source, needs->exec_root) &&
           !presentation_traits(record->presentation)->shares_exec_root;
}

/* Bazel makes a private /tmp as we do: beside the execroot, in the sandbox's folder. */
static bool is_made_empty(Arena *arena, const Record *record, const MountNeeds *needs,
                          const char *source)
{
    if (needs->private_tmp && string_equal(source, needs->private_tmp))
        return true;
    if (!presentation_traits(record->presentation)->adopted)
        return false;
    const char *sandbox = exec_root_base(arena, needs->exec_root);
    return sandbox && string_equal(path_parent(arena, source), sandbox) &&
           !path_beneath(needs->exec_root, source);
}

static void add_writable(MountTable *table, const Record *record, const MountNeeds *needs,
                         const char *source, const char *target)
{
    SandboxMount *mount = mount_table_add(table, SANDBOX_MOUNT__KIND__WRITABLE, source, target);
    if (is_forest(record, needs, source))
        mount->kind = SANDBOX_MOUNT__KIND__FOREST;
    else
        mount->made_empty = is_made_empty(table->arena, record, needs, source);
}

static void add_planned(MountTable *table, const Record *record, const MountNeeds *needs,
                        const PlannedMount *mount)
{
    switch (mount->kind) {
    case MOUNT_READ_ONLY:
        mount_table_add(table, SANDBOX_MOUNT__KIND__READ_ONLY, mount->source, mount->target);
        break;
    case MOUNT_WRITABLE:
        add_writable(table, record, needs, mount->source, mount->target);
        break;
    case MOUNT_TMPFS:
        mount_table_add(table, SANDBOX_MOUNT__KIND__WRITABLE, "", mount->target)->made_empty = true;
        break;
    case MOUNT_HIDDEN:
        mount_table_add(table, SANDBOX_MOUNT__KIND__HIDDEN, "", mount->target);
        break;
    case MOUNT_EMPTY:
        mount_table_add(table, SANDBOX_MOUNT__KIND__ABSENT, "", mount->target);
        break;
    case MOUNT_PROC:
    case MOUNT_SYS:
        mount_table_add(table, SANDBOX_MOUNT__KIND__KERNEL, mount->source ?: "", mount->target);
        break;
    default:
        break;
    }
}

void mount_record_plan(Arena *arena, const MountPlan *plan, const MountNeeds *needs, Record *record)
{
    MountTable table = mount_table_new(arena, plan->host);
    FOR_EACH_IN (const PlannedMount *mount, plan->mounts, plan->count)
        if (!path_is_beneath_any(mount->target, plan->absent.items, plan->absent.count))
            add_planned(&table, record, needs, mount);
    for (size_t i = 0; i < plan->absent.count; i++)
        mount_table_add(&table, SANDBOX_MOUNT__KIND__ABSENT, "", plan->absent.items[i]);
    mount_table_store(&table, record);
}

void mount_record_landlock(Arena *arena, const Strings *writable, const MountNeeds *needs,
                           Record *record)
{
    const Confinement *confinement = record->confinement;
    bool enforced = confinement->backend == CONFINEMENT__BACKEND__LANDLOCK;
    MountTable table =
        mount_table_new(arena, enforced ? confinement->host : CONFINEMENT__HOST__WRITABLE);
    for (size_t i = 0; i < writable->count; i++)
        add_writable(&table, record, needs, writable->items[i], writable->items[i]);
    mount_table_store(&table, record);
}
