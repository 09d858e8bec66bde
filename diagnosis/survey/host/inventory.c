#include "diagnosis/survey/host/inventory.h"

#include <fcntl.h>
#include <inttypes.h>

#include "base/folder.h"
#include "diagnosis/access.h"
#include "diagnosis/knowledge/names.h"
#include "diagnosis/programs.h"
#include "diagnosis/survey/host/packages.h"
#include "proto/codec/message.h"

struct HostIndex {
    Table owners;
    const char *manager;
};

bool inventory_counts(const Layout *layout, const Table *touched, const Access *access)
{
    if (!access_read(access) || *access_path(access) != '/')
        return false;
    Zone zone = layout_zone(layout, access_path(access));
    /* Of the host's files, the survey keeps only inputs. */
    return (zone == ZONE_HOST || zone == ZONE_TOOLCHAIN) &&
           !table_find(touched, access_path(access)) && !layout_route(layout, access);
}

void inventory_note(Arena *arena, HostFiles *files, const Record *record)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    const Trace *trace = record->trace;
    Layout layout = layout_of(&scratch, record);
    Table touched = {0};
    FOR_EACH_OF (const Touched *each, record->survey, touched)
        table_add(&scratch, &touched, each->path);

    Programs *programs = programs_new(&scratch, record, NULL);
    const char **running = ARENA_ARRAY(&scratch, const char *, trace->n_processes);
    FOR_EACH_OF (const Access *access, trace, accesses) {
        const char *path = access_path(access);
        /* A watchdog would make the fingerprint differ from run to run. */
        if (!inventory_counts(&layout, &touched, access) || layout_is_new(&layout, path) ||
            programs_is_watchdog(programs, access->process))
            continue;
        TableEntry *entry = table_insert(arena, &files->programs, path, NULL);
        if (access->operation == ACCESS__OPERATION__EXEC && !path_is_shared_library(path))
            running[access->process] = entry->key;
        entry->value = entry->value ?: (void *)running[access->process];
    }
}

/* The names under which a package may list a file: /bin is /usr/bin, and bytecode is not listed. */
static Strings spellings_of(Arena *arena, const char *path)
{
    Strings spellings = {0};
    const char *forms[] = {path, path_of_python_source(arena, path)};
    for (size_t i = 0; i < COUNT_OF(forms) && forms[i]; i++) {
        strings_add(arena, &spellings, forms[i]);
        strings_add(arena, &spellings,
                    string_after(forms[i], "/usr/") ? forms[i] + strlen("/usr")
                                                    : arena_printf(arena, "/usr%s", forms[i]));
    }
    return spellings;
}

/* The folder under which an unowned file is grouped: "/etc", "/opt/sdk", "/usr/local/lib". */
static const char *prefix_of(Arena *arena, const char *path)
{
    int depth = 2;
    if (path_beneath(path, "/etc"))
        depth = 1;
    else if (path_beneath(path, "/usr/local"))
        depth = 3;
    const char *end = path, *last = strrchr(path, '/');
    while (depth-- > 0 && end < last)
        end = strchr(end + 1, '/');
    return end == path ? "/" : arena_bytes(arena, path, end - path);
}

/* `owners` is as packages_find_owners leaves it. NULL if no package lists the file. */
static const HostPackage *owner_of(Arena *arena, const Table *owners, const char *path)
{
    const HostPackage *owner = NULL;
    FOR_EACH (const char *spelling, spellings_of(arena, path))
        owner = owner ?: table_get(owners, spelling);
    return owner;
}

/*
 * A build remembers owners by whole folders, since the next action is likely to read another file
 * there, and reading the database costs the same for one file as for thousands. An entry has the
 * manager's name, and then the name, the package and the version of each file that has an owner.
 */
static const MemoType folder_owners = {"owners in a folder", 0};

static void remember_folder(Arena *arena, const Memo *memo, const char *manager,
                            const Table *owners, const char *folder, const Strings *names)
{
    MemoEntry entry = {0};
    strings_add(arena, &entry.strings, manager);
    FOR_EACH (const char *name, *names) {
        const HostPackage *owner = owner_of(arena, owners, path_join(arena, folder, name));
        if (owner && *owner->version)
            strings_add_all(arena, &entry.strings, STRINGS(name, owner->name, owner->version));
    }
    memo_keep(arena, memo, &folder_owners, folder, &entry);
}

/* As packages_find_owners, but NULL unless every file's folder is known. */
static const char *recall_owners(Arena *arena, const HostFiles *files, Table *owners)
{
    const char *manager = "none";
    Table folders = {0};
    FOR_EACH_ENTRY (file, &files->programs) {
        const char *folder = path_parent(arena, file->key);
        MemoEntry *entry = table_obtain(arena, &folders, folder, sizeof(MemoEntry));
        if (!entry->strings.count &&
            !memo_recall(arena, files->memo, &folder_owners, folder, entry))
            return NULL;
        const char **strings = entry->strings.items;
        manager = strings[0];
        for (size_t i = 1; i + 2 < entry->strings.count; i += 3)
            if (string_equal(strings[i], path_name(file->key)))
                table_put(arena, owners, file->key,
                          package_new(arena, strings[i + 1], strings[i + 2]));
    }
    return manager;
}

/* Asks about all that a folder holds, and returns the names. NULL if they cannot be known. */
static Strings *ask_about_folder(Arena *arena, Table *owners, const char *folder)
{
    Strings *names = ARENA_NEW(arena, Strings);
    Error error;
    if (folder_list(arena, AT_FDCWD, folder, names, &error) < 0 && error.code != ENOENT)
        return NULL;
    FOR_EACH (const char *name, *names)
        table_add_all(arena, owners, spellings_of(arena, path_join(arena, folder, name)));
    return names;
}

static const char *find_owners(Arena *arena, const HostFiles *files, Table *owners)
{
    Table folders = {0};
    FOR_EACH_ENTRY (file, &files->programs) {
        table_add_all(arena, owners, spellings_of(arena, file->key));
        bool added;
        TableEntry *folder = table_insert(arena, &folders, path_parent(arena, file->key), &added);
        if (added && files->memo)
            folder->value = ask_about_folder(arena, owners, folder->key);
        if (folder->value) /* the file may be gone by now */
            strings_add(arena, folder->value, path_name(file->key));
    }
    const char *manager = packages_find_owners(arena, owners);
    if (string_equal(manager, "none")) /* rpm may only have failed this once */
        return manager;
    FOR_EACH_ENTRY (folder, &folders)
        if (folder->value)
            remember_folder(arena, files->memo, manager, owners, folder->key, folder->value);
    return manager;
}

static int compare_packages(const void *left, const void *right)
{
    const HostPackage *a = *(HostPackage *const *)left, *b = *(HostPackage *const *)right;
    return strcmp(a->name, b->name) ?: strcmp(a->version, b->version);
}

static void fold_libraries(Arena *arena, HostPackage *package, const HostFiles *files,
                           const Table *owners)
{
    const char *program = NULL;
    FOR_EACH_OF (const char *file, package, files) {
        if (!path_is_shared_library(file))
            return;
        program = program ?: table_get(&files->programs, file);
    }
    if (!program || !*package->version)
        return;
    const HostPackage *loader = owner_of(arena, owners, program);
    package->loaded_by = loader ? loader->name : prefix_of(arena, program);
}

/* FNV-1a, as in the fingerprints that audits have stored. */
static const char *fingerprint_of(Arena *arena, const HostInventory *inventory)
{
    uint64_t hash = 0xcbf29ce484222325;
    FOR_EACH_OF (const HostPackage *package, inventory, packages)
        for (const char *at = arena_printf(arena, "%s %s\n", package->name, package->version); *at;
             at++)
            hash = (hash ^ (unsigned char)*at) * 0x100000001b3;
    return arena_printf(arena, "%016" PRIx64, hash);
}

HostInventory *inventory_take(Arena *arena, const HostFiles *files)
{
    HostInventory *inventory = message_new(arena, &host_inventory__descriptor);
    Table owners = files->elsewhere ? files->elsewhere->owners : (Table){0}, packages = {0};
    if (files->elsewhere)
        inventory->manager = files->elsewhere->manager;
    else
        inventory->manager =
            recall_owners(arena, files, &owners) ?: find_owners(arena, files, &owners);

    FOR_EACH (const char *path, table_sorted_keys(arena, &files->programs)) {
        const HostPackage *owner = owner_of(arena, &owners, path);
        const char *name = owner ? owner->name : prefix_of(arena, path),
                   *version = owner ? owner->version : "";
        TableEntry *entry =
            table_insert(arena, &packages, arena_printf(arena, "%s %s", name, version), NULL);
        HostPackage *package = entry->value = entry->value ?: package_new(arena, name, version);
        if (!package->n_files)
            FIELD_ADD(arena, inventory, packages, package);
        FIELD_ADD(arena, package, files, path);
    }
    FOR_EACH_OF (HostPackage *package, inventory, packages)
        fold_libraries(arena, package, files, &owners);
    sort_pointers(inventory->packages, inventory->n_packages, compare_packages);
    inventory->fingerprint = fingerprint_of(arena, inventory);
    return inventory;
}

const HostIndex *inventory_index(Arena *arena, const HostInventory *inventory)
{
    return inventory_index_add(arena, NULL, inventory);
}

HostIndex *inventory_index_add(Arena *arena, HostIndex *index, const HostInventory *inventory)
{
    index = index ?: ARENA_NEW(arena, HostIndex);
    if (!index->manager || !inventory_has_manager(index))
        index->manager = arena_string(arena, inventory->manager);
    FOR_EACH_OF (const HostPackage *package, inventory, packages) {
        HostPackage *copy = NULL;
        FOR_EACH_OF (const char *file, package, files) {
            TableEntry *entry = table_insert(arena, &index->owners, file, NULL);
            if (!entry->value && !copy)
                copy = package_new(arena, arena_string(arena, package->name),
                                   arena_string(arena, package->version));
            entry->value = entry->value ?: copy;
        }
    }
    return index;
}

const HostPackage *inventory_owner(const HostIndex *index, const char *file)
{
    return table_get(&index->owners, file);
}

bool inventory_has_manager(const HostIndex *index)
{
    return !string_equal(index->manager, "none");
}
