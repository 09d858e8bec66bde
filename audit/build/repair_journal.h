/*
 * Changes to BUILD files that are undone unless they are committed, however this process ends.
 *
 * Both texts of each file are on disk, in the output base, before the file is touched. The audit's
 * watchdog undoes what is on trial if this process is killed. If that dies too, as in a power cut,
 * the next audit does. A file that somebody else has changed meanwhile is never overwritten.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "proto/repair.pb-c.h"

/* Puts the changes on trial. Nothing else may be on trial. After a failure, call journal_revert. */
int journal_begin(Arena *arena, const char *output_base, const RepairJournal *journal,
                  Error *error);

int journal_commit(Arena *arena, const char *output_base, Error *error);

/* Undoes whatever is on trial. Returns how many files it restored, or -1. */
int journal_revert(Arena *arena, const char *output_base, Error *error);
