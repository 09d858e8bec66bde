#include "spawn/policy/mount_table.h"

#include "base/path.h"
#include "proto/codec/message.h"
#include "proto/presentation.h"

MountTable mount_table_new(Arena *arena, Confinement__Host host)
{
    MountTable table = {.arena = arena};
    if (host == CONFINEMENT__HOST__ABSENT)
        mount_table_add(&table, SANDBOX_MOUNT__KIND__ABSENT, "", "/");
    else if (host == CONFINEMENT__HOST__WRITABLE)
        mount_table_add(&table, SANDBOX_MOUNT__KIND__WRITABLE, "/", "/");
    else
        mount_table_add(&table, SANDBOX_MOUNT__KIND__READ_ONLY, "/", "/");
    return table;
}

SandboxMount *mount_table_add(MountTable *table, SandboxMount__Kind kind, const char *source,
                              const char *target)
{
    SandboxMount *mount = message_new(table->arena, &sandbox_mount__descriptor);
    mount->kind = kind;
    mount->source = source;
    mount->target = target;
    table_put(table->arena, &table->mounts, target, mount);
    return mount;
}

static int compare_targets(const void *left, const void *right)
{
    return path_compare((*(SandboxMount *const *)left)->target,
                        (*(SandboxMount *const *)right)->target);
}

void mount_table_store(const MountTable *table, Record *record)
{
    record->n_mounts = table->mounts.count;
    record->mounts = ARENA_ARRAY(table->arena, SandboxMount *, record->n_mounts);
    for (size_t i = 0; i < record->n_mounts; i++)
        record->mounts[i] = table->mounts.entries[i].value;
    sort_pointers(record->mounts, record->n_mounts, compare_targets);
}

Confinement__Host mount_table_host(const Confinement *confinement)
{
    if (FIELD_HAS(confinement, writable, "/"))
        return CONFINEMENT__HOST__WRITABLE;
    if (FIELD_HAS(confinement, readable, "/"))
        return CONFINEMENT__HOST__READ_ONLY;
    return confinement->host;
}

static void add_scratch(MountTable *table, const char *path)
{
    mount_table_add(table, SANDBOX_MOUNT__KIND__WRITABLE, "", path)->made_empty = true;
}

static const char *target_of(Arena *arena, const char *path, bool follows_links)
{
    return follows_links ? path_resolve(arena, path) : path;
}

static void add_shown(MountTable *table, SandboxMount__Kind kind, Strings paths, bool follows_links)
{
    FOR_EACH (const char *path, paths) {
        path = target_of(table->arena, path, follows_links);
        if (!string_equal(path, "/"))
            mount_table_add(table, kind, path, path);
    }
}

/* In rising order of precedence, as mount_plan_make has it. */
static MountTable imply(Arena *arena, const Confinement *confinement, bool follows_links)
{
    bool has_mounts = confinement->backend == CONFINEMENT__BACKEND__NAMESPACES;
    bool enforced = confinement->backend != CONFINEMENT__BACKEND__UNENFORCED;
    Confinement__Host host = enforced ? mount_table_host(confinement) : CONFINEMENT__HOST__WRITABLE;
    MountTable table = mount_table_new(arena, host);
    if (has_mounts)
        mount_table_add(&table, SANDBOX_MOUNT__KIND__KERNEL, "", "/proc");
    if (has_mounts && (confinement->private_tmp || host == CONFINEMENT__HOST__ABSENT))
        add_scratch(&table, "/tmp");
    if (host == CONFINEMENT__HOST__ABSENT)
        add_scratch(&table, "/dev/shm");

    add_shown(&table, SANDBOX_MOUNT__KIND__READ_ONLY, STRINGS_OF(confinement, toolchain_roots),
              follows_links);
    add_shown(&table, SANDBOX_MOUNT__KIND__READ_ONLY, STRINGS_OF(confinement, readable),
              follows_links);
    FOR_EACH_OF (const Bind *bind, confinement, binds)
        mount_table_add(
            &table, bind->writable ? SANDBOX_MOUNT__KIND__WRITABLE : SANDBOX_MOUNT__KIND__READ_ONLY,
            bind->source, target_of(arena, bind->target, follows_links));
    add_shown(&table, SANDBOX_MOUNT__KIND__WRITABLE, STRINGS_OF(confinement, writable),
              follows_links);
    FOR_EACH_OF (const char *folder, confinement, tmpfs)
        add_scratch(&table, target_of(arena, folder, follows_links));
    FOR_EACH_OF (const char *path, confinement, hidden)
        mount_table_add(&table, SANDBOX_MOUNT__KIND__HIDDEN, "",
                        target_of(arena, path, follows_links));
    return table;
}

MountTable mount_table_expected(Arena *arena, const Confinement *confinement)
{
    return imply(arena, confinement, true);
}

static void imply_sandbox(MountTable *table, const Record *record)
{
    const Presentation *presentation = record->presentation;
    FOR_EACH_ENTRY (entry, &table->mounts) {
        SandboxMount *mount = entry->value;
        if (mount->kind == SANDBOX_MOUNT__KIND__WRITABLE &&
            path_beneath(mount->source, presentation->sandbox))
            mount->made_empty = true; /* as Bazel makes its private /tmp */
    }
    if (record->confinement->private_tmp && *presentation->sandbox &&
        record->confinement->backend != CONFINEMENT__BACKEND__NAMESPACES)
        add_scratch(table, path_join(table->arena, presentation->sandbox, "tmp"));
    if (*presentation->exec_root && presentation_traits(presentation)->declares_inputs)
        mount_table_add(table, SANDBOX_MOUNT__KIND__FOREST, presentation->exec_root,
                        presentation->exec_root);
}

MountTable mount_table_of(Arena *arena, const Record *record)
{
    if (!record->n_mounts) {
        MountTable table = imply(arena, record->confinement, false);
        imply_sandbox(&table, record);
        return table;
    }
    MountTable table = mount_table_new(arena, record->confinement->host);
    FOR_EACH_OF (const SandboxMount *mount, record, mounts)
        table_put(arena, &table.mounts, mount->target, mount);
    return table;
}

const SandboxMount *mount_table_find(const MountTable *table, const char *path)
{
    const TableEntry *nearest = table_find_upwards(&table->mounts, path, strlen(path));
    return nearest ? nearest->value : table_get(&table->mounts, "/");
}

bool mount_table_may_write(const MountTable *table, const char *path)
{
    SandboxMount__Kind kind = mount_table_find(table, path)->kind;
    return kind == SANDBOX_MOUNT__KIND__WRITABLE || kind == SANDBOX_MOUNT__KIND__FOREST;
}

bool mount_table_is_scratch(const MountTable *table, const char *path)
{
    return mount_table_find(table, path)->made_empty;
}

const char *mount_table_host_path(const MountTable *table, const char *path)
{
    const SandboxMount *mount = mount_table_find(table, path);
    const char *rest = path_beneath(path, mount->target);
    return *mount->source && rest ? path_join(table->arena, mount->source, rest) : NULL;
}
