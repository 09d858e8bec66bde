/* Reads dpkg's database itself, since `dpkg -S` takes a second. */
#include "base/file.h"
#include "base/path.h"
#include "base/string_list.h"
#include "diagnosis/survey/host/packages.h"

/* The value of a field in one paragraph of the status file, or NULL. */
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
static Owner *owner_of(Arena *arena, const char *paragraph, const char *package)
{
    const char *source = field(arena, paragraph, "Source: ") ?: package;
    const char *version = strchr(source, '(');
    Owner *owner = ARENA_NEW(arena, Owner);
    owner->name = arena_bytes(arena, source, strcspn(source, " "));
    if (version)
        owner->version = arena_bytes(arena, version + 1, strcspn(version + 1, ")"));
    else
        owner->version = field(arena, paragraph, "Version: ") ?: "unknown";
    return owner;
}

/* dpkg installs a diverted file under another name, unless it is of the diverting package. */
typedef struct {
    const char *to;
    const char *package; /* the one that keeps the name; ":" if the administrator does */
} Diversion;

/* By the name that packages list. The file has three lines for each: from, to and the package. */
static Table read_diversions(Arena *arena, const char *database)
{
    Table diversions = {0};
    const char *text = file_text(arena, path_join(arena, database, "diversions"));
    Strings lines = strings_split(arena, text ?: "", '\n');
    for (size_t i = 0; i + 2 < lines.count; i += 3) {
        Diversion *diversion = ARENA_NEW(arena, Diversion);
        *diversion = (Diversion){lines.items[i + 1], lines.items[i + 2]};
        table_put(arena, &diversions, lines.items[i], diversion);
    }
    return diversions;
}

static void take_package(Arena *arena, const char *database, const char *paragraph,
                         const Table *diversions, bool adds, Table *files)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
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

    Owner *owner = NULL;
    for (const char *line = list, *end; *line; line = *end ? end + 1 : end) {
        end = strchrnul(line, '\n');
        const TableEntry *listed = table_find_bytes(diversions, line, end - line);
        const Diversion *diversion = listed ? listed->value : NULL;
        bool is_diverted = diversion && !string_equal(diversion->package, package);
        const char *path = is_diverted ? diversion->to : line;
        size_t length = is_diverted ? strlen(path) : (size_t)(end - line);
        TableEntry *entry = adds ? table_insert_bytes(arena, files, path, length, NULL)
                                 : table_find_bytes(files, path, length);
        if (entry)
            entry->value = owner = owner ?: owner_of(arena, paragraph, package);
    }
}

static bool read_database(Arena *arena, const char *database, bool adds, Table *files)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    char *status = (char *)file_text(&scratch, path_join(&scratch, database, "status"));
    if (!status || !*status)
        return false;
    Table diversions = read_diversions(&scratch, database);
    for (char *paragraph = status, *end; paragraph; paragraph = end ? end + 2 : NULL) {
        end = strstr(paragraph, "\n\n");
        if (end)
            *end = '\0';
        take_package(arena, database, paragraph, &diversions, adds, files);
    }
    return true;
}

bool dpkg_find_owners(Arena *arena, const char *database, Table *files)
{
    return read_database(arena, database, false, files);
}

bool dpkg_list_owners(Arena *arena, const char *database, Table *files)
{
    return read_database(arena, database, true, files);
}
