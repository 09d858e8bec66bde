/*
 * The kernel program's events. They are noted as Calls while the action runs, and resolved once
 * it has ended, when all that it did to its files is known: see tree.h.
 */
#pragma once

#include "bpf/tracer.h"

typedef struct {
    Watch *watch;
    Arena arena;
    struct JournalEntry *first, **end;
    Table processes;  /* by pid */
    Table places;     /* Viewpoints, by their paths */
    Table viewpoints; /* these three by the kernel program's numbers */
    Table mounts;
    Table awaited;
} Journal;

void journal_start(Journal *journal, Watch *watch);

/* Notes one Event with its fields. `journal` is a Journal, as ring_read passes it. */
void journal_note(void *journal, const void *event, size_t size);

/* Adds the accesses to the Trace. */
void journal_resolve(Journal *journal);

void journal_release(Journal *journal);
