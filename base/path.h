/* Paths as bytes. Only path_absolute and path_resolve look at the file system. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "base/string_list.h"

/* `name` if it is absolute, else "folder/name". Either may be empty. */
const char *path_join(Arena *arena, const char *folder, const char *name);

/* Without ".", doubled or trailing slashes, and with ".." folded by spelling. "." becomes "". */
const char *path_normalize(Arena *arena, const char *path);

/* Of normal paths: "a/b" gives "a" and "b"; "a" gives "" and "a"; "/a" gives "/" and "a". */
const char *path_parent(Arena *arena, const char *path);
const char *path_name(const char *path);

/*
 * The rest of `path` beneath `folder`, "" if they are equal, or NULL if it lies elsewhere.
 * "/x/t" is no prefix of "/x/t2", and nothing lies beneath "".
 */
const char *path_beneath(const char *path, const char *folder);
bool path_is_beneath_any(const char *path, Strings folders);

/* Orders as a walk of the tree does: a folder comes directly before all that it holds. */
int path_compare(const char *a, const char *b);

/* A byte's place in that order: the end of the path, then "/", then the others. */
static inline unsigned char path_rank(unsigned char byte)
{
    return byte == '/' ? 1 : byte + (byte && byte < '/');
}

/* With `home` in place of a leading "~/". Any other path stays, and so does all if that is NULL. */
const char *path_expand_home(Arena *arena, const char *path, const char *home);

/* Normal and absolute, starting at the working directory. NULL on failure. */
const char *path_absolute(Arena *arena, const char *path, Error *error);

/* An absolute path with its links resolved as far as it exists, and the rest as it is spelt. */
const char *path_resolve(Arena *arena, const char *path);

/* How many bytes the two have in common at their start. It need not be whole components. */
size_t path_common_length(const char *a, const char *b);
