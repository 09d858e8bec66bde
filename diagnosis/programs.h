/* Which program each process of a trace ran, and what is known of it. */
#pragma once

#include "diagnosis/knowledge/knowledge.h"
#include "proto/record.pb-c.h"

typedef struct {
    const Trace *trace;
    Knowledge knowledge;
    /* By process, each made when it is first needed. */
    struct ProgramImage *images;
} Programs;

/* `rules` may be NULL. */
Programs *programs_new(Arena *arena, const Record *record, const Rules *rules);

/*
 * The index of the process whose exec began what process `index` runs: itself, or the one that it
 * was forked from. That one has the arguments. -1 if there is no such process.
 */
int64_t programs_image(const Trace *trace, int64_t index);

/* That process, for the one that made an access. Never NULL. */
const Process *programs_process(const Trace *trace, const Access *access);

/* What is known of a process: by its program, its interpreter, and the files that give it away. */
const Tool *programs_tool(Programs *programs, int64_t process);

/* The files that the process's exec ran, without the dynamic loader: a script, its interpreter. */
typedef LIST(const Access *) Executables;

Executables programs_executables(Programs *programs, int64_t process);

/* Whether the process found a file by the name that is its first argument. */
bool programs_found_operand(Programs *programs, int64_t process);

/* Whether it depends on timing that the process ran at all, as with ps in Bazel's test wrapper. */
bool programs_is_watchdog(Programs *programs, int64_t process);

/* What holds whichever program is at work. */
static inline const Tool *programs_any_tool(Programs *programs)
{
    return knowledge_of_all(&programs->knowledge);
}
