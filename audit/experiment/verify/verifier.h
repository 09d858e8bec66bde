/*
 * A verification in the making, and its steps.
 *
 * No two ordinary runs have the same clock or the same path, so they cannot show what one
 * condition does. A *control* is a run in which both are pinned. Every other run is a control with
 * some conditions changed.
 *
 * The first rerun changes every Condition at once, so an action for which nothing matters costs one
 * run. One that differs then runs about a dozen times more: twice as a control, and once for each
 * condition. A condition that the sandbox or the action already fixes (TZ, a faked host name or
 * user, the path under "sealed") is left as it is, and so is a test's clock. An action that the
 * preloaded library makes fail is verified without it.
 */
#pragma once

#include "audit/experiment/kinds.h"

enum {
    CONDITION_COUNT = CONDITION__LINKS + 1
};

/* A set, with a bit for each Condition. */
typedef uint32_t Conditions;

#define CONDITION_BIT(condition) ((Conditions)1 << (condition))

/* Only the preloaded library changes these. */
#define CONDITIONS_PRELOADED                                                                       \
    (CONDITION_BIT(CONDITION__CLOCK) | CONDITION_BIT(CONDITION__LISTING_ORDER))

/* Both are changed on real files, and so only ever together with LINKS. */
#define CONDITIONS_OF_INPUTS                                                                       \
    (CONDITION_BIT(CONDITION__INPUT_TIMES) | CONDITION_BIT(CONDITION__INPUT_MODES))

typedef struct {
    Conditions changed;
    Strings absent;      /* files of the host */
    bool extra_variable; /* one that means nothing is added to the environment */
} Change;

typedef struct {
    Arena *arena;
    const Record *record;
    RerunSeries *series;
    Verification *verification;

    /* Each is turned off if the action fails with it, and so are the conditions that need it. */
    bool preloads;
    bool pins_path;
    Conditions changeable;

    Change change; /* of the run that is being made */
    Rerun *control, *second_control;
    bool flaky;         /* two controls ended differently */
    Rerun *all_changed; /* NULL once `changeable` is no longer what it changed */
    Rerun *one_changed[CONDITION_COUNT];
    /* These are made only if some file needs them. */
    Rerun *one_changed_again[CONDITION_COUNT], *all_changed_again, *extra_variable;
    Table reported; /* from an output and a set of conditions to their Variation */
} Verifier;

/* conditions.c: sets `changeable`, and notes why any other condition is not. */
void conditions_choose(Verifier *verifier);

/* Takes conditions out of `changeable`, and notes the reason. */
void conditions_give_up(Verifier *verifier, Conditions conditions, const char *reason);

/* Why --verify would prove nothing, although the action could be run again. */
Obstacle conditions_obstacle(Arena *arena, const Record *record);

/* runs.c: runs the action once, as a control with these changes. */
Rerun *verifier_run(Verifier *verifier, Change change);

/* The second at which a control's clock stands: one after every input was made. */
static inline int64_t verifier_frozen_at(const Verifier *verifier)
{
    return verifier->series->first.ended + 1;
}

/* Waits until every clock has moved on from a second, even a zip file's, which counts in twos. */
void wait_past(int64_t second);

/* Sets `control`. Fails if the action does not succeed however it is run. */
int control_establish(Verifier *verifier, Error *error);

/* A second control, at a later time. It is run when it is first asked for. */
const Rerun *control_repeat(Verifier *verifier);

/* clues.c: of two runs of which one failed, the line of its output that says why; or "". */
const char *clues_complaint(const Verifier *verifier, const Rerun *a, const Rerun *b);

/*
 * Inputs that the action read, and that are links to one file; or none. Of several such sets, it is
 * one that the run with real files names in its output.
 */
Strings clues_aliases(const Verifier *verifier, const Rerun *with_files);

/* isolate.c: finds which of the conditions matter to each file, once there is a control. */
void isolate_conditions(Verifier *verifier);
