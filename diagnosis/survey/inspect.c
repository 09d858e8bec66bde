#include "diagnosis/survey/inspect.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <sys/stat.h>

#include "base/file.h"
#include "diagnosis/knowledge/names.h"

enum {
    CHUNK_SIZE = 64 << 10,
    /* What one chunk repeats of the one before: a whole path, and a byte on either side. */
    OVERLAP = PATH_MAX + 2,

    MOST_DYNAMIC_ENTRIES = 1024,

    /* PEP 552: four bytes of magic, and then flags, whose lowest bit says that no time follows. */
    FLAGS_OFFSET = 4,
    HASH_BASED = 1,
    WRITING_SECONDS = 2,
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

static bool read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
    return offset < INT64_MAX &&
           TEMP_FAILURE_RETRY(pread(fd, bytes, size, offset)) == (ssize_t)size;
}

static bool read_section(int fd, const ElfW(Ehdr) * header, size_t index, ElfW(Shdr) * section)
{
    return index < header->e_shnum &&
           read_at(fd, section, sizeof(*section), header->e_shoff + index * sizeof(*section));
}

static void add_needed(Arena *arena, int fd, const ElfW(Shdr) * dynamic, const ElfW(Shdr) * strings,
                       Table *names)
{
    ElfW(Dyn) entry;
    for (size_t i = 0; i < MOST_DYNAMIC_ENTRIES; i++) {
        if (!read_at(fd, &entry, sizeof(entry), dynamic->sh_offset + i * sizeof(entry)) ||
            entry.d_tag == DT_NULL)
            return;
        char name[NAME_MAX + 1] = "";
        if (entry.d_tag == DT_NEEDED &&
            pread(fd, name, NAME_MAX, (off_t)(strings->sh_offset + entry.d_un.d_val)) > 0)
            table_add(arena, names, name);
    }
}

void needed_libraries(Arena *arena, const char *path, Table *names)
{
    SCOPED_FD int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ElfW(Ehdr) header;
    if (fd < 0 || !read_at(fd, &header, sizeof(header), 0) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_shentsize != sizeof(ElfW(Shdr)))
        return;
    ElfW(Shdr) section, strings;
    for (size_t i = 0; read_section(fd, &header, i, &section); i++)
        if (section.sh_type == SHT_DYNAMIC && read_section(fd, &header, section.sh_link, &strings))
            add_needed(arena, fd, &section, &strings, names);
}

static bool has_fraction_of_second(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_mtim.tv_nsec != 0;
}

/*
 * dpkg and rpm give each file the time from its archive, in whole seconds. A system that was
 * itself copied without its times has fractions everywhere, and there they tell nothing.
 */
bool host_file_is_handmade(Arena *arena, const char *path)
{
    return has_fraction_of_second(path_of_python_source(arena, path) ?: path) &&
           !has_fraction_of_second("/bin/sh");
}

/* Bytecode that came in an archive is the same everywhere. It keeps the archive's older time. */
bool bytecode_is_local(const char *path)
{
    SCOPED_FD int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat status;
    unsigned char header[FLAGS_OFFSET + 1];
    return fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
           llabs(status.st_ctime - status.st_mtime) <= WRITING_SECONDS &&
           fd_read_fully(fd, header, sizeof(header)) == sizeof(header) &&
           !(header[FLAGS_OFFSET] & HASH_BASED);
}
