#include "diagnosis/survey/host/packages.h"

#include "base/file.h"
#include "base/path.h"
#include "base/program.h"
#include "proto/codec/message.h"

typedef struct {
    Arena *arena;
    Table *files;
    bool adds; /* it wants every file, and not only those that the table has */
} OwnerQuery;

HostPackage *package_new(Arena *arena, const char *name, const char *version)
{
    HostPackage *package = message_new(arena, &host_package__descriptor);
    package->name = name;
    package->version = version;
    return package;
}

/* The entry for a file that a package lists, or NULL if it is not wanted. */
static TableEntry *entry_for(const OwnerQuery *query, const char *path, size_t length)
{
    return query->adds ? table_insert_bytes(query->arena, query->files, path, length, NULL)
                       : table_find_bytes(query->files, path, length);
}

/* The value of a field in one paragraph of dpkg's status file, or NULL. */
static const char *field(Arena *arena, const char *paragraph, const char *name)
{
    for (const char *line = paragraph; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        const char *value = string_after(line, name);
        if (value)
            return arena_bytes(arena, value, strcspn(value, "\n"));
    }
    return NULL;
}

/* "Source: gcc-12 (12.2.0-14)" has a version only if it is not the package's own. */
static HostPackage *package_of_dpkg(Arena *arena, const char *paragraph, const char *package)
{
    const char *source = field(arena, paragraph, "Source: ") ?: package;
    const char *version = strchr(source, '(');
    version = version ? arena_bytes(arena, version + 1, strcspn(version + 1, ")"))
                      : field(arena, paragraph, "Version: ");
    return package_new(arena, arena_bytes(arena, source, strcspn(source, " ")),
                       version ?: "unknown");
}

/* dpkg installs a diverted file under another name, unless it is of the diverting package. */
enum {
    DIVERTED_FROM,
    DIVERTED_TO,
    DIVERTED_BY, /* the package that keeps the name; ":" if the administrator does */
    DIVERSION_LINES,
};

/* From each name that packages list to its lines in dpkg's file. */
static Table read_diversions(Arena *arena, const char *database)
{
    Table diversions = {0};
    const char *text = file_text(arena, path_join(arena, database, "diversions"));
    Strings lines = strings_split(arena, text ?: "", '\n');
    for (size_t i = 0; i + DIVERSION_LINES <= lines.count; i += DIVERSION_LINES)
        table_put(arena, &diversions, lines.items[i + DIVERTED_FROM], &lines.items[i]);
    return diversions;
}

static void take_package(const OwnerQuery *query, const char *database, const char *paragraph,
                         const Table *diversions)
{
    SCOPED_ARENA Arena scratch = arena_like(query->arena);
    const char *package = field(&scratch, paragraph, "Package: ");
    const char *architecture = field(&scratch, paragraph, "Architecture: ") ?: "";
    if (!package)
        return;
    const char *plain = arena_printf(&scratch, "%s/info/%s.list", database, package);
    const char *qualified =
        arena_printf(&scratch, "%s/info/%s:%s.list", database, package, architecture);
    const char *list = file_text(&scratch, plain) ?: file_text(&scratch, qualified);
    if (!list) /* the package was removed */
        return;

    HostPackage *owner = NULL;
    for (const char *line = list, *end; *line; line = *end ? end + 1 : end) {
        end = strchrnul(line, '\n');
        const TableEntry *listed = table_find_bytes(diversions, line, end - line);
        const char **diversion = listed ? listed->value : NULL;
        TableEntry *entry =
            diversion && !string_equal(diversion[DIVERTED_BY], package)
                ? entry_for(query, diversion[DIVERTED_TO], strlen(diversion[DIVERTED_TO]))
                : entry_for(query, line, end - line);
        if (entry)
            entry->value = owner = owner ?: package_of_dpkg(query->arena, paragraph, package);
    }
}

/* Reads the database itself, since `dpkg -S` takes a second. */
static bool ask_dpkg(const OwnerQuery *query)
{
    SCOPED_ARENA Arena scratch = arena_like(query->arena);
    const char *database = packages_dpkg_database();
    char *status = (char *)file_text(&scratch, path_join(&scratch, database, "status"));
    if (!status || !*status)
        return false;
    Table diversions = read_diversions(&scratch, database);
    for (char *paragraph = status, *end; paragraph; paragraph = end ? end + 2 : NULL) {
        end = strstr(paragraph, "\n\n");
        if (end)
            *end = '\0';
        take_package(query, database, paragraph, &diversions);
    }
    return true;
}

/* "gcc-13.2.1-3.fc39.src.rpm" is the version "13.2.1-3.fc39" of "gcc". */
static HostPackage *package_of_rpm(Arena *arena, char *name)
{
    char *end = strstr(name, ".src.rpm") ?: strstr(name, ".nosrc.rpm");
    if (end)
        *end = '\0';
    char *release = strrchr(name, '-');
    char *version = release ? memrchr(name, '-', release - name) : NULL;
    if (version)
        *version = '\0';
    return package_new(arena, name, version ? version + 1 : "unknown");
}

/* Runs rpm, whose database has several formats, once for all files. */
static bool ask_rpm(const OwnerQuery *query)
{
    Strings command =
        STRINGS("rpm", "--query", "--all", "--queryformat", "%{SOURCERPM}\\n[%{FILENAMES}\\n]");
    SCOPED_ARENA Arena scratch = arena_like(query->arena);
    Text output;
    if (program_capture(&scratch, &(Program){.argv = command.items, .quiet = true}, &output,
                        &(Error){0}) != 0)
        return false;
    HostPackage *owner = NULL;
    for (const char *line = output.bytes, *end; *line; line = *end ? end + 1 : end) {
        end = strchrnul(line, '\n');
        TableEntry *entry = *line == '/' ? entry_for(query, line, end - line) : NULL;
        if (entry)
            entry->value = owner;
        else if (*line != '/')
            owner = package_of_rpm(query->arena, arena_bytes(query->arena, line, end - line));
    }
    return output.length > 0;
}

static const char *ask_manager(const OwnerQuery *query)
{
    if (ask_dpkg(query))
        return "dpkg";
    return ask_rpm(query) ? "rpm" : "none";
}

const char *packages_find_owners(Arena *arena, Table *files)
{
    return ask_manager(&(OwnerQuery){arena, files, .adds = false});
}

HostInventory *packages_list(Arena *arena)
{
    HostInventory *list = message_new(arena, &host_inventory__descriptor);
    Table files = {0};
    list->manager = ask_manager(&(OwnerQuery){arena, &files, .adds = true});
    FOR_EACH_ENTRY (file, &files) {
        HostPackage *package = file->value;
        if (!package)
            continue;
        if (!package->n_files)
            FIELD_ADD(arena, list, packages, package);
        FIELD_ADD(arena, package, files, file->key);
    }
    return list;
}
