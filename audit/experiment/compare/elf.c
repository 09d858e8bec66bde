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

static bool compare_rank(Arena *arena, const FilePair *files, Elf *const elves[2], SectionRank rank,
                         Difference *out)
{
    for (size_t index = 1;; index++) {
        GElf_Shdr first, second;
        const char *name = read_section(elves[0], index, &first);
        const char *other = read_section(elves[1], index, &second);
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
    Elf *elves[] = {elf_begin(files->fds[0], ELF_C_READ, NULL),
                    elf_begin(files->fds[1], ELF_C_READ, NULL)};
    bool are_elf = elf_kind(elves[0]) == ELF_K_ELF && elf_kind(elves[1]) == ELF_K_ELF;
    bool found = false;
    for (SectionRank rank = 0; are_elf && !found && rank < RANKS; rank++)
        found = compare_rank(arena, files, elves, rank, out);
    elf_end(elves[0]);
    elf_end(elves[1]);
    return found;
}
