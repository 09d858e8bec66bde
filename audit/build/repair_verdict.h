/* Which of a round's trials have passed, to judge by its build and the one before. */
#pragma once

#include "audit/build/repair_trials.h"

typedef struct {
    Arena *arena;
    TrialLog *log;
    const Standing *before;
    const Standing *now;
} Round;

/* The outputs that the round changed, other than those that vary anyway. */
Strings round_changes(const Round *round);

/* Whether one of those may yet turn out to vary. Only a build without the trials can tell. */
bool round_needs_control(const Round *round);
void round_take_control(const Round *round, const Standing *control);

/* Refuses the trials that mended nothing, and returns the others. */
RepairTrials round_keep_helpful(const Round *round, const RepairTrials *trials);

/*
 * Of trials that must change no output, refuses those that are surely to blame for a change, and
 * returns the others. A change may remain for which none is surely to blame.
 */
RepairTrials round_keep_blameless(const Round *round, const RepairTrials *trials);
