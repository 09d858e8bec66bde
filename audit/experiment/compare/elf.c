/* ELF files, section by section. */
#include <gelf.h>

#include "audit/experiment/compare/formats.h"

/* One change moves offsets, relocations and the build id, so the cause is looked for first. */
typedef enum {
    RANK_STRINGS,
    RANK_CONTENTS,
    RANK_DERIVED,
    RANKS,
} SectionRank;

typedef struct {
    Elf *files[2];
} ElfPair;

static void close_elves(ElfPair *pair)
{
    elf_end(pair->files[0]);
    elf_end(pair->files[1]);
}

static SectionRank rank_of(const GElf_Shdr *header, const char *name)
{
    if (header->sh_type == SHT_STRTAB || header->sh_flags & SHF_STRINGS ||
        string_after(name, ".rodata"))
        return RANK_STRINGS;
    return header->sh_type == SHT_PROGBITS ? RANK_CONTENTS : RANK_DERIVED;
}

/* The section's name, or NULL if there is no such section. */
static const char *read_section(Elf *elf, size_t index, GElf_Shdr *header)
{
    size_t names;
    Elf_Scn *section = elf_getscn(elf, index);
    if (!section || !gelf_getshdr(section, header) || elf_getshdrstrndx(elf, &names) < 0)
        return NULL;
    return elf_strptr(elf, names, header->sh_name);
}

static bool compare_rank(Arena *arena, const FilePair *files, const ElfPair *pair, SectionRank rank,
                         Difference *out)
{
    for (size_t index = 1;; index++) {
        GElf_Shdr first, second;
        const char *name = read_section(pair->files[0], index, &first);
        const char *other = read_section(pair->files[1], index, &second);
        if (!name || !other || !string_equal(name, other))
            return false;
        if (first.sh_type == SHT_NOBITS || rank_of(&first, name) != rank)
            continue;
        uint64_t starts[] = {first.sh_offset, second.sh_offset};
        uint64_t lengths[] = {first.sh_size, second.sh_size};
        if (bytes_compare(files, starts, lengths, out)) {
            out->part = arena_printf(arena, "section %s", name);
            return true;
        }
    }
}

bool elf_compare(Arena *arena, const FilePair *files, Difference *out)
{
    elf_version(EV_CURRENT);
    SCOPED(close_elves) ElfPair pair = {0};
    for (int side = 0; side < 2; side++) {
        pair.files[side] = elf_begin(files->fds[side], ELF_C_READ, NULL);
        if (elf_kind(pair.files[side]) != ELF_K_ELF)
            return false;
    }
    for (SectionRank rank = 0; rank < RANKS; rank++)
        if (compare_rank(arena, files, &pair, rank, out))
            return true;
    return false;
}
