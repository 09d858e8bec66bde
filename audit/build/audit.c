#include "audit/build/audit.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/wait.h>

#include "audit/build/folder.h"
#include "audit/build/output_base.h"
#include "base/path.h"
#include "base/program.h"
#include "bazel/client/agent.h"
#include "bazel/client/workspace.h"
#include "spawn/policy/policy.h"

/* These follow the user's own options, and so win over them and over .bazelrc. */
static const char *const build_options[] = {
    AGENT_STRATEGY_FLAG,
    "--spinney_audit",
    "--spinney_fail_on=",
    "--experimental_convenience_symlinks=ignore",
    /* An action that a cache answers is not seen. */
    "--disk_cache=",
    "--remote_cache=",
    "--experimental_remote_downloader=",
    "--noremote_accept_cached",
    "--noremote_upload_local_results",
    /* Bazel writes only one kind of log. */
    "--execution_log_binary_file=",
    "--execution_log_json_file=",
};

struct Audit {
    Arena *arena;
    AuditOptions options;
    BazelCommand command; /* with the audit's own options added */
    BazelClient bazel;
    AuditBase base;
    const Rules *rules;
    const char *folder;   /* of the Records */
    const char *settings; /* what changes a Record without making Bazel rerun its action */
    bool has_built;
    bool interrupted;
};

static void add_option(Audit *audit, Strings *list, const char *name, const char *value)
{
    if (value)
        strings_add(audit->arena, list, arena_printf(audit->arena, "%s=%s", name, value));
}

static int note_settings(Audit *audit, const char *workspace, Error *error)
{
    const AuditOptions *options = &audit->options;
    PolicyResult policy;
    if (policy_read_rules(audit->arena, options->report.policy, workspace, &policy, error) < 0)
        return -1;
    audit->rules = policy.rules;
    audit->settings = arena_printf(audit->arena, "%016" PRIx64 " %s %s", policy.digest,
                                   options->profile ?: "", options->tracer ?: "");
    return 0;
}

/* Finds the folders and completes Bazel's command line. */
static int plan(Audit *audit, Error *error)
{
    Arena *arena = audit->arena;
    const AuditOptions *options = &audit->options;
    BazelCommand *command = &audit->command;
    const char *here = path_absolute(arena, ".", error);
    const char *agent = here ? agent_startup_option(arena, error) : NULL;
    if (!agent)
        return -1;
    const char *workspace = workspace_find(arena, here);
    if (!workspace)
        return error_set(error, ENOENT, "%s is not in a Bazel workspace", here);
    if (note_settings(audit, workspace, error) < 0 ||
        !agent_check_bazel(arena, &command->startup, error) ||
        audit_base_open(arena, workspace, options->output_base, &audit->base, error) < 0)
        return -1;

    add_option(audit, &command->startup, "--output_base", audit->base.path);
    strings_add(arena, &command->startup, "--max_idle_secs=120"); /* in case we are killed */
    strings_add(arena, &command->startup, agent);
    audit->folder = options->out ? path_join(arena, here, options->out) : audit->base.records;
    audit->bazel = bazel_command_client(arena, command, workspace);

    const char *policy = options->report.policy;
    for (size_t i = 0; i < COUNT_OF(build_options); i++)
        strings_add(arena, &command->arguments, build_options[i]);
    add_option(audit, &command->arguments, "--execution_log_compact_file",
               audit->base.execution_log);
    add_option(audit, &command->arguments, "--spinney_records", audit->folder);
    add_option(audit, &command->arguments, "--spinney_profile", options->profile);
    add_option(audit, &command->arguments, "--spinney_tracer", options->tracer);
    add_option(audit, &command->arguments, "--spinney_policy",
               policy ? path_join(arena, here, policy) : NULL);
    return 0;
}

Audit *audit_open(Arena *arena, const AuditOptions *options, const BazelCommand *command,
                  Error *error)
{
    Audit *audit = ARENA_NEW(arena, Audit);
    *audit = (Audit){.arena = arena, .options = *options, .command = *command};
    if (plan(audit, error) < 0 || reporting_check(arena, &options->report, error) < 0)
        return NULL;
    return audit;
}

static int stop_server(const Audit *audit, Error *error)
{
    if (!audit_base_has_server(audit->arena, &audit->base))
        return 0;
    Strings words = bazel_command_with_verb(audit->arena, &audit->command, "shutdown");
    Text output;
    Program program = {.argv = words.items, .quiet = true};
    return program_capture(audit->arena, &program, &output, error) < 0 ? -1 : 0;
}

void audit_close(Audit *audit)
{
    Error ignored; /* a server that stays ends by itself when it is idle */
    stop_server(audit, &ignored);
}

/*
 * Runs the build on our own streams and returns its status. A signal is passed on, so that Bazel
 * stops in good order; a terminal sends its own to both of us.
 */
int audit_run_bazel(Audit *audit, const AuditRound *round, Error *error)
{
    sigset_t awaited, before;
    sigemptyset(&awaited);
    const int numbers[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction now;
        if (sigaction(numbers[i], NULL, &now) == 0 &&
            (numbers[i] != SIGHUP || now.sa_handler != SIG_IGN)) /* under nohup */
            sigaddset(&awaited, numbers[i]);
    }
    sigprocmask(SIG_BLOCK, &awaited, &before);

    BazelCommand command = audit->command;
    command.arguments = (Strings){0};
    strings_add_all(audit->arena, &command.arguments, &audit->command.arguments);
    strings_add_all(audit->arena, &command.arguments, &round->options);
    Strings words = bazel_command_words(audit->arena, &command);
    Program program = {.argv = words.items, .quiet = round->quiet};
    pid_t pid;
    int status = 0;
    int result = program_start(&program, audit->options.bazel_output, &pid, error);
    while (result == 0 && waitpid(pid, &status, WNOHANG) == 0) {
        siginfo_t info;
        if (sigwaitinfo(&awaited, &info) < 0 || info.si_signo == SIGCHLD)
            continue;
        audit->interrupted = true;
        if (info.si_code != SI_KERNEL || info.si_signo == SIGHUP)
            kill(pid, SIGTERM);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return result < 0 ? -1 : program_exit_code(status);
}

/* Makes Bazel forget every action whose Record is not at hand. */
static int prepare_first_build(Audit *audit, const AuditedBuild *build, Error *error)
{
    Arena *arena = audit->arena;
    bool remember = build->incremental &&
                    audit_base_matches(arena, &audit->base, build->folder, audit->settings);
    if (audited_folder_open(arena, build, error) < 0 || stop_server(audit, error) < 0 ||
        audit_base_reset(arena, &audit->base, remember, error) < 0)
        return -1;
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
    SCOPED_ARENA Arena scratch = arena_like(audit->arena);
    AuditedBuild build = {
        .frontend = audit->options.frontend,
        .folder = audit->folder,
        .incremental = audit->options.incremental || audit->has_built,
        .execution_log = audit->base.execution_log,
        .bazel = audit->bazel,
    };
    int prepared = audit->has_built ? prepare_next_build(audit, &build, error)
                                    : prepare_first_build(audit, &build, error);
    if (prepared < 0)
        return -1;
    audit->has_built = true;
    build.exit_code = audit_run_bazel(audit, round, error);
    if (build.exit_code < 0)
        return -1;
    if (audit->interrupted)
        build.bazel.command = (Strings){0};

    if (audited_folder_close(&scratch, &build, audit->rules, error) < 0 ||
        audit_base_note(&scratch, &audit->base, audit->folder, audit->settings, error) < 0)
        return -1;
    return build.exit_code;
}

static const Report *report_with(Arena *arena, const Audit *audit, const ReportOptions *options,
                                 Error *error)
{
    Strings paths = {0};
    strings_add(arena, &paths, audit->folder);
    return reporting_run(arena, audit->options.frontend, options, audit->bazel.workspace, &paths,
                         error);
}

const Report *audit_report(Arena *arena, const Audit *audit, Error *error)
{
    return report_with(arena, audit, &audit->options.report, error);
}

const Report *audit_interim_report(Arena *arena, const Audit *audit, Error *error)
{
    ReportOptions options = audit->options.report;
    if (options.update_baseline && access(options.baseline, F_OK) < 0)
        options.baseline = NULL; /* the final report will make it */
    options.update_baseline = false;
    options.prune_baseline = false;
    return report_with(arena, audit, &options, error);
}

const BazelClient *audit_bazel(const Audit *audit)
{
    return &audit->bazel;
}

const Rules *audit_rules(const Audit *audit)
{
    return audit->rules;
}

const char *audit_folder(const Audit *audit)
{
    return audit->folder;
}

const char *audit_output_base(const Audit *audit)
{
    return audit->base.path;
}

bool audit_was_interrupted(const Audit *audit)
{
    return audit->interrupted;
}
