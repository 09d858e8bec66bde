#include "audit/build/audit.h"

#include <inttypes.h>
#include <sys/wait.h>

#include "audit/build/folder.h"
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
    AuditBase base;
    AuditPlan plan;
    AuditedBuild build; /* what all rounds have in common */
    Origin *origin;
    const Rules *rules;
    const char *settings; /* what changes a Record without making Bazel rerun its action */
    Watchdog watchdog;
    bool has_built;
    bool interrupted;
};

static int read_policy(Audit *audit, AuditRequest *request, Error *error)
{
    Arena *arena = audit->arena;
    const AuditOptions *options = &audit->options;
    PolicyResult policy;
    if (policy_read_rules(arena, options->report.policy, request->workspace, &policy, error) < 0)
        return -1;
    Strings *roots = &request->toolchain_roots;
    if (reporting_add_toolchain_roots(arena, &options->report, policy.rules, roots, error) < 0)
        return -1;
    audit->rules = policy.rules;
    audit->settings =
        arena_printf(arena, "%016" PRIx64 " %s %s %d%d %s", policy.digest, options->profile ?: "",
                     options->tracer ?: "", options->cached, options->remote,
                     strings_join(arena, roots->items, roots->count, ":"));
    return 0;
}

static AuditedBuild describe_build(const Audit *audit, const AuditRequest *request)
{
    const AuditOptions *options = &audit->options;
    BatchOptions experiments = {
        .frontend = options->frontend,
        .rules = audit->rules,
        .tracer = options->tracer,
        .jobs = bazel_options_jobs(audit->arena, request->rc, processors_count()),
        .discover_all = options->discover,
    };
    return (AuditedBuild){
        .frontend = options->frontend,
        .folder = request->folder,
        .output_base = audit->base.path,
        .incremental = options->incremental,
        .execution_log = audit->base.execution_log,
        .bazel = audit->plan.bazel,
        .user_path = audit_plan_user_path(audit->arena, request),
        .drop_in = audit->plan.drop_in,
        .experiments = experiments,
    };
}

static void prune_bases(const Audit *audit)
{
    Strings pruned = audit_bases_prune(audit->arena);
    frontend_notice_some(audit->options.frontend, audit->arena,
                         "removed the unused output base of ", &pruned);
}

/* All that is refused is refused here, before anything is changed. */
static int check_request(Audit *audit, AuditRequest *request, BazelRelease *release, Error *error)
{
    Arena *arena = audit->arena;
    const char *here = path_absolute(arena, ".", error);
    if (!here)
        return -1;
    request->workspace = workspace_find(arena, here);
    if (!request->workspace)
        return error_set(error, ENOENT, "%s is not in a Bazel workspace", here);
    if (audit->options.out)
        request->folder = path_join(arena, here, audit->options.out);
    if (read_policy(audit, request, error) < 0 ||
        reporting_check(arena, &audit->options.report, error) < 0)
        return -1;
    return audit_plan_check(arena, request, release, error);
}

Audit *audit_open(Arena *arena, const AuditOptions *options, const BazelCommand *command,
                  Error *error)
{
    Audit *audit = ARENA_NEW(arena, Audit);
    *audit = (Audit){.arena = arena, .options = *options};
    BazelRelease release;
    BazelOptions bazel_options;
    AuditRequest request = {
        .options = options,
        .command = command,
        .release = &release,
        .rc = &bazel_options,
        .base = &audit->base,
    };
    if (check_request(audit, &request, &release, error) < 0 ||
        audit_base_open(arena, request.workspace, options->output_base, &audit->base, error) < 0)
        return NULL;
    prune_bases(audit);

    request.folder = request.folder ?: audit->base.records;
    if (bazel_options_ask(arena, command, audit->base.path, &bazel_options, error) < 0 ||
        audit_plan_make(arena, &request, &audit->plan, error) < 0 ||
        watchdog_start(arena, &audit->base, &audit->watchdog, error) < 0)
        return NULL;
    audit->build = describe_build(audit, &request);
    audit->origin = origin_describe(arena, request.workspace, command, &bazel_options);
    return audit;
}

static int stop_server(const Audit *audit, Error *error)
{
    if (audit_base_end_server(audit->arena, &audit->base) ||
        !audit_base_has_server(audit->arena, &audit->base))
        return 0;
    /* It was killed, or a wrapper runs it in a container. */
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
    const AuditBase *base = &audit->base;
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
    return audit_base_reset(audit->arena, &audit->base, true, error);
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
        fetch_records_publish(&scratch, audit->base.path, build.folder, error) < 0)
        return -1;
    if (audited_folder_close(&scratch, &build, audit->rules, error) < 0 ||
        origin_store(&scratch, build.folder, audit->origin, error) < 0 ||
        audit_base_note(&scratch, &audit->base, build.folder, audit->settings, error) < 0)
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
    return audit->rules;
}

const char *audit_folder(const Audit *audit)
{
    return audit->build.folder;
}

const char *audit_output_base(const Audit *audit)
{
    return audit->base.path;
}

bool audit_was_interrupted(const Audit *audit)
{
    return audit->interrupted;
}
