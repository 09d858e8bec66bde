#include "spawn/policy/mount_table.h"

#include <stdlib.h>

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
    qsort(record->mounts, record->n_mounts, sizeof(SandboxMount *), compare_targets);
}

Confinement__Host mount_table_host(const Confinement *confinement)
{
    if (FIELD_HAS(confinement, writable, "/"))
        return CONFINEMENT__HOST__WRITABLE;
    if (FIELD_HAS(confinement, readable, "/"))
        return CONFINEMENT__HOST__READ_ONLY;
    return confinement->host;
}

/* Follows a path's links, or leaves it as it is. */
typedef const char *PathResolver(Arena *arena, const char *path);

static const char *as_spelt(Arena *arena, const char *path)
{
    (void)arena;
    return path;
}

static void add_shown(MountTable *table, SandboxMount__Kind kind, const char *const *paths,
                      size_t count, PathResolver *resolve)
{
    for (size_t i = 0; i < count; i++) {
        const char *path = resolve(table->arena, paths[i]);
        if (!string_equal(path, "/"))
            mount_table_add(table, kind, path, path);
    }
}

static void add_scratch(MountTable *table, const char *path)
{
    mount_table_add(table, SANDBOX_MOUNT__KIND__WRITABLE, "", path)->made_empty = true;
}

/* In rising order of precedence, as mount_plan_make has it. */
static MountTable imply(Arena *arena, const Confinement *confinement, PathResolver *resolve)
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

    add_shown(&table, SANDBOX_MOUNT__KIND__READ_ONLY, confinement->toolchain_roots,
              confinement->n_toolchain_roots, resolve);
    add_shown(&table, SANDBOX_MOUNT__KIND__READ_ONLY, confinement->readable,
              confinement->n_readable, resolve);
    FOR_EACH_OF (const Bind *bind, confinement, binds)
        mount_table_add(
            &table, bind->writable ? SANDBOX_MOUNT__KIND__WRITABLE : SANDBOX_MOUNT__KIND__READ_ONLY,
            bind->source, resolve(arena, bind->target));
    add_shown(&table, SANDBOX_MOUNT__KIND__WRITABLE, confinement->writable, confinement->n_writable,
              resolve);
    FOR_EACH_OF (const char *folder, confinement, tmpfs)
        add_scratch(&table, resolve(arena, folder));
    for (size_t i = 0; i < confinement->n_hidden; i++)
        mount_table_add(&table, SANDBOX_MOUNT__KIND__HIDDEN, "",
                        resolve(arena, confinement->hidden[i]));
    return table;
}

MountTable mount_table_expected(Arena *arena, const Confinement *confinement)
{
    return imply(arena, confinement, path_resolve);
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
        MountTable table = imply(arena, record->confinement, as_spelt);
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
