#include "bpf/trace/mounts.h"

#include "base/path.h"
#include "base/string_list.h"

/* The kernel writes a space, a tab, a newline and a backslash as three octal digits. */
static const char *unescape(Arena *arena, const char *field)
{
    char *plain = arena_string(arena, field), *end = plain;
    while (*field) {
        if (field[0] == '\\' && strspn(field + 1, "01234567") >= 3) {
            *end++ = (field[1] - '0') << 6 | (field[2] - '0') << 3 | (field[3] - '0');
            field += 4;
        } else {
            *end++ = *field++;
        }
    }
    *end = '\0';
    return plain;
}

MountInfoList mounts_parse(Arena *arena, const char *mountinfo, const char *root)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    MountInfoList mounts = {0};
    FOR_EACH (const char *line, strings_split(&scratch, mountinfo, '\n')) {
        Strings fields = strings_split(&scratch, line, ' ');
        const char *tail = strstr(line, " - ");
        if (fields.count < 5 || !tail || fields.items[4][0] != '/')
            continue;
        char *minor;
        unsigned long major = strtoul(fields.items[2], &minor, 10);
        MountInfo mount = {
            .id = strtoul(fields.items[0], NULL, 10),
            .parent = strtoul(fields.items[1], NULL, 10),
            .device = major << 20 | (*minor ? strtoul(minor + 1, NULL, 10) : 0),
            .root = unescape(arena, fields.items[3]),
            .point = path_join(arena, root, unescape(arena, fields.items[4] + 1)),
            .file_system = arena_bytes(arena, tail + 3, strcspn(tail + 3, " ")),
        };
        LIST_ADD(arena, &mounts, mount);
    }
    return mounts;
}

static bool is_top(const MountInfoList *mounts, const MountInfo *mount)
{
    FOR_EACH (const MountInfo *other, *mounts)
        if (other->id == mount->parent && other != mount)
            return false;
    return true;
}

/* As a lookup does, this takes the first mount that it meets, and then those upon that one. */
const MountInfo *mounts_covering(const MountInfoList *mounts, const char *path)
{
    const MountInfo *current = NULL;
    for (size_t depth = 0; depth < mounts->count; depth++) {
        const MountInfo *next = NULL;
        FOR_EACH (const MountInfo *mount, *mounts) {
            if (mount == current || (current && mount->parent != current->id))
                continue;
            if (path_beneath(path, mount->point) && (current || is_top(mounts, mount)) &&
                (!next || strlen(mount->point) < strlen(next->point)))
                next = mount;
        }
        if (!next)
            break;
        current = next;
    }
    return current;
}

/* Where several mounts show one file, the narrowest is the one that was made for it. */
const char *mounts_find(Arena *arena, const MountInfoList *mounts, uint32_t device,
                        const char *inner)
{
    const char *found = NULL;
    size_t narrowest = 0;
    FOR_EACH (const MountInfo *mount, *mounts) {
        const char *rest = mount->device == device ? path_beneath(inner, mount->root) : NULL;
        if (!rest || strlen(mount->root) <= narrowest)
            continue;
        const char *path = path_join(arena, mount->point, rest);
        if (mounts_covering(mounts, path) == mount) {
            found = path;
            narrowest = strlen(mount->root);
        }
    }
    return found;
}
