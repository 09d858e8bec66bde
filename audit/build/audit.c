#include "audit/build/audit.h"

#include <inttypes.h>
#include <sys/wait.h>

#include "audit/build/folder.h"
#include "audit/build/log_import.h"
#include "audit/build/origin.h"
#include "audit/build/plan.h"
#include "audit/build/watchdog.h"
#include "audit/job/fetch_records.h"
#include "audit/stop_signals.h"
#include "base/path.h"
#include "base/processors.h"
#include "base/program.h"
#include "bazel/client/workspace.h"
#include "spawn/policy/policy.h"

struct Audit {
    Arena *arena;
    AuditOptions options;
    AuditPlan plan;
    AuditedBuild build;   /* what all rounds have in common */
    const char *settings; /* what changes a Record without making Bazel rerun its action */
    Watchdog watchdog;
    bool has_built;
    bool interrupted;
};

static int read_policy(Audit *audit, Error *error)
{
    Arena *arena = audit->arena;
    const AuditOptions *options = &audit->options;
    PolicyResult policy;
    if (policy_read_rules(arena, options->report.policy, audit->plan.workspace, &policy, error) < 0)
        return -1;
    Strings *roots = &audit->plan.toolchain_roots;
    if (reporting_add_toolchain_roots(arena, &options->report, policy.rules, roots, error) < 0)
        return -1;
    audit->build.rules = policy.rules;
    audit->settings =
        arena_printf(arena, "%016" PRIx64 " %s %s %d%d %s", policy.digest, options->profile ?: "",
                     options->tracer ?: "", options->cached, options->remote,
                     strings_join(arena, roots->items, roots->count, ":"));
    return 0;
}

static void describe_build(Audit *audit)
{
    const AuditOptions *options = &audit->options;
    const AuditPlan *plan = &audit->plan;
    audit->build = (AuditedBuild){
        .frontend = options->frontend,
        .rules = audit->build.rules,
        .folder = plan->folder,
        .output_base = plan->base.path,
        .incremental = options->incremental,
        .execution_log = plan->base.execution_log,
        .bazel = plan->bazel,
        .origin = origin_describe(audit->arena, plan->workspace, plan->given, &plan->rc),
        .user_path = log_user_path(audit->arena, &plan->rc),
        .drop_in = plan->drop_in,
        .jobs = bazel_options_jobs(audit->arena, &plan->rc, processors_count()),
        .tracer = options->tracer,
        .experiments = {.discover_all = options->discover, .prove = true},
    };
}

/* Every refusal of a request happens here, before anything is changed. */
static int check_request(Audit *audit, Error *error)
{
    Arena *arena = audit->arena;
    AuditPlan *plan = &audit->plan;
    const char *here = path_absolute(arena, ".", error);
    if (!here)
        return -1;
    plan->workspace = workspace_find(arena, here);
    if (!plan->workspace)
        return error_set(error, ENOENT, "%s is not in a Bazel workspace", here);
    if (audit->options.out)
        plan->folder = path_join(arena, here, audit->options.out);
    if (read_policy(audit, error) < 0 || reporting_check(arena, &audit->options.report, error) < 0)
        return -1;
    return audit_plan_check(plan, error);
}

Audit *audit_open(Arena *arena, const AuditOptions *options, const BazelCommand *command,
                  Error *error)
{
    Audit *audit = ARENA_NEW(arena, Audit);
    *audit = (Audit){.arena = arena, .options = *options};
    AuditPlan *plan = &audit->plan;
    *plan = (AuditPlan){.arena = arena, .options = &audit->options, .given = command};
    if (check_request(audit, error) < 0 ||
        audit_base_open(arena, plan->workspace, options->output_base, &plan->base, error) < 0)
        return NULL;

    Strings pruned = audit_bases_prune(arena);
    frontend_notice_some(options->frontend, arena, "removed the unused output base of ", &pruned);
    plan->folder = plan->folder ?: plan->base.records;
    if (audit_plan_make(plan, error) < 0 ||
        watchdog_start(arena, &plan->base, &audit->watchdog, error) < 0)
        return NULL;
    describe_build(audit);
    return audit;
}

static int stop_server(const Audit *audit, Error *error)
{
    if (audit_base_end_server(audit->arena, &audit->plan.base) ||
        !audit_base_has_server(audit->arena, &audit->plan.base))
        return 0;
    /* The server has no process in sight: it was killed, or a wrapper runs it in a container. */
    Text output;
    Program program = {.argv = audit->plan.shutdown.items, .quiet = true};
    return program_capture(audit->arena, &program, &output, error) < 0 ? -1 : 0;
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

int audit_run_bazel(Audit *audit, const AuditRound *round, Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(audit->arena);
    BazelCommand command = audit->plan.command;
    command.arguments = (Strings){0};
    strings_add_all(&scratch, &command.arguments, &audit->plan.command.arguments);
    strings_add_all(&scratch, &command.arguments, &round->options);
    Strings words = bazel_command_words(&scratch, &command);
    Program program = {.argv = words.items, .quiet = round->quiet};

    sigset_t awaited = stop_signals();
    sigaddset(&awaited, SIGCHLD);
    sigset_t before;
    sigprocmask(SIG_BLOCK, &awaited, &before);
    pid_t client;
    int status = program_start(&program, audit->options.bazel_output, &client, error);
    if (status == 0)
        status = await_client(audit, client, &awaited);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return status;
}

/* Makes Bazel forget every action whose Record is not at hand. */
static int prepare_first_build(Audit *audit, const AuditedBuild *build, Error *error)
{
    Arena *arena = audit->arena;
    const AuditBase *base = &audit->plan.base;
    if (audit_base_redirect_records(arena, base, build->drop_in ? build->folder : NULL, error) < 0)
        return -1;
    bool remember =
        build->incremental && audit_base_matches(arena, base, build->folder, audit->settings);
    if (audited_folder_open(arena, build, error) < 0 || stop_server(audit, error) < 0 ||
        audit_base_reset(arena, base, remember, error) < 0)
        return -1;
    audit_base_note_last_records(arena, build->bazel.workspace, build->folder);
    if (build->incremental && !remember)
        frontend_notice(build->frontend, arena,
                        "there is no matching audit to continue, so every action runs");
    return 0;
}

static int prepare_next_build(Audit *audit, const AuditedBuild *build, Error *error)
{
    if (audited_folder_open(audit->arena, build, error) < 0)
        return -1;
    return audit_base_reset(audit->arena, &audit->plan.base, true, error);
}

int audit_build(Audit *audit, const AuditRound *round, Error *error)
{
    AuditedBuild build = audit->build;
    build.experiments.verify = round->verify;
    build.incremental |= audit->has_built;
    int prepared = audit->has_built ? prepare_next_build(audit, &build, error)
                                    : prepare_first_build(audit, &build, error);
    if (prepared < 0)
        return -1;
    audit->has_built = true;
    build.exit_code = audit_run_bazel(audit, round, error);
    if (build.exit_code < 0)
        return -1;
    build.interrupted = audit->interrupted;

    SCOPED_ARENA Arena scratch = arena_like(audit->arena);
    if (!build.drop_in &&
        fetch_records_publish(&scratch, audit->plan.base.path, build.folder, error) < 0)
        return -1;
    if (audited_folder_close(&scratch, &build, error) < 0 ||
        audit_base_note(&scratch, &audit->plan.base, build.folder, audit->settings, error) < 0)
        return -1;
    audit->interrupted = build.interrupted;
    return build.exit_code;
}

const Report *audit_report(Arena *arena, const Audit *audit, Error *error)
{
    Strings paths = {0};
    strings_add(arena, &paths, audit->build.folder);
    return reporting_run(arena, audit->options.frontend, &audit->options.report,
                         audit->plan.bazel.workspace, &paths, error);
}

const BazelClient *audit_bazel(const Audit *audit)
{
    return &audit->plan.bazel;
}

const Rules *audit_rules(const Audit *audit)
{
    return audit->build.rules;
}

const char *audit_folder(const Audit *audit)
{
    return audit->build.folder;
}

const char *audit_output_base(const Audit *audit)
{
    return audit->plan.base.path;
}

bool audit_was_interrupted(const Audit *audit)
{
    return audit->interrupted;
}
