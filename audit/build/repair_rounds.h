/* The parts of a round of `audit --fix`. */
#pragma once

#include "audit/build/repair.h"
#include "bazel/client/query_events.h"
#include "proto/repair.pb-c.h"

/* repair_buildozer.c: the text of the edits. */

/* Fails, saying how to get it, unless buildozer runs from PATH. */
int buildozer_check(Arena *arena, Error *error);

/*
 * Works out what some lines of a command file would make of the workspace's BUILD files. Returns 1;
 * or 0 if buildozer refuses an edit, nothing would change, or a file is not the workspace's own or
 * is read-only; or -1.
 */
int buildozer_preview(Arena *arena, const Audit *audit, Strings edits, RepairJournal **out,
                      Error *error);

/* repair_standing.c: what a round's build shows, kept so that the next can be compared with it. */

/* An error or a warning that declaring a file would mend. */
typedef struct {
    const char *label;
    const char *action; /* its key in Standing.actions */
    const char *path;
    const char *key;    /* the label and the path, which name the problem in every round */
    const char *wanted; /* as in Finding */
    bool guess;
    bool is_unlisted;   /* a header or a module that no rule lists, which the best fix does */
    bool needs_target;  /* the best fix is to depend on a rule */
    bool keeps_outputs; /* the action already read the file, so no output may change */
    bool needs_success; /* the action failed, and only its success shows that this was the cause */
    Strings candidates;
} Problem;

typedef struct {
    bool exists; /* it has a Record; if not, all else is zero */
    bool succeeded;
    bool has_gaps;
    bool has_changed_input; /* which may explain a change to its own outputs */
    bool was_blocked;       /* it failed in an earlier round, and did not run in this one */
    const char *command;    /* only for an action with a problem that keeps its outputs */
    const char *run;        /* the Record's id */
    Strings paths;          /* of its errors and warnings */
    Strings wanted;         /* names */
} ActionState;

typedef struct {
    const char *action;
    uint64_t digest;
} BuiltOutput;

typedef struct {
    Arena arena;
    Table actions;          /* from a label and a first output to the ActionState */
    LIST(Problem) problems; /* sorted, so that a repair is repeatable */
    /* These tell what succeeds. A Record does not: it stays if a failure blocks its action. */
    BuildEvents events;
    Table logged;  /* the actions in Bazel's execution logs of the rounds so far */
    Table outputs; /* from an exec path to its BuiltOutput; the logs of tests are left out */
    Table changes; /* the same, for those that differ from the round before */
    const char *exec_root;
} Standing;

/*
 * Fills a zeroed Standing from the audit's folder, but for its `events`. `before` is the round to
 * compare the outputs with, and is zeroed for the first. `failed_runs` gathers the ids of all
 * rounds, also of those undone. standing_release must follow.
 */
int standing_take(const Audit *audit, const Standing *before, Table *failed_runs, Standing *out,
                  Error *error);
void standing_release(Standing *standing);

/* Never NULL. */
const ActionState *standing_action(const Standing *standing, const char *action);

/*
 * Removes the Record of each action that the standing does not have. Only an edit that was undone
 * gave rise to such an action, so no later build would replace its Record. Its outputs go too, so
 * that Bazel runs it again if another edit brings it back.
 */
int standing_forget_others(const Audit *audit, const Standing *standing, Error *error);

/* Stores BazelFacts.refused_candidates in the audit's folder, so that no report advises them. */
int standing_store_refused(const Audit *audit, Strings refused, Error *error);

/* repair_trials.c: which candidates a round tries, and what became of those before. */

/* Reasons for refusing a trial that several steps give. The summary quotes a problem's first. */
#define NOT_EDITABLE "its BUILD file or its rule cannot be edited"
#define DID_NOT_HELP "the edit did not help"

/* One candidate, with all the problems that have it as their next. */
typedef struct {
    const char *edits; /* lines */
    LIST(const Problem *) problems;
} RepairTrial;

typedef LIST(RepairTrial) RepairTrials;

typedef struct {
    Arena *arena;
    Table histories; /* by Problem.key */
    Strings refused; /* as BazelFacts.refused_candidates */
    LIST(struct ProvisionalTrial) provisional;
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
bool trials_keep_outputs(RepairTrials trials);

/* `earlier` and then the trials' edits, without repeats: two may both make the same filegroup. */
Strings trials_edits(Arena *arena, Strings earlier, RepairTrials trials);

/* Its problems do not get this trial again. */
void trials_refuse(TrialLog *log, const RepairTrial *trial, const char *reason);

/*
 * Its actions did not run, so the trial waits until others are accepted. If it is `set_aside`,
 * since another trial may be to blame, it also gets a last round to itself.
 */
void trials_postpone(TrialLog *log, const RepairTrial *trial, bool set_aside);

/*
 * Notes trials that have passed their round. An action may lack several things, so a guess that
 * ends one complaint passes although the action still fails. It stays provisional, with all that
 * passes after it, until the action succeeds. Returns whether nothing is provisional any more.
 */
bool trials_accept(TrialLog *log, RepairTrials trials, const Standing *now);

/* Gives up the provisional guesses whose action still fails, and lets the others be tried again. */
void trials_abandon(TrialLog *log, const Standing *now);

/* A sentence for each problem that still stands. */
Strings trials_unmended(TrialLog *log, const Standing *standing);

/* repair_verdict.c: which trials have passed, to judge by their build and the one before. */

typedef struct {
    Arena *arena;
    TrialLog *log;
    const Standing *before;
    const Standing *now;
    RepairTrials *trials; /* a check that fails leaves only those that deserve another build */
} Round;

/* Checks that each trial has mended something, and that nothing has broken. */
bool round_has_helped(const Round *round);

/* For trials that must change no output: checks that. */
bool round_has_kept_outputs(const Round *round);

/* The outputs that the round changed, other than those that vary anyway. */
Strings round_changes(const Round *round);

/* Whether one of those may yet turn out to vary. Only a build without the trials can tell. */
bool round_needs_control(const Round *round);
void round_take_control(const Round *round, const Standing *control);

/* repair_summary.c: what the user is told. */

typedef struct {
    Strings edits;   /* that were kept, as lines of a buildozer command file */
    Strings files;   /* that they changed, relative to the workspace */
    Strings outputs; /* the exec paths of those whose contents they changed */
    Strings unmended;
} RepairResult;

void repair_announce(Arena *arena, const Frontend *frontend, RepairTrials trials);
void repair_describe(RepairResult result, bool interrupted, Text *out);
