#include "diagnosis/survey/host/needed.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>

enum {
    MOST_DYNAMIC_ENTRIES = 1024
};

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
