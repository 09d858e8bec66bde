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

typedef LIST(RepairTrial) RepairTrials;

typedef struct ProvisionalTrial ProvisionalTrial;

typedef struct {
    Arena *arena;
    Table histories; /* by label and path */
    Strings refused; /* as BazelFacts.refused_candidates */
    ProvisionalTrial *provisional;
    size_t provisional_count;
    size_t most_trials; /* in a round, while a harmful one is sought; otherwise 0 */
    Table varying;      /* the outputs that changed again when an edit was undone */
    Table steady;       /* and those that came back as they were */
} TrialLog;

/*
 * What a failed command names is mended before the rest of what it lacks, which may only follow
 * from that. Edits that must keep all outputs have rounds of their own, so that no other edit can
 * hide a change. So have guesses, so that none gets the credit for another's edit.
 */
RepairTrials trials_choose(Arena *arena, TrialLog *log, const Standing *standing);

/* Whether no output may change under these trials. */
bool trials_keep_outputs(const RepairTrials *trials);

/*
 * Its problems do not get this trial again; after REFUSAL_BLOCKED, not until others are accepted.
 * `output` is for REFUSAL_CHANGES_OUTPUT, and otherwise NULL.
 */
void trials_refuse(TrialLog *log, const RepairTrial *trial, RepairRefusal refusal,
                   const char *output);

/* A new failure blocked the trial, and another may be to blame. It gets a last round to itself. */
void trials_set_aside(TrialLog *log, const RepairTrial *trial);

/* One of the trials did harm. Refuses it if it is alone, and else halves the next rounds. */
void trials_narrow_down(TrialLog *log, RepairTrials *trials, RepairRefusal refusal,
                        const char *output);

/*
 * Notes trials that have passed their round. An action may lack several things, so a guess that
 * ends one complaint passes although the action still fails. It stays provisional, with all that
 * passes after it, until the action succeeds. Returns whether nothing is provisional any more.
 */
bool trials_accept(TrialLog *log, const RepairTrials *trials, const Standing *now);

/* Gives up the provisional guesses whose action still fails, and lets the others be tried again. */
void trials_abandon(TrialLog *log, const Standing *now);

void trials_announce(Arena *arena, const Frontend *frontend, const RepairTrials *trials);

/* Appends their edits without repeats, since two candidates may both make the same filegroup. */
void trials_add_edits(Arena *arena, const RepairTrials *trials, Strings *edits);

/* Adds the problems that still stand to the result. */
void trials_note_unmended(TrialLog *log, const Standing *standing, RepairResult *result);
