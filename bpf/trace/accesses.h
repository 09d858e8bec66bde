/*
 * What a call means for the Trace and for later lookups. Both tracers come through here, each time
 * with a call that the Resolver has just resolved.
 */
#pragma once

#include "bpf/trace/resolver.h"

typedef enum {
    PROGRAM_UNREADABLE,
    PROGRAM_UNKNOWN, /* neither a script nor ELF */
    PROGRAM_SCRIPT,
    PROGRAM_DYNAMIC,
    PROGRAM_STATIC,
} ProgramKind;

/* Reads a program as the kernel does. Also gives a script's interpreter, or a program's loader. */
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

/* Follows an exec's chain, and stops before an interpreter named `until`, if that is not NULL. */
void interpreters_follow(Arena *arena, Resolver *resolver, const Call *call, const char *until,
                         Interpreters *out);

/* Adds the accesses of a call whose error is known. */
void accesses_add(Resolver *resolver, const Call *call);

/* The same for an exec. A missing interpreter gets the error, and not the program. */
void accesses_add_exec(Resolver *resolver, const Call *call, const Interpreters *interpreters);

/* Changes the resolver's tree as the call changed the files, or is about to. */
void accesses_apply_changes(Resolver *resolver, const Call *call);
