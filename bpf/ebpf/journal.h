/*
 * The kernel program's events. They are noted as Calls while the action runs, and resolved once
 * it has ended, when all that it did to its files is known: see tree.h.
 */
#pragma once

#include "bpf/kernel/event.h"
#include "bpf/tracer.h"

/* Its owner sets `observer`, `arena` and `end`, and releases the arena. */
typedef struct {
    Observer *observer;
    Arena arena;
    struct JournalEntry *first, **end;
    const Event *event; /* the one that is being noted, and its fields */
    const char *fields[FIELD_COUNT];
    Table processes;  /* by pid */
    Table places;     /* Viewpoints, by their paths */
    Table viewpoints; /* these three by the kernel program's numbers */
    Table mounts;
    Table awaited;
} Journal;

/* Notes one Event with its fields. */
void journal_note(Journal *journal, const char *bytes, size_t size);

/* Adds the accesses to the Trace. */
void journal_resolve(Journal *journal);
