/*
 * Changes to BUILD files that are undone unless they are committed, however this process ends.
 *
 * Both texts of each file are on disk, in the output base, before the file is touched. A guardian
 * process undoes what is on trial if this one is killed. If the guardian dies too, as in a power
 * cut, the next audit does. A file that somebody else has changed meanwhile is never overwritten.
 */
#pragma once

#include <sys/types.h>

#include "base/arena.h"
#include "base/error.h"
#include "proto/repair.pb-c.h"

typedef struct {
    pid_t pid;
    int lifeline; /* the guardian acts when this pipe is closed */
} JournalGuardian;

/* Call it while this process has one thread. The guardian inherits the blocked signals. */
int journal_guardian_start(Arena *arena, const char *output_base, JournalGuardian *out,
                           Error *error);
void journal_guardian_stop(JournalGuardian *guardian);

/* Puts the changes on trial. Nothing else may be on trial. After a failure, call journal_revert. */
int journal_begin(Arena *arena, const char *output_base, const RepairJournal *journal,
                  Error *error);

int journal_commit(Arena *arena, const char *output_base, Error *error);

/* Undoes whatever is on trial. Returns how many files it restored, or -1. */
int journal_revert(Arena *arena, const char *output_base, Error *error);
