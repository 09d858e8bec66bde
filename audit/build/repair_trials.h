/* Which candidates a round of `audit --fix` tries, and what became of those before. */
#pragma once

#include "audit/build/repair.h"
#include "audit/build/repair_standing.h"

/* One candidate, with all the problems that have it as their next. */
typedef struct {
    const char *edits; /* lines */
    const Problem **problems;
    size_t problem_count;
} RepairTrial;

typedef struct {
    RepairTrial *items;
    size_t count;
} RepairTrials;

typedef struct {
    Arena *arena;
    Table histories; /* by label and path */
} TrialLog;

/*
 * What a failed command names is mended before the rest of what it lacks, which may only follow
 * from that. Guesses have rounds of their own, so that none gets the credit for another's edit.
 */
RepairTrials trials_choose(Arena *arena, TrialLog *log, const Standing *standing, bool guesses);

/* Its problems do not get this trial again; after REFUSAL_BLOCKED, not until trials_unblock. */
void trials_refuse(TrialLog *log, const RepairTrial *trial, RepairRefusal refusal);

/* Call it when edits have been kept, which may let blocked actions run. */
void trials_unblock(TrialLog *log);

/* Their lines, each once: two candidates may share the one that makes a filegroup. */
Strings trials_edits(Arena *arena, const RepairTrials *trials);

/* Adds the problems that still stand to the result. */
void trials_note_unmended(TrialLog *log, const Standing *standing, RepairResult *result);
