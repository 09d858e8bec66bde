#include "audit/build/repair.h"

#include "audit/build/folder.h"
#include "audit/build/repair_journal.h"
#include "audit/build/repair_rounds.h"
#include "audit/stop_signals.h"
#include "base/folder.h"
#include "base/path.h"

typedef struct {
    Arena *arena;
    Audit *audit;
    const char *events_path;
    sigset_t stopping;    /* blocked, so that they are noticed only between steps */
    Standing kept;        /* of the BUILD files as they were last kept */
    Standing provisional; /* of those with `edits` too, if there are any */
    Strings edits;        /* that have passed, and wait for an action to succeed */
    Strings outputs;      /* that those changed */
    BuildEvents analysis; /* of the BUILD files as the user wrote them */
    Table failed_runs;    /* for standing_take */
    TrialLog log;
    RepairResult result;
    bool records_are_stale; /* they show edits that have been undone */
} Repair;

/* What the next round is compared with. */
static const Standing *standing(const Repair *repair)
{
    return repair->edits.count ? &repair->provisional : &repair->kept;
}

static int fail_if_interrupted(Repair *repair, Error *error)
{
    if (sigtimedwait(&repair->stopping, NULL, &(struct timespec){0}) > 0)
        repair->audit->interrupted = true;
    return repair->audit->interrupted ? error_set(error, EINTR, "interrupted") : 0;
}

static bool ran_to_its_end(int status)
{
    return status == 0 || status == BAZEL_BUILD_FAILED || status == BAZEL_TESTS_FAILED ||
           status == BAZEL_NO_TESTS;
}

/* Returns Bazel's exit code, or -1. Only the first build shows its messages. */
static int run_bazel(Repair *repair, AuditRound round, Error *error)
{
    Arena *arena = repair->arena;
    round.quiet = repair->audit->has_built;
    if (round.quiet && !round.only_analyses)
        strings_add_all(arena, &round.options,
                        STRINGS("--test_summary=none", "--test_output=summary"));
    strings_add(arena, &round.options, "--keep_going");
    strings_addf(arena, &round.options, "--build_event_binary_file=%s", repair->events_path);
    if (fail_if_interrupted(repair, error) < 0 ||
        folder_remove_path(arena, repair->events_path, error) < 0)
        return -1;
    int status = audit_build(repair->audit, &round, error);
    return fail_if_interrupted(repair, error) < 0 ? -1 : status;
}

/* Fails if Bazel stops short. `doing` completes "while ...". */
static int run_bazel_through(Repair *repair, AuditRound round, const char *doing, Error *error)
{
    int status = run_bazel(repair, round, error);
    if (status < 0 || ran_to_its_end(status))
        return status;
    return error_set(error, 0, "Bazel ended with status %d while %s", status, doing);
}

static int take_standing(Repair *repair, const Standing *before, Standing *out, Error *error)
{
    if (standing_take(repair->audit, before, &repair->failed_runs, out, error) < 0)
        return -1;
    return build_events_read(&out->arena, repair->events_path, &out->events, error);
}

static int rebuild(Repair *repair, Standing *out, Error *error)
{
    if (run_bazel_through(repair, (AuditRound){0}, "edits were tried", error) < 0)
        return -1;
    return take_standing(repair, standing(repair), out, error);
}

static int analyse(Repair *repair, Arena *arena, BuildEvents *out, Error *error)
{
    if (run_bazel_through(repair, (AuditRound){.only_analyses = true}, "it analysed", error) < 0)
        return -1;
    return build_events_read(arena, repair->events_path, out, error);
}

/* What came of writing some edits into the workspace's BUILD files. */
typedef struct {
    RepairJournal *journal;
    const char *refusal; /* NULL if they are in place; otherwise why they have been undone */
} Application;

/* Puts the provisional edits and the trials in place, and undoes them unless they analyse. */
static int apply(Repair *repair, Arena *arena, RepairTrials trials, Application *out, Error *error)
{
    const char *base = repair->audit->output_base;
    Strings edits = trials_edits(arena, repair->edits, trials);
    *out = (Application){.refusal = NOT_EDITABLE};
    if (journal_revert(arena, base, error) < 0)
        return -1;
    int previewed =
        edits.count ? buildozer_preview(arena, repair->audit, edits, &out->journal, error) : 0;
    if (previewed <= 0)
        return previewed;

    BuildEvents analysis;
    if (journal_begin(arena, base, out->journal, error) < 0 ||
        analyse(repair, arena, &analysis, error) < 0)
        return -1;
    bool analyses = build_events_still_analyse(&analysis, &repair->analysis);
    out->refusal = analyses ? NULL : "Bazel refused the edit";
    return analyses ? 0 : journal_revert(arena, base, error);
}

/* Bisects trials that were refused as a set, and adds to `admitted` those that can be applied. */
static int admit(Repair *repair, Arena *arena, RepairTrials *admitted, RepairTrials offered,
                 const char *refusal, Error *error)
{
    if (offered.count == 1) {
        trials_refuse(&repair->log, offered.items, refusal);
        return 0;
    }
    size_t middle = offered.count / 2;
    const RepairTrials halves[] = {{offered.items, middle},
                                   {offered.items + middle, offered.count - middle}};
    FOR_EACH_IN (const RepairTrials *half, halves, COUNT_OF(halves)) {
        FOR_EACH (const RepairTrial *trial, *half)
            LIST_ADD(arena, admitted, *trial);
        Application application;
        if (apply(repair, arena, *admitted, &application, error) < 0)
            return -1;
        if (!application.refusal)
            continue;
        admitted->count -= half->count;
        if (admit(repair, arena, admitted, *half, application.refusal, error) < 0)
            return -1;
    }
    return 0;
}

/* Builds once more without the trials, to learn which of the changed outputs vary anyway. */
static int run_control(Repair *repair, const Round *round, Error *error)
{
    frontend_notice(repair->audit->options.frontend, round->arena,
                    "building without them, to see whether %s varies anyway",
                    round_changes(round).items[0]);
    SCOPED(standing_release) Standing control = {0};
    if (apply(repair, round->arena, (RepairTrials){0}, &(Application){0}, error) < 0 ||
        standing_forget_others(repair->audit, round->before, error) < 0 ||
        rebuild(repair, &control, error) < 0)
        return -1;
    round_take_control(round, &control);
    return 0;
}

/* Returns 1 if all trials have passed, and are still in place; or 0, or -1. */
static int judge(Repair *repair, const Round *round, Error *error)
{
    if (!round_has_helped(round))
        return 0;
    if (!trials_keep_outputs(*round->trials))
        return 1;
    bool controlled = round_needs_control(round);
    if (controlled && run_control(repair, round, error) < 0)
        return -1;
    return round_has_kept_outputs(round) && !controlled;
}

static void replace_standing(Standing *old, Standing *new)
{
    standing_release(old);
    *old = *new;
    *new = (Standing){0};
}

/* Makes the provisional edits final. They are those of the journal. */
static int keep(Repair *repair, const RepairJournal *journal, Error *error)
{
    Arena *arena = repair->arena;
    if (journal_commit(arena, repair->audit->output_base, error) < 0)
        return -1;
    RepairResult *result = &repair->result;
    const char *workspace = path_resolve(arena, repair->audit->bazel.workspace);
    FOR_EACH_OF (const BuildFileChange *change, journal, changes)
        strings_addf(arena, &result->files, "%s", path_beneath(change->path, workspace));
    strings_add_all(arena, &result->edits, repair->edits);
    strings_add_all(arena, &result->outputs, repair->outputs);
    repair->edits = repair->outputs = (Strings){0};
    replace_standing(&repair->kept, &repair->provisional);
    repair->records_are_stale = false;
    return 0;
}

/* Builds with trials that are in place. Afterwards `trials` has those that need another build. */
static int try_trials(Repair *repair, Arena *arena, RepairTrials *trials,
                      const RepairJournal *journal, Error *error)
{
    repair_announce(arena, repair->audit->options.frontend, *trials);
    repair->records_are_stale = true;
    SCOPED(standing_release) Standing now = {0};
    if (rebuild(repair, &now, error) < 0)
        return -1;
    Round round = {arena, &repair->log, standing(repair), &now, trials};
    int passed = judge(repair, &round, error);
    if (passed <= 0)
        return passed < 0 ? -1 : standing_forget_others(repair->audit, round.before, error);

    FOR_EACH (const char *change, round_changes(&round))
        strings_add(repair->arena, &repair->outputs, arena_string(repair->arena, change));
    repair->edits = trials_edits(repair->arena, repair->edits, *trials);
    bool is_final = trials_accept(&repair->log, *trials, &now);
    trials->count = 0;
    replace_standing(&repair->provisional, &now);
    return is_final ? keep(repair, journal, error) : 0;
}

/* Drops the trials that fail until the rest pass together, and accepts those. */
static int run_round(Repair *repair, Arena *arena, RepairTrials trials, Error *error)
{
    while (trials.count) {
        Application application;
        if (apply(repair, arena, trials, &application, error) < 0)
            return -1;
        if (!application.refusal) {
            if (try_trials(repair, arena, &trials, application.journal, error) < 0)
                return -1;
            continue;
        }
        RepairTrials admitted = {0};
        if (admit(repair, arena, &admitted, trials, application.refusal, error) < 0)
            return -1;
        /* Bazel has just rejected this very set of edits; trying it again could loop. */
        if (admitted.count == trials.count)
            return error_set(error, 0, "Bazel's analysis of the same files gave two results");
        trials = admitted;
    }
    return journal_revert(arena, repair->audit->output_base, error);
}

/* Nothing is left to try for the actions that still fail, so the guesses for them have failed. */
static int abandon_provisional(Repair *repair, Error *error)
{
    trials_abandon(&repair->log, &repair->provisional);
    repair->edits = repair->outputs = (Strings){0};
    return standing_forget_others(repair->audit, &repair->kept, error);
}

static int run_rounds(Repair *repair, Error *error)
{
    for (bool first = true;; first = false) {
        SCOPED_ARENA Arena arena = arena_like(repair->arena);
        RepairTrials trials = trials_choose(&arena, &repair->log, standing(repair));
        if (!trials.count && !repair->edits.count)
            return 0;
        if (first && analyse(repair, repair->arena, &repair->analysis, error) < 0)
            return -1;
        int status = trials.count ? run_round(repair, &arena, trials, error)
                                  : abandon_provisional(repair, error);
        if (status < 0)
            return -1;
    }
}

static int build_and_repair(Repair *repair, bool verify, Error *error)
{
    int status = run_bazel(repair, (AuditRound){0}, error);
    if (!ran_to_its_end(status)) /* If it ran at all, the report says so. */
        return status < 0 ? -1 : 0;
    if (take_standing(repair, &(Standing){0}, &repair->kept, error) < 0 ||
        run_rounds(repair, error) < 0)
        return -1;
    if ((repair->records_are_stale || verify) &&
        run_bazel(repair, (AuditRound){.verify = verify}, error) < 0)
        return -1;
    repair->records_are_stale = false;
    Strings refused = repair->log.refused;
    return refused.count ? standing_store_refused(repair->audit, refused, error) : 0;
}

/* Undoes what is on trial, and marks Records that no longer match the files as interrupted. */
static int wind_up(Repair *repair, int status, Error *error)
{
    Audit *audit = repair->audit;
    Error later; /* the failure that led here is the one to report, unless an edit stays */
    bool interrupted = fail_if_interrupted(repair, &later) < 0;
    audit->options.incremental = true; /* or opening the folder would empty it */
    if (repair->records_are_stale || interrupted)
        audited_folder_open(audit, &later);
    if (journal_revert(repair->arena, audit->output_base, &later) < 0) {
        *error = later;
        return -1;
    }
    if (interrupted)
        return 0;
    if (status == 0)
        repair->result.unmended = trials_unmended(&repair->log, &repair->kept);
    return status;
}

int repair_run(Audit *audit, bool verify, Text *summary, Error *error)
{
    Arena *arena = audit->arena;
    Repair repair = {
        .arena = arena,
        .audit = audit,
        .events_path = path_join(arena, audit->output_base, "spinney-fix.events"),
        .stopping = stop_signals(),
        .log = {.arena = arena},
    };
    if (buildozer_check(arena, error) < 0)
        return -1;
    sigset_t before;
    sigprocmask(SIG_BLOCK, &repair.stopping, &before);
    int status = wind_up(&repair, build_and_repair(&repair, verify, error), error);
    standing_release(&repair.kept);
    standing_release(&repair.provisional);
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (status == 0 || repair.result.edits.count)
        repair_describe(repair.result, audit->interrupted, summary);
    return status;
}
