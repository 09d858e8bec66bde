#include "diagnosis/survey/path_scan.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"

enum {
    CHUNK_SIZE = 64 << 10,
    /* What one chunk repeats of the one before: a whole path, and a byte on either side. */
    OVERLAP = PATH_MAX + 2,
};

static bool is_name_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '-';
}

/* A short path, such as "/src", is also the end of many others. */
static bool stands_alone(const char *bytes, size_t size, const char *at, const char *path)
{
    const char *end = at + strlen(path);
    if (end < bytes + size && is_name_byte(*end))
        return false;
    bool short_path = !strchr(path + 1, '/');
    return !short_path || at == bytes || !(is_name_byte(at[-1]) || strchr("./", at[-1] ?: ' '));
}

/* The offset at which a path stands in a chunk, or -1. One at its very end is left for the next. */
static int64_t find_in_chunk(const char *bytes, size_t size, bool last, const char *path)
{
    size_t length = strlen(path);
    const char *end = last ? bytes + size : bytes + size - 1;
    for (const char *at = bytes; (at = memmem(at, end - at, path, length)); at++)
        if (stands_alone(bytes, size, at, path))
            return at - bytes;
    return -1;
}

int path_scan_file(const char *file, const PathScan *scan, uint64_t *offset)
{
    SCOPED_FD int fd = open(file, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) ||
        (scan->small_files_only && status.st_size >= CHUNK_SIZE))
        return -1;
    char chunk[CHUNK_SIZE];
    bool sparse = status.st_blocks < status.st_size / 1024;
    for (off_t start = 0;; start += CHUNK_SIZE - OVERLAP) {
        if (sparse && (start = lseek(fd, start, SEEK_DATA)) < 0)
            return -1;
        ssize_t size = TEMP_FAILURE_RETRY(pread(fd, chunk, CHUNK_SIZE, start));
        for (size_t i = 0; size > 0 && i < scan->count; i++) {
            const char *path = scan->paths[i];
            int64_t at = path ? find_in_chunk(chunk, size, size < CHUNK_SIZE, path) : -1;
            if (at >= 0) {
                *offset = start + at;
                return (int)i;
            }
        }
        if (size < CHUNK_SIZE)
            return -1;
    }
}
