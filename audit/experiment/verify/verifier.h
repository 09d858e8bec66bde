/*
 * A verification in the making, and its steps.
 *
 * No two ordinary runs have the same clock or the same path, so they cannot show what one
 * condition does. A *control* is a run in which both are pinned. Every other run is a control with
 * some conditions changed.
 */
#pragma once

#include "audit/experiment/compare/snapshot.h"
#include "audit/experiment/verify/verify.h"
#include "forest/sandbox_folder.h"

enum {
    CONDITION_COUNT = CONDITION__LINKS + 1
};

/* A set, with a bit for each Condition. */
typedef uint32_t Conditions;

#define CONDITION_BIT(condition) ((Conditions)1 << (condition))

/* Both are changed on real files, and so only ever together with LINKS. */
#define CONDITIONS_OF_INPUTS                                                                       \
    (CONDITION_BIT(CONDITION__INPUT_TIMES) | CONDITION_BIT(CONDITION__INPUT_MODES))

typedef struct {
    Conditions changed;
    Strings absent;      /* files of the host */
    bool extra_variable; /* one that means nothing is added to the environment */
} TrialChange;

typedef enum {
    TRIAL_SUCCEEDED,
    TRIAL_FAILED,
    TRIAL_TIMED_OUT,
    TRIAL_NOT_RUN, /* the sandbox could not be made as it was asked for */
} TrialEnding;

/* One run, and what it made. */
typedef struct {
    TrialEnding ending;
    const char *obstacle;   /* for TRIAL_NOT_RUN */
    Snapshot outputs;       /* empty for a test, and after a failure */
    int64_t started, ended; /* seconds since 1970 */
} Trial;

typedef struct {
    Arena *arena;
    const Record *record;
    const VerifyOptions *options;
    Verification *verification;
    SandboxFolder scratch;
    bool is_test; /* only its result counts, and not its log */

    /* An action that cannot bear these loses them, and the conditions that need them. */
    bool preloads;
    bool pins_path;
    Conditions changeable;

    int64_t frozen_at; /* the second at which a control's clock stands */
    Trial first;       /* the Record's own run */
    Trial *control, *second_control;
    bool flaky; /* two controls ended differently */
} Verifier;

/* conditions.c: sets `changeable`, and notes why any other condition is not. */
void conditions_choose(Verifier *verifier);

/* Takes conditions out of `changeable`, and notes the reason. */
void conditions_give_up(Verifier *verifier, Conditions conditions, const char *reason);

/* Sets `skip` and returns true if a rerun would be unsafe, or would prove nothing. */
bool conditions_forbid_rerun(Verifier *verifier, const Diagnosis *diagnosis);

/* trial.c: runs the action once. Its outputs stay in the scratch folder. */
Trial *trial_run(Verifier *verifier, const TrialChange *change);

/* Frees the disk that a trial's outputs take. Its digests remain. */
void trial_discard(Verifier *verifier, const Trial *trial);

/* Waits until every clock has moved on from a second. A zip file's counts in twos, up or down. */
void trial_wait_past(int64_t second);

/* Whether one failed and the other did not, or their outputs differ. */
bool trials_differ(const Trial *a, const Trial *b);

/* control.c: sets `control`. False if the action does not succeed however it is run. */
bool control_establish(Verifier *verifier);

/* A second control, at a later time. It is run when it is first asked for. */
const Trial *control_repeat(Verifier *verifier);

/* absence.c: makes each file that an undeclared-read names absent. */
void absences_try(Verifier *verifier, const Diagnosis *diagnosis);

/* isolate.c: given a run with every condition changed, finds which of them matter to each file. */
void isolate_conditions(Verifier *verifier, Trial *all_changed);
