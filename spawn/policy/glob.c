#include "spawn/policy/glob.h"

#include <fnmatch.h>
#include <limits.h>

#include "base/text.h"

/* What follows the first component, or NULL if that is the last. */
static const char *next_component(const char *path)
{
    const char *slash = strchr(path, '/');
    return slash ? slash + 1 : NULL;
}

static bool is_recursive(const char *glob)
{
    return glob[0] == '*' && glob[1] == '*' && (!glob[2] || glob[2] == '/');
}

static bool is_wildcard(char byte)
{
    return byte == '*' || byte == '?' || byte == '[' || byte == '\\';
}

static bool copy_component(char *out, size_t size, const char *path)
{
    size_t length = strcspn(path, "/");
    if (length < size)
        *(char *)mempcpy(out, path, length) = '\0';
    return length < size;
}

static bool ends_component(char byte)
{
    return !byte || byte == '/';
}

static bool component_matches(const char *glob, const char *path)
{
    /* A plain start is far cheaper to compare than to match. */
    for (; !is_wildcard(*glob); glob++, path++) {
        if (ends_component(*glob))
            return ends_component(*path);
        if (*glob != *path)
            return false;
    }
    char pattern[PATH_MAX], name[PATH_MAX];
    return copy_component(pattern, sizeof(pattern), glob) &&
           copy_component(name, sizeof(name), path) && fnmatch(pattern, name, 0) == 0;
}

/* Most globs fail within their plain start. A path that ends there may still match a "**". */
static bool starts_otherwise(const char *glob, const char *path)
{
    while (*glob && *glob == *path && !is_wildcard(*glob)) {
        glob++;
        path++;
    }
    return *path && !is_wildcard(*glob);
}

/* Only the last "**" need ever take more, so the time is at most the product of the lengths. */
bool glob_matches(const char *glob, const char *path)
{
    if (starts_otherwise(glob, path))
        return false;
    const char *retry_glob = NULL, *retry_path = NULL;
    while (path) {
        if (glob && is_recursive(glob)) {
            glob = retry_glob = next_component(glob);
            retry_path = path;
            if (!glob)
                return true;
        } else if (glob && component_matches(glob, path)) {
            glob = next_component(glob);
            path = next_component(path);
        } else if (retry_path) {
            glob = retry_glob;
            path = retry_path = next_component(retry_path);
        } else {
            return false;
        }
    }
    while (glob && is_recursive(glob))
        glob = next_component(glob);
    return !glob;
}

bool globs_match(Strings globs, const char *path)
{
    FOR_EACH (const char *glob, globs)
        if (glob_matches(glob, path))
            return true;
    return false;
}

bool globs_match_name(Strings globs, const char *name)
{
    FOR_EACH (const char *glob, globs) {
        bool may_match = *glob == *name || is_wildcard(*glob);
        if (may_match && fnmatch(glob, name, 0) == 0)
            return true;
    }
    return false;
}

const char *glob_escape(Arena *arena, const char *text)
{
    Text escaped = text_new(arena);
    for (; *text; text++) {
        if (is_wildcard(*text) || *text == '{' || *text == '}')
            text_add_char(&escaped, '\\');
        text_add_char(&escaped, *text);
    }
    return escaped.bytes;
}
