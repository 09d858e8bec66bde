/* Makes sure that no shard is missing from a report. */
#include <ctype.h>
#include <fcntl.h>

#include "audit/build/gather.h"
#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/walk.h"

static const char *without_digits(Arena *arena, const char *name)
{
    Text text = text_new(arena);
    for (; *name; name++)
        if (!isdigit((unsigned char)*name))
            text_add_char(&text, *name);
    return text.bytes;
}

static int stop_at_a_file(void *context, const WalkEntry *entry, Error *error)
{
    (void)context;
    return entry->type == DT_DIR ? 0 : error_set(error, EEXIST, "%s is a file", entry->path);
}

static bool has_no_file(Arena *arena, const char *folder)
{
    return walk_leaves(arena, folder, stop_at_a_file, NULL, &(Error){0}) == 0;
}

/* `filled` has every folder with records in or beneath it. Its number is 1 for a shard's own. */
static int check_beneath(Arena *arena, const char *folder, const Table *filled, Error *error)
{
    Strings names = {0}, others = {0};
    Table kinds = {0};
    if (table_find(filled, folder)->number)
        return 0;
    if (folder_list(arena, AT_FDCWD, folder, &names, error) < 0)
        return -1;
    FOR_EACH (const char *name, names) {
        const char *path = path_join(arena, folder, name);
        if (table_find(filled, path)) {
            table_add(arena, &kinds, without_digits(arena, name));
            if (check_beneath(arena, path, filled, error) < 0)
                return -1;
        } else if (*name != '.' && file_is_folder(path)) {
            strings_add(arena, &others, path);
        }
    }
    FOR_EACH (const char *path, others)
        if (table_find(&kinds, without_digits(arena, path_name(path))) || has_no_file(arena, path))
            return error_set(error, ENOENT,
                             "%s holds no records; if it is no shard, name the shards themselves",
                             path);
    return 0;
}

static int check_parent(Arena *arena, const char *parent, const RecordSources *found, Error *error)
{
    Table filled = {0};
    parent = path_absolute(arena, parent, error);
    for (size_t i = 0; parent && i < found->count; i++) {
        const char *folder = path_absolute(arena, found->items[i].folder, error);
        if (!folder)
            return -1;
        table_insert(arena, &filled, folder, NULL)->number = 1;
        while (!string_equal(folder, parent) && !string_equal(folder, "/"))
            table_add(arena, &filled, folder = path_parent(arena, folder));
    }
    return parent ? check_beneath(arena, parent, &filled, error) : -1;
}

int shards_find(Arena *arena, const Strings *paths, RecordSources *out, Error *error)
{
    FOR_EACH (const char *path, *paths) {
        size_t before = out->count;
        if (record_sources_add(arena, out, path, error) < 0)
            return -1;
        RecordSources found = {out->items + before, out->count - before};
        if (found.count == 0)
            return error_set(error, ENOENT, "%s holds no records", path);
        if (found.items[0].folder && check_parent(arena, path, &found, error) < 0)
            return -1;
    }
    return 0;
}
