#include "audit/build/repair.h"

#include "audit/build/folder.h"
#include "audit/build/repair_buildozer.h"
#include "audit/build/repair_journal.h"
#include "audit/build/repair_trials.h"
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
    Standing standing;    /* of the BUILD files as they were last kept */
    BuildEvents analysis; /* of the BUILD files as the user wrote them */
    TrialLog log;
    size_t most_trials; /* in a round; halved to find the edit that breaks an action */
    size_t builds;
    bool records_are_stale; /* they show edits that have been undone */
} Repair;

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

/* Returns Bazel's exit code, or -1. Only the first build shows its messages. */
static int build(Repair *repair, bool verify, Error *error)
{
    AuditRound round = {.quiet = repair->builds > 0, .verify = verify};
    repair->builds++;
    strings_add(repair->arena, &round.options, "--keep_going");
    strings_add(repair->arena, &round.options,
                build_events_option(repair->arena, repair->events_path));
    if (round.quiet) {
        strings_add(repair->arena, &round.options, "--test_summary=none");
        strings_add(repair->arena, &round.options, "--test_output=summary");
    }
    if (fail_if_interrupted(repair, error) < 0 ||
        folder_remove_path(repair->arena, repair->events_path, error) < 0)
        return -1;
    int status = audit_build(repair->audit, &round, error);
    return fail_if_interrupted(repair, error) < 0 ? -1 : status;
}

static int rebuild(Repair *repair, Standing *out, Error *error)
{
    int status = build(repair, false, error);
    if (status < 0)
        return -1;
    if (!ran_to_its_end(status))
        return error_set(error, 0, "Bazel ended with status %d while edits were tried", status);
    return standing_take(repair->arena, repair->audit, repair->events_path, out, error);
}

static int analyse(Repair *repair, Arena *arena, BuildEvents *out, Error *error)
{
    const char *events = repair->events_path;
    AuditRound round = {.quiet = true};
    strings_add(arena, &round.options, "--nobuild");
    strings_add(arena, &round.options, "--keep_going");
    strings_add(arena, &round.options, build_events_option(arena, events));
    if (fail_if_interrupted(repair, error) < 0 || folder_remove_path(arena, events, error) < 0)
        return -1;
    int status = audit_run_bazel(repair->audit, &round, error);
    if (status < 0 || fail_if_interrupted(repair, error) < 0)
        return -1;
    if (!ran_to_its_end(status))
        return error_set(error, 0, "Bazel ended with status %d while it analysed", status);
    return build_events_read(arena, events, out, error);
}

/* The edits that are in the workspace's files, if they analyse; or else why not. */
typedef struct {
    RepairJournal *journal; /* NULL if they are refused, and have been undone */
    RepairRefusal refusal;
} Application;

static int apply(Repair *repair, Arena *arena, const RepairTrials *trials, Application *out,
                 Error *error)
{
    Strings edits = trials_edits(arena, trials);
    const char *copies = path_join(arena, repair->output_base, "spinney-fix.copies");
    RepairJournal *journal = NULL;
    *out = (Application){NULL, REFUSAL_NOT_EDITABLE};
    if (journal_revert(arena, repair->output_base, error) < 0)
        return -1;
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

/* Of trials that are refused together, adds to `admitted` those that can join it, by halving. */
static int admit(Repair *repair, Arena *arena, RepairTrials *admitted, RepairTrials offered,
                 RepairRefusal refusal, Error *error)
{
    if (offered.count == 1) {
        trials_refuse(&repair->log, &offered.items[0], refusal);
        return 0;
    }
    size_t half = offered.count / 2;
    const RepairTrials halves[] = {{offered.items, half},
                                   {offered.items + half, offered.count - half}};
    for (size_t i = 0; i < COUNT_OF(halves); i++) {
        size_t before = admitted->count;
        for (size_t j = 0; j < halves[i].count; j++)
            ARENA_PUSH(arena, admitted->items, admitted->count, halves[i].items[j]);
        Application application;
        if (apply(repair, arena, admitted, &application, error) < 0)
            return -1;
        if (application.journal)
            continue;
        admitted->count = before;
        if (admit(repair, arena, admitted, halves[i], application.refusal, error) < 0)
            return -1;
    }
    return 0;
}

/* Refuses the trials that did no good, and returns those that are worth a round without them. */
static RepairTrials judge_trials(Repair *repair, Arena *arena, const RepairTrials *trials,
                                 const Standing *now)
{
    RepairTrials helpful = {0};
    for (size_t i = 0; i < trials->count; i++) {
        const RepairTrial *trial = &trials->items[i];
        bool helped = false;
        bool blocked = true;
        for (size_t j = 0; j < trial->problem_count; j++) {
            helped = helped || standing_has_mended(now, &repair->standing, trial->problems[j]);
            blocked = blocked && standing_was_blocked(now, &repair->standing, trial->problems[j]);
        }
        if (helped)
            ARENA_PUSH(arena, helpful.items, helpful.count, *trial);
        else
            trials_refuse(&repair->log, trial, blocked ? REFUSAL_BLOCKED : REFUSAL_FINDING_STAYS);
    }
    if (helpful.count < trials->count ||
        build_events_still_succeed(&now->events, &repair->standing.events))
        return helpful;
    if (trials->count == 1) {
        trials_refuse(&repair->log, &trials->items[0], REFUSAL_BREAKS_ACTION);
        repair->most_trials = SIZE_MAX;
    } else {
        repair->most_trials = trials->count / 2;
    }
    return (RepairTrials){0};
}

static int keep(Repair *repair, const RepairTrials *trials, const RepairJournal *journal,
                Error *error)
{
    Arena *arena = repair->arena;
    if (journal_commit(arena, repair->output_base, error) < 0)
        return -1;
    RepairResult *result = repair->result;
    Strings edits = trials_edits(arena, trials);
    strings_add_all(arena, &result->edits, &edits);
    const char *workspace = path_resolve(arena, audit_bazel(repair->audit)->workspace);
    for (size_t i = 0; i < journal->n_changes; i++)
        strings_add(arena, &result->files,
                    arena_string(arena, path_beneath(journal->changes[i]->path, workspace)));
    strings_sort_unique(&result->files);
    /* An edit that mended one of its problems is not offered again to those that it left. */
    for (size_t i = 0; i < trials->count; i++)
        trials_refuse(&repair->log, &trials->items[i], REFUSAL_FINDING_STAYS);
    trials_unblock(&repair->log);
    return 0;
}

/* Drops the trials that fail until the rest pass together, and keeps those. */
static int run_round(Repair *repair, Arena *arena, RepairTrials trials, Error *error)
{
    while (trials.count) {
        Application application;
        if (apply(repair, arena, &trials, &application, error) < 0)
            return -1;
        if (!application.journal) {
            RepairTrials admitted = {0};
            if (admit(repair, arena, &admitted, trials, application.refusal, error) < 0)
                return -1;
            /* They were just refused together. Another try could go the same way for ever. */
            if (admitted.count == trials.count)
                return error_set(error, 0, "Bazel's analysis of the same files gave two results");
            trials = admitted;
            continue;
        }

        frontend_notice(repair->options->frontend, arena, "trying %zu %s", trials.count,
                        trials.count == 1 ? "fix" : "fixes");
        repair->records_are_stale = true;
        SCOPED(standing_release) Standing now = {0};
        if (rebuild(repair, &now, error) < 0)
            return -1;
        RepairTrials helpful = judge_trials(repair, arena, &trials, &now);
        if (helpful.count == trials.count) {
            if (keep(repair, &trials, application.journal, error) < 0)
                return -1;
            standing_release(&repair->standing);
            repair->standing = now;
            now = (Standing){0};
            repair->records_are_stale = false;
            return 0;
        }
        trials = helpful;
    }
    return journal_revert(arena, repair->output_base, error) < 0 ? -1 : 0;
}

static int run_rounds(Repair *repair, Error *error)
{
    int status = build(repair, false, error);
    if (status < 0)
        return -1;
    if (!ran_to_its_end(status)) /* the report says so */
        return 0;
    if (standing_take(repair->arena, repair->audit, repair->events_path, &repair->standing, error) <
        0)
        return -1;
    for (bool first = true;; first = false) {
        SCOPED_ARENA Arena arena = arena_like(repair->arena);
        RepairTrials trials = trials_choose(&arena, &repair->log, &repair->standing, false);
        if (!trials.count)
            trials = trials_choose(&arena, &repair->log, &repair->standing, true);
        if (!trials.count)
            break;
        if (trials.count > repair->most_trials)
            trials.count = repair->most_trials;
        if (first && analyse(repair, repair->arena, &repair->analysis, error) < 0)
            return -1;
        if (run_round(repair, &arena, trials, error) < 0)
            return -1;
    }
    bool verify = repair->options->verify;
    if ((repair->records_are_stale || verify) && build(repair, verify, error) < 0)
        return -1;
    repair->records_are_stale = false;
    return 0;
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
        trials_note_unmended(&repair->log, &repair->standing, repair->result);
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
        .most_trials = SIZE_MAX,
    };
    if (buildozer_check(arena, error) < 0)
        return -1;
    sigset_t before;
    sigprocmask(SIG_BLOCK, &repair.stopping, &before);
    JournalGuardian guardian;
    int status = journal_guardian_start(arena, repair.output_base, &guardian, error);
    if (status == 0) {
        status = run_rounds(&repair, error);
        status = wind_up(&repair, status, error);
        journal_guardian_stop(&guardian);
    }
    standing_release(&repair.standing);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return status;
}
