/* The interpreters and the loader of a program, found by reading it as the kernel does. */
#pragma once

#include "bpf/trace/resolver.h"

typedef enum {
    PROGRAM_UNREADABLE,
    PROGRAM_UNKNOWN, /* neither a script nor ELF */
    PROGRAM_SCRIPT,
    PROGRAM_DYNAMIC,
    PROGRAM_STATIC,
} ProgramKind;

/* Also gives the interpreter of a script, or the loader of a dynamic program. */
ProgramKind interpreter_read(Arena *arena, int fd, const char **out);

enum {
    /* The kernel takes five scripts in a row; then come a program and its loader. */
    MOST_INTERPRETERS = 6,
};

typedef struct {
    ProgramKind kind; /* of the program itself */
    Target targets[MOST_INTERPRETERS];
    size_t count; /* only the last one can have an error */
} Interpreters;

/* Follows the chain from `program`, and stops before an interpreter named `until`, if not NULL. */
void interpreters_follow(Arena *arena, Resolver *resolver, const Call *call, const Target *program,
                         const char *until, Interpreters *out);
