#include "audit/build/audit.h"

#include <inttypes.h>
#include <sys/wait.h>

#include "audit/build/folder.h"
#include "audit/build/output_base.h"
#include "audit/build/plan.h"
#include "audit/build/repair_journal.h"
#include "audit/job/fetch_records.h"
#include "audit/stop_signals.h"
#include "base/path.h"
#include "base/program.h"
#include "bazel/client/workspace.h"
#include "bazel/names/stores.h"
#include "spawn/policy/policy.h"

/* Every refusal of a request happens here, before anything is changed. */
static int check_request(Audit *audit, AuditPlan *plan, Error *error)
{
    Arena *arena = audit->arena;
    const AuditOptions *options = &audit->options;
    const char *here = path_absolute(arena, ".", error);
    if (!here)
        return -1;
    plan->workspace = workspace_find_here(arena);
    if (!plan->workspace)
        return error_set(error, ENOENT, "%s is not in a Bazel workspace", here);
    if (options->out)
        audit->folder = path_join(arena, here, options->out);

    PolicyResult policy;
    Strings *roots = &plan->toolchain_roots;
    if (policy_read_rules(arena, options->report.policy, plan->workspace, &policy, error) < 0 ||
        reporting_add_toolchain_roots(arena, &options->report, policy.rules, roots, error) < 0 ||
        reporting_check(arena, &options->report, error) < 0)
        return -1;
    audit->rules = policy.rules;
    audit->settings = arena_printf(arena, "%016" PRIx64 " %s %s %d%d %s", policy.digest,
                                   options->profile ?: "", options->tracer ?: "", options->cached,
                                   options->remote, strings_join(arena, *roots, ":"));
    return audit_plan_check(plan, error);
}

/* Edits stay on trial if the machine stops during an `audit --fix`. */
static int undo_edits_on_trial(const Audit *audit, Error *error)
{
    int restored = journal_revert(audit->arena, audit->output_base, error);
    if (restored > 0)
        frontend_notice(audit->options.frontend, audit->arena,
                        "undid the edits that an earlier --fix left on trial in %d BUILD %s",
                        restored, restored == 1 ? "file" : "files");
    return restored;
}

Audit *audit_open(Arena *arena, const AuditOptions *options, const BazelCommand *command,
                  Error *error)
{
    Audit *audit = ARENA_NEW(arena, Audit);
    *audit = (Audit){.arena = arena, .options = *options};
    AuditPlan plan = {.arena = arena, .audit = audit, .given = command};
    if (check_request(audit, &plan, error) < 0)
        return NULL;
    const char *base = audit_base_open(arena, plan.workspace, options->output_base, error);
    if (!base)
        return NULL;
    audit->output_base = base;
    audit->execution_log = path_join(arena, base, AUDIT_EXECUTION_LOG);
    audit->folder = audit->folder ?: path_join(arena, base, STORE_RECORDS);

    Strings pruned = audit_bases_prune(arena);
    frontend_notice_some(options->frontend, arena, "removed the unused output base of ", &pruned);
    if (audit_plan_make(&plan, error) < 0 || undo_edits_on_trial(audit, error) < 0 ||
        watchdog_start(arena, base, &audit->watchdog, error) < 0)
        return NULL;
    return audit;
}

static int stop_server(const Audit *audit, Error *error)
{
    if (audit_base_end_server(audit->arena, audit->output_base) ||
        !audit_base_has_server(audit->arena, audit->output_base))
        return 0;
    /* The server has no process in sight: it was killed, or a wrapper runs it in a container. */
    Text output;
    Program program = {.argv = audit->shutdown.items, .quiet = true};
    return program_capture(audit->arena, &program, &output, error);
}

void audit_close(Audit *audit)
{
    Error ignored; /* a server that stays ends by itself when it is idle */
    stop_server(audit, &ignored);
    watchdog_dismiss(&audit->watchdog);
}

/* Passes a signal on, so that Bazel stops in good order. Ctrl-C reaches Bazel by itself. */
static int await_client(Audit *audit, pid_t client, const sigset_t *awaited)
{
    int status = 0;
    watchdog_watch(&audit->watchdog, client);
    while (waitpid(client, &status, WNOHANG) == 0) {
        siginfo_t info;
        if (sigwaitinfo(awaited, &info) < 0 || info.si_signo == SIGCHLD)
            continue;
        audit->interrupted = true;
        if (info.si_code != SI_KERNEL || info.si_signo == SIGHUP)
            kill(client, SIGTERM);
    }
    watchdog_watch(&audit->watchdog, 0);
    return program_exit_code(status);
}

static int run_bazel(Audit *audit, const AuditRound *round, Error *error)
{
    Arena *arena = audit->arena;
    BazelCommand command = audit->command;
    command.arguments = strings_concat(arena, command.arguments, round->options);
    if (round->only_analyses)
        strings_add(arena, &command.arguments, "--nobuild");
    Program program = {.argv = bazel_command_words(arena, &command).items, .quiet = round->quiet};

    sigset_t awaited = stop_signals(), before;
    sigaddset(&awaited, SIGCHLD);
    sigprocmask(SIG_BLOCK, &awaited, &before);
    pid_t client;
    int status = program_start(&program, audit->options.bazel_output, &client, error);
    if (status == 0)
        status = await_client(audit, client, &awaited);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return status;
}

/* Makes Bazel forget every action whose Record is not at hand. */
static int prepare_first_build(const Audit *audit, Error *error)
{
    Arena *arena = audit->arena;
    const char *base = audit->output_base, *folder = audit->folder;
    bool incremental = audit->options.incremental;
    if (audit_base_redirect_records(arena, base, audit->drop_in ? folder : NULL, error) < 0)
        return -1;
    bool remember = incremental && audit_base_matches(arena, base, folder, audit->settings);
    if (audited_folder_open(audit, error) < 0 || stop_server(audit, error) < 0 ||
        audit_base_reset(arena, base, remember, error) < 0)
        return -1;
    audit_base_note_last_records(arena, audit->bazel.workspace, folder);
    if (incremental && !remember)
        frontend_notice(audit->options.frontend, arena,
                        "there is no matching audit to continue, so every action runs");
    return 0;
}

static int prepare_next_build(Audit *audit, Error *error)
{
    audit->options.incremental = true; /* Bazel skips what an earlier round has built */
    if (audited_folder_open(audit, error) < 0)
        return -1;
    return audit_base_reset(audit->arena, audit->output_base, true, error);
}

int audit_build(Audit *audit, const AuditRound *round, Error *error)
{
    if (round->only_analyses)
        return run_bazel(audit, round, error);
    int prepared =
        audit->has_built ? prepare_next_build(audit, error) : prepare_first_build(audit, error);
    if (prepared < 0)
        return -1;
    audit->has_built = true;
    int exit_code = run_bazel(audit, round, error);

    SCOPED_ARENA Arena scratch = arena_like(audit->arena);
    const char *base = audit->output_base;
    if (exit_code < 0 ||
        (!audit->drop_in && fetch_records_publish(&scratch, base, audit->folder, error) < 0) ||
        audited_folder_close(&scratch, audit, exit_code, round->verify, error) < 0 ||
        audit_base_note(&scratch, base, audit->folder, audit->settings, error) < 0)
        return -1;
    return exit_code;
}

const Report *audit_report(const Audit *audit, Error *error)
{
    return reporting_run(audit->arena, audit->options.frontend, &audit->options.report,
                         audit->bazel.workspace, &STRINGS(audit->folder), error);
}
