/* Asks rpm, whose database has several formats, for all files at once. */
#include "base/program.h"
#include "base/string_list.h"
#include "diagnosis/survey/host/packages.h"

/* "gcc-13.2.1-3.fc39.src.rpm" is the version "13.2.1-3.fc39" of "gcc". */
static Owner *owner_of(Arena *arena, const char *line, size_t length)
{
    char *name = arena_bytes(arena, line, length);
    char *end = strstr(name, ".src.rpm") ?: strstr(name, ".nosrc.rpm");
    if (end)
        *end = '\0';
    char *release = strrchr(name, '-');
    char *version = release ? memrchr(name, '-', release - name) : NULL;
    if (version)
        *version = '\0';
    Owner *owner = ARENA_NEW(arena, Owner);
    *owner = (Owner){name, version ? version + 1 : "unknown"};
    return owner;
}

static bool ask_rpm(Arena *arena, bool adds, Table *files)
{
    static const char *const argv[] = {
        "rpm", "--query", "--all", "--queryformat", "%{SOURCERPM}\\n[%{FILENAMES}\\n]", NULL,
    };
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Text output;
    Error absent;
    if (program_capture(&scratch, &(Program){.argv = argv, .quiet = true}, &output, &absent) != 0 ||
        !output.length)
        return false;
    Owner *owner = NULL;
    for (const char *line = output.bytes, *end; *line; line = *end ? end + 1 : end) {
        end = strchrnul(line, '\n');
        if (*line != '/') {
            owner = owner_of(arena, line, end - line);
            continue;
        }
        TableEntry *entry = adds ? table_insert_bytes(arena, files, line, end - line, NULL)
                                 : table_find_bytes(files, line, end - line);
        if (entry)
            entry->value = owner;
    }
    return true;
}

bool rpm_find_owners(Arena *arena, Table *files)
{
    return ask_rpm(arena, false, files);
}

bool rpm_list_owners(Arena *arena, Table *files)
{
    return ask_rpm(arena, true, files);
}
