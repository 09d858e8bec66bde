/* Whole files and descriptors. Every descriptor made here is close-on-exec; EINTR is retried. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/text.h"

/* Reads to the end. More than `limit` bytes is EFBIG. `name` is for messages. */
int fd_read_all(Arena *arena, int fd, const char *name, size_t limit, Text *out, Error *error);
int file_read(Arena *arena, const char *path, size_t limit, Text *out, Error *error);

/* For a file whose absence is no failure: its text, or NULL if it cannot be read. */
const char *file_text(Arena *arena, const char *path);

/* These follow links, and are false for a path that cannot be looked at. */
bool file_is_folder(const char *path);
bool file_is_regular(const char *path);
bool file_exists_in(Arena *arena, const char *folder, const char *name);

/* These two fail as the system calls do, with errno. Reading stops short only at the end. */
ssize_t fd_read_fully(int fd, void *bytes, size_t length);
int fd_write_all(int fd, const void *bytes, size_t length);

/*
 * Replaces `path` in one step, so that readers see the old file or the whole new one, and makes
 * its folder if need be. A link is followed; a device or a pipe (/dev/stdout) is written in place.
 */
int file_write_atomically(Arena *arena, const char *path, const void *bytes, size_t length,
                          Error *error);
int file_write_string(Arena *arena, const char *path, const char *string, Error *error);

/* The same for contents that are too large to hold. A FileWriter fails with errno. */
typedef int FileWriter(Arena *arena, int fd, const void *context);
int file_write_with(Arena *arena, const char *path, FileWriter *write, const void *context,
                    Error *error);

/* As file_write_atomically, but only its owner may read the new file. */
int file_write_privately(Arena *arena, const char *path, const void *bytes, size_t length,
                         Error *error);

/* A name beside `path` that nobody else will choose, hidden and ending in ".tmp". */
const char *file_temporary_name(Arena *arena, const char *path);

/* The target of a link, or NULL with errno set. */
const char *file_read_link(Arena *arena, int dir, const char *path);

/* As symlink(2), with an error that names the link. */
int file_make_link(const char *target, const char *path, Error *error);

/* Copies a regular file's bytes between descriptors, sharing its blocks where that is possible. */
int fd_copy(int from, int to);
