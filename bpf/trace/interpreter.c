/* The interpreters and the loader of a program, found by reading it as the kernel does. */
#include "bpf/trace/accesses.h"

#include <elf.h>

enum {
    HEADER_BYTES = 256, /* the kernel's BINPRM_BUF_SIZE */
    MOST_SEGMENTS = 64,
};

static ProgramKind read_loader(Arena *arena, int fd, const Elf64_Ehdr *header, const char **out)
{
    Elf64_Phdr segments[MOST_SEGMENTS];
    size_t count = header->e_phnum < MOST_SEGMENTS ? header->e_phnum : MOST_SEGMENTS;
    ssize_t length = pread(fd, segments, count * sizeof(*segments), header->e_phoff);
    for (ssize_t i = 0; i < length / (ssize_t)sizeof(*segments); i++) {
        if (segments[i].p_type != PT_INTERP || segments[i].p_filesz > PATH_MAX)
            continue;
        char *name = ARENA_ARRAY(arena, char, segments[i].p_filesz + 1);
        if (pread(fd, name, segments[i].p_filesz, segments[i].p_offset) <= 0 || !*name)
            return PROGRAM_UNKNOWN;
        *out = name;
        return PROGRAM_DYNAMIC;
    }
    return PROGRAM_STATIC;
}

ProgramKind interpreter_read(Arena *arena, int fd, const char **out)
{
    union {
        char text[HEADER_BYTES + 1];
        Elf64_Ehdr elf;
    } header = {.text = {0}};
    if (pread(fd, header.text, HEADER_BYTES, 0) < 0)
        return PROGRAM_UNREADABLE;
    /* A 32-bit program is left alone: its first system call makes the trace incomplete. */
    if (memcmp(header.text, ELFMAG, SELFMAG) == 0)
        return header.text[EI_CLASS] == ELFCLASS64 ? read_loader(arena, fd, &header.elf, out)
                                                   : PROGRAM_STATIC;
    const char *name = string_after(header.text, "#!");
    size_t length = name ? strcspn(name += strspn(name, " \t"), " \t\n") : 0;
    if (!length)
        return PROGRAM_UNKNOWN;
    *out = arena_bytes(arena, name, length);
    return PROGRAM_SCRIPT;
}

void interpreters_follow(Arena *arena, Resolver *resolver, const Call *call, const char *until,
                         Interpreters *out)
{
    const Target *program = &resolver->targets[0];
    for (out->count = 0; out->count < MOST_INTERPRETERS;) {
        SCOPED_FD int fd = tree_open(&resolver->tree, program->node);
        Operand next = {0};
        ProgramKind kind = interpreter_read(arena, fd, &next.name);
        if (!out->count)
            out->kind = kind;
        if (!next.name || (until && string_equal(next.name, until)))
            return;
        Target *target = &out->targets[out->count++];
        *target = target_new(arena);
        resolver_resolve(resolver, call, &next, true, target);
        if (kind == PROGRAM_DYNAMIC && !target->error)
            target->requested = target->resolved; /* which is all that eBPF can know of a loader */
        if (kind == PROGRAM_DYNAMIC || target->error)
            return;
        program = target;
    }
}
