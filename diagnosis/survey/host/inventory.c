#include "diagnosis/survey/host/inventory.h"

#include <fcntl.h>
#include <inttypes.h>

#include "base/caller.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/string_list.h"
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

/* For each process, whether it is one that would make the fingerprint differ from run to run. */
static bool *find_watchdogs(Arena *arena, const Record *record)
{
    const Trace *trace = record->trace;
    Programs *programs = programs_new(arena, record, NULL);
    bool *watchdogs = ARENA_ARRAY(arena, bool, trace->n_processes);
    for (size_t i = 1; i < trace->n_processes; i++)
        watchdogs[i] = programs_is_watchdog(programs, i);
    return watchdogs;
}

void inventory_note(Arena *arena, HostFiles *files, const Record *record)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    const Trace *trace = record->trace;
    Layout layout = layout_of(&scratch, record);
    Table touched = {0};
    for (size_t i = 0; i < record->survey->n_touched; i++)
        table_add(&scratch, &touched, record->survey->touched[i]->path);

    const bool *watchdogs = find_watchdogs(&scratch, record);
    const char **programs = ARENA_ARRAY(&scratch, const char *, trace->n_processes);
    FOR_EACH_OF (const Access *access, trace, accesses) {
        const char *path = access_path(access);
        if (watchdogs[access->process] || !inventory_counts(&layout, &touched, access) ||
            layout_is_new(&layout, path))
            continue;
        TableEntry *entry = table_insert(arena, &files->programs, access_path(access), NULL);
        if (access->operation == ACCESS__OPERATION__EXEC && !path_is_shared_library(entry->key))
            programs[access->process] = entry->key;
        entry->value = entry->value ?: (void *)programs[access->process];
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

static Owner owner_of(Arena *arena, const Table *owners, const char *path)
{
    FOR_EACH (const char *spelling, spellings_of(arena, path)) {
        const Owner *owner = table_get(owners, spelling);
        if (owner)
            return *owner;
    }
    return (Owner){prefix_of(arena, path), ""};
}

/* Sets the value of each entry to its Owner, and returns the package manager's name. */
static const char *ask_manager(Arena *arena, Table *owners)
{
    if (dpkg_find_owners(arena, caller.dpkg_database ?: "/var/lib/dpkg", owners))
        return "dpkg";
    return rpm_find_owners(arena, owners) ? "rpm" : "none";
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
        Owner owner = owner_of(arena, owners, path_join(arena, folder, name));
        const char *row[] = {name, owner.name, owner.version};
        if (*owner.version)
            strings_add_all(arena, &entry.strings, &(Strings){row, COUNT_OF(row)});
    }
    memo_keep(arena, memo, &folder_owners, folder, &entry);
}

/* As ask_manager, but NULL unless every file's folder is known. */
static const char *recall_owners(Arena *arena, const HostFiles *files, Table *owners)
{
    const char *manager = NULL;
    Table folders = {0};
    for (size_t i = 0; i < files->programs.count; i++) {
        const char *path = files->programs.entries[i].key, *name = path_name(path);
        bool added;
        TableEntry *folder = table_insert(arena, &folders, path_parent(arena, path), &added);
        MemoEntry *entry = folder->value = folder->value ?: ARENA_NEW(arena, MemoEntry);
        if (added && !memo_recall(arena, files->memo, &folder_owners, folder->key, entry))
            return NULL;
        const char **strings = entry->strings.items;
        manager = strings[0];
        for (size_t j = 1; j + 2 < entry->strings.count; j += 3) {
            if (string_equal(strings[j], name))
                *(Owner *)table_obtain(arena, owners, path, sizeof(Owner)) =
                    (Owner){strings[j + 1], strings[j + 2]};
        }
    }
    return manager;
}

static void ask_about(Arena *arena, Table *owners, const char *path)
{
    FOR_EACH (const char *spelling, spellings_of(arena, path))
        table_add(arena, owners, spelling);
}

/* Asks about all that a folder holds, and returns the names. NULL if they cannot be known. */
static Strings *ask_about_folder(Arena *arena, Table *owners, const char *folder)
{
    Strings *names = ARENA_NEW(arena, Strings);
    Error error;
    if (folder_list(arena, AT_FDCWD, folder, names, &error) < 0 && error.code != ENOENT)
        return NULL;
    FOR_EACH (const char *name, *names)
        ask_about(arena, owners, path_join(arena, folder, name));
    return names;
}

static const char *find_owners(Arena *arena, const HostFiles *files, Table *owners)
{
    const char *manager = recall_owners(arena, files, owners);
    if (manager)
        return manager;
    Table folders = {0};
    FOR_EACH_ENTRY (entry, &files->programs) {
        const char *path = entry->key;
        ask_about(arena, owners, path);
        bool added;
        TableEntry *folder = table_insert(arena, &folders, path_parent(arena, path), &added);
        if (added && files->memo)
            folder->value = ask_about_folder(arena, owners, folder->key);
        if (folder->value) /* the file may be gone by now */
            strings_add(arena, folder->value, path_name(path));
    }
    manager = ask_manager(arena, owners);
    bool answered = !string_equal(manager, "none"); /* rpm may only have failed this once */
    for (size_t i = 0; answered && i < folders.count; i++)
        if (folders.entries[i].value)
            remember_folder(arena, files->memo, manager, owners, folders.entries[i].key,
                            folders.entries[i].value);
    return manager;
}

/* As find_owners, for the files of another machine. */
static const char *look_up_owners(Arena *arena, const HostFiles *files, Table *owners)
{
    FOR_EACH_ENTRY (entry, &files->programs)
        ask_about(arena, owners, entry->key);
    FOR_EACH_ENTRY (entry, owners) {
        const HostPackage *package = inventory_owner(files->elsewhere, entry->key);
        if (!package)
            continue;
        Owner *owner = entry->value = ARENA_NEW(arena, Owner);
        *owner = (Owner){package->name, package->version};
    }
    return files->elsewhere->manager;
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
    if (program && *package->version)
        package->loaded_by = owner_of(arena, owners, program).name;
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
    Table owners = {0}, packages = {0};
    if (files->elsewhere)
        inventory->manager = look_up_owners(arena, files, &owners);
    else
        inventory->manager = files->programs.count ? find_owners(arena, files, &owners) : "none";
    Strings paths = table_sorted_keys(arena, &files->programs);

    FOR_EACH (const char *path, paths) {
        Owner owner = owner_of(arena, &owners, path);
        TableEntry *entry = table_insert(
            arena, &packages, arena_printf(arena, "%s %s", owner.name, owner.version), NULL);
        HostPackage *package = entry->value;
        if (!package) {
            package = entry->value = message_new(arena, &host_package__descriptor);
            package->name = owner.name;
            package->version = owner.version;
            FIELD_ADD(arena, inventory, packages, package);
        }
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
            if (!entry->value && !copy) {
                copy = message_new(arena, &host_package__descriptor);
                copy->name = arena_string(arena, package->name);
                copy->version = arena_string(arena, package->version);
            }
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
