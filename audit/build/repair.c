#include "audit/build/repair.h"

#include "audit/build/folder.h"
#include "audit/build/repair_buildozer.h"
#include "audit/build/repair_journal.h"
#include "audit/build/repair_verdict.h"
#include "audit/stop_signals.h"
#include "base/folder.h"
#include "base/path.h"
#include "bazel/client/exit_code.h"

typedef struct {
    Arena *arena;
    Audit *audit;
    const RepairOptions *options;
    const char *output_base;
    const char *events_path;
    RepairResult *result;
    sigset_t stopping;    /* blocked, so that they are noticed only between steps */
    Standing kept;        /* of the BUILD files as they were last kept */
    Standing provisional; /* of those with `edits` too, if there are any */
    Strings edits;        /* that have passed, and wait for an action to succeed */
    Strings outputs;      /* that those changed */
    BuildEvents analysis; /* of the BUILD files as the user wrote them */
    Table failed_runs;    /* for standing_note_blocked */
    TrialLog log;
    bool has_built;
    bool records_are_stale; /* they show edits that have been undone */
} Repair;

/* What the next round is compared with. */
static const Standing *standing(const Repair *repair)
{
    return repair->edits.count ? &repair->provisional : &repair->kept;
}

static bool was_interrupted(Repair *repair)
{
    if (audit_was_interrupted(repair->audit) ||
        sigtimedwait(&repair->stopping, NULL, &(struct timespec){0}) > 0)
        repair->result->interrupted = true;
    return repair->result->interrupted;
}

static int fail_if_interrupted(Repair *repair, Error *error)
{
    return was_interrupted(repair) ? error_set(error, EINTR, "interrupted") : 0;
}

static bool ran_to_its_end(int status)
{
    return status == 0 || status == BAZEL_BUILD_FAILED || status == BAZEL_TESTS_FAILED ||
           status == BAZEL_NO_TESTS;
}

/* Adds the options of every round, and removes the events of the one before. */
static int prepare(Repair *repair, AuditRound *round, Error *error)
{
    Arena *arena = repair->arena;
    strings_add(arena, &round->options, "--keep_going");
    strings_add(arena, &round->options, build_events_option(arena, repair->events_path));
    if (fail_if_interrupted(repair, error) < 0)
        return -1;
    return folder_remove_path(arena, repair->events_path, error);
}

/* Returns Bazel's exit code, or -1. Only the first build shows its messages. */
static int build(Repair *repair, bool verify, Error *error)
{
    AuditRound round = {.quiet = repair->has_built, .verify = verify};
    repair->has_built = true;
    if (round.quiet) {
        strings_add(repair->arena, &round.options, "--test_summary=none");
        strings_add(repair->arena, &round.options, "--test_output=summary");
    }
    if (prepare(repair, &round, error) < 0)
        return -1;
    int status = audit_build(repair->audit, &round, error);
    return fail_if_interrupted(repair, error) < 0 ? -1 : status;
}

static int take_standing(Repair *repair, const Standing *before, Standing *out, Error *error)
{
    if (standing_take(repair->arena, repair->audit, repair->events_path, before, out, error) < 0)
        return -1;
    standing_note_blocked(out, repair->arena, &repair->failed_runs);
    return 0;
}

static int rebuild(Repair *repair, Standing *out, Error *error)
{
    int status = build(repair, false, error);
    if (status < 0)
        return -1;
    if (!ran_to_its_end(status))
        return error_set(error, 0, "Bazel ended with status %d while edits were tried", status);
    return take_standing(repair, standing(repair), out, error);
}

/* Removes the Records and outputs of actions that existed only under edits that are now undone. */
static int forget_undone(const Repair *repair, Error *error)
{
    return built_actions_forget_others(repair->arena, audit_folder(repair->audit),
                                       repair->kept.exec_root, &standing(repair)->built, error);
}

static int analyse(Repair *repair, Arena *arena, BuildEvents *out, Error *error)
{
    AuditRound round = {.quiet = true};
    strings_add(arena, &round.options, "--nobuild");
    if (prepare(repair, &round, error) < 0)
        return -1;
    int status = audit_run_bazel(repair->audit, &round, error);
    if (status < 0 || fail_if_interrupted(repair, error) < 0)
        return -1;
    if (!ran_to_its_end(status))
        return error_set(error, 0, "Bazel ended with status %d while it analysed", status);
    return build_events_read(arena, repair->events_path, out, error);
}

/* What came of writing some edits into the workspace's BUILD files. */
typedef struct {
    RepairJournal *journal; /* NULL if they are refused, and have been undone */
    RepairRefusal refusal;
} Application;

/* Puts the provisional edits and the trials in place, and undoes them unless Bazel analyses them.
 */
static int apply(Repair *repair, Arena *arena, const RepairTrials *trials, Application *out,
                 Error *error)
{
    Strings edits = {0};
    strings_add_all(arena, &edits, &repair->edits);
    trials_add_edits(arena, trials, &edits);
    const char *copies = path_join(arena, repair->output_base, "spinney-fix.copies");
    RepairJournal *journal = NULL;
    *out = (Application){NULL, REFUSAL_NOT_EDITABLE};
    if (journal_revert(arena, repair->output_base, error) < 0)
        return -1;
    if (!edits.count)
        return 0;
    int previewed = buildozer_preview(arena, audit_bazel(repair->audit)->workspace, copies, &edits,
                                      &journal, error);
    if (previewed <= 0)
        return previewed;

    BuildEvents analysis;
    if (journal_begin(arena, repair->output_base, journal, error) < 0 ||
        analyse(repair, arena, &analysis, error) < 0)
        return -1;
    if (build_events_still_analyse(&analysis, &repair->analysis)) {
        out->journal = journal;
        return 0;
    }
    out->refusal = REFUSAL_ANALYSIS;
    return journal_revert(arena, repair->output_base, error) < 0 ? -1 : 0;
}

/* Bisects trials that were refused as a set, and adds to `admitted` those that can be applied. */
static int admit(Repair *repair, Arena *arena, RepairTrials *admitted, RepairTrials offered,
                 RepairRefusal refusal, Error *error)
{
    if (offered.count == 1) {
        trials_refuse(&repair->log, &offered.items[0], refusal, NULL);
        return 0;
    }
    size_t half = offered.count / 2;
    const RepairTrials halves[] = {{offered.items, half},
                                   {offered.items + half, offered.count - half}};
    FOR_EACH_IN (const RepairTrials *halve, halves, COUNT_OF(halves)) {
        size_t before = admitted->count;
        for (size_t j = 0; j < halve->count; j++)
            LIST_ADD(arena, admitted, halve->items[j]);
        Application application;
        if (apply(repair, arena, admitted, &application, error) < 0)
            return -1;
        if (application.journal)
            continue;
        admitted->count = before;
        if (admit(repair, arena, admitted, *halve, application.refusal, error) < 0)
            return -1;
    }
    return 0;
}

/* Builds once more without the trials, to learn which of the changed outputs vary anyway. */
static int run_control(Repair *repair, const Round *round, Error *error)
{
    Arena *arena = round->arena;
    frontend_notice(repair->options->frontend, arena,
                    "building without them, to see whether %s varies anyway",
                    round_changes(round).items[0]);
    Application application;
    SCOPED(standing_release) Standing control = {0};
    if (apply(repair, arena, &(RepairTrials){0}, &application, error) < 0 ||
        forget_undone(repair, error) < 0 || rebuild(repair, &control, error) < 0)
        return -1;
    round_take_control(round, &control);
    return 0;
}

/* Returns 1 if all trials have passed. Otherwise it leaves those that deserve another build. */
static int judge(Repair *repair, const Round *round, RepairTrials *trials, Error *error)
{
    size_t count = trials->count;
    *trials = round_keep_helpful(round, trials);
    if (trials->count < count)
        return 0;
    if (!build_events_still_succeed(&round->now->events, &round->before->events)) {
        trials_narrow_down(&repair->log, trials, REFUSAL_BREAKS_ACTION, NULL);
        return 0;
    }
    if (!trials_keep_outputs(trials))
        return 1;

    bool controlled = round_needs_control(round);
    if (controlled && run_control(repair, round, error) < 0)
        return -1;
    *trials = round_keep_blameless(round, trials);
    if (trials->count < count)
        return 0;
    Strings changes = round_changes(round);
    if (changes.count)
        trials_narrow_down(&repair->log, trials, REFUSAL_CHANGES_OUTPUT, changes.items[0]);
    return !changes.count && !controlled;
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
    if (journal_commit(arena, repair->output_base, error) < 0)
        return -1;
    RepairResult *result = repair->result;
    const char *workspace = path_resolve(arena, audit_bazel(repair->audit)->workspace);
    FOR_EACH_OF (const BuildFileChange *change, journal, changes)
        strings_add(arena, &result->files,
                    arena_string(arena, path_beneath(change->path, workspace)));
    strings_sort_unique(&result->files);
    strings_add_all(arena, &result->edits, &repair->edits);
    strings_add_all(arena, &result->outputs, &repair->outputs);
    strings_sort_unique(&result->outputs);
    repair->edits = repair->outputs = (Strings){0};
    replace_standing(&repair->kept, &repair->provisional);
    repair->records_are_stale = false;
    return 0;
}

/* Builds with trials that are in place. Afterwards `trials` has those that need another build. */
static int try_trials(Repair *repair, Arena *arena, RepairTrials *trials,
                      const RepairJournal *journal, Error *error)
{
    trials_announce(arena, repair->options->frontend, trials);
    repair->records_are_stale = true;
    SCOPED(standing_release) Standing now = {0};
    if (rebuild(repair, &now, error) < 0)
        return -1;
    Round round = {arena, &repair->log, standing(repair), &now};
    int passed = judge(repair, &round, trials, error);
    if (passed <= 0)
        return passed < 0 ? -1 : forget_undone(repair, error);

    FOR_EACH (const char *change, round_changes(&round))
        strings_add(repair->arena, &repair->outputs, arena_string(repair->arena, change));
    trials_add_edits(repair->arena, trials, &repair->edits);
    bool is_final = trials_accept(&repair->log, trials, &now);
    trials->count = 0;
    replace_standing(&repair->provisional, &now);
    return is_final ? keep(repair, journal, error) : 0;
}

/* Drops the trials that fail until the rest pass together, and accepts those. */
static int run_round(Repair *repair, Arena *arena, RepairTrials trials, Error *error)
{
    while (trials.count) {
        Application application;
        if (apply(repair, arena, &trials, &application, error) < 0)
            return -1;
        if (application.journal) {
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
    return journal_revert(arena, repair->output_base, error) < 0 ? -1 : 0;
}

/* Nothing is left to try for the actions that still fail, so the guesses for them have failed. */
static int abandon_provisional(Repair *repair, Error *error)
{
    trials_abandon(&repair->log, &repair->provisional);
    repair->edits = repair->outputs = (Strings){0};
    return forget_undone(repair, error);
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

static int build_and_repair(Repair *repair, Error *error)
{
    int status = build(repair, false, error);
    if (status < 0)
        return -1;
    if (!ran_to_its_end(status)) /* The report says so. */
        return 0;
    if (take_standing(repair, &(Standing){0}, &repair->kept, error) < 0 ||
        run_rounds(repair, error) < 0)
        return -1;
    bool verify = repair->options->verify;
    if ((repair->records_are_stale || verify) && build(repair, verify, error) < 0)
        return -1;
    repair->records_are_stale = false;
    return repair_index_note_refused(repair->arena, audit_folder(repair->audit),
                                     &repair->log.refused, error);
}

/* Undoes what is on trial, and marks Records that no longer match the files as interrupted. */
static int wind_up(Repair *repair, int status, Error *error)
{
    bool interrupted = was_interrupted(repair);
    if (repair->records_are_stale || interrupted) {
        AuditedBuild stopped = {.folder = audit_folder(repair->audit), .incremental = true};
        Error ignored; /* the failure that led here is the one to report */
        audited_folder_open(repair->arena, &stopped, &ignored);
    }
    Error undoing;
    if (journal_revert(repair->arena, repair->output_base, &undoing) < 0) {
        *error = undoing;
        return -1;
    }
    if (interrupted)
        return 0;
    if (status == 0)
        trials_note_unmended(&repair->log, &repair->kept, repair->result);
    return status;
}

int repair_recover(Arena *arena, const Audit *audit, const Frontend *frontend, Error *error)
{
    int restored = journal_revert(arena, audit_output_base(audit), error);
    if (restored > 0)
        frontend_notice(frontend, arena,
                        "undid the edits that an earlier --fix left on trial in %d BUILD %s",
                        restored, restored == 1 ? "file" : "files");
    return restored < 0 ? -1 : 0;
}

int repair_run(Arena *arena, Audit *audit, const RepairOptions *options, RepairResult *out,
               Error *error)
{
    *out = (RepairResult){0};
    Repair repair = {
        .arena = arena,
        .audit = audit,
        .options = options,
        .output_base = audit_output_base(audit),
        .events_path = path_join(arena, audit_output_base(audit), "spinney-fix.events"),
        .result = out,
        .stopping = stop_signals(),
        .log = {.arena = arena},
    };
    if (buildozer_check(arena, error) < 0)
        return -1;
    sigset_t before;
    sigprocmask(SIG_BLOCK, &repair.stopping, &before);
    JournalGuardian guardian;
    int status = journal_guardian_start(arena, repair.output_base, &guardian, error);
    if (status == 0) {
        status = build_and_repair(&repair, error);
        status = wind_up(&repair, status, error);
        journal_guardian_stop(&guardian);
    }
    standing_release(&repair.kept);
    standing_release(&repair.provisional);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return status;
}
