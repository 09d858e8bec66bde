#include <inttypes.h>
#include <signal.h>
#include <sys/wait.h>

#include "audit/build/output_base.h"
#include "base/escape.h"
#include "base/path.h"
#include "base/program.h"
#include "bazel/client/agent.h"
#include "bazel/client/command.h"
#include "bazel/client/workspace.h"
#include "spawn/policy/policy.h"
#include "tools/cli/console.h"
#include "tools/cli/reporting.h"

typedef struct {
    const char *out, *output_base, *profile, *tracer;
    bool incremental;
    ReportingOptions reporting;
} AuditOptions;

#define AT(member) offsetof(AuditOptions, member)

static const Flag audit_flags[] = {
    {"--out", FLAG_STRING, AT(out), "DIR", "Store the records here"},
    {"--incremental", FLAG_SWITCH, AT(incremental), NULL,
     "Rerun only what changed since the last audit, and keep the other records"},
    {"--output-base", FLAG_STRING, AT(output_base), "DIR",
     "Build here, instead of under ~/.cache/spinney/audit"},
    {"--profile", FLAG_STRING, AT(profile), "NAME", "Confine the actions by this profile"},
    {"--tracer", FLAG_CHOICE, AT(tracer), "auto|ebpf|seccomp|none", "How accesses are observed"},
    {0},
};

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

typedef struct {
    Arena *arena;
    const AuditOptions *options;
    BazelCommand command; /* with the audit's own options added */
    AuditBase base;
    AuditedBuild build;
    const char *settings; /* what changes a Record without making Bazel rerun its action */
} AuditRun;

static void add_option(AuditRun *audit, Strings *list, const char *name, const char *value)
{
    if (value)
        strings_add(audit->arena, list, arena_printf(audit->arena, "%s=%s", name, value));
}

static int note_settings(AuditRun *audit, const char *workspace, Error *error)
{
    const AuditOptions *options = audit->options;
    PolicyResult policy;
    if (policy_read_rules(audit->arena, options->reporting.policy, workspace, &policy, error) < 0)
        return -1;
    audit->settings = arena_printf(audit->arena, "%016" PRIx64 " %s %s", policy.digest,
                                   options->profile ?: "", options->tracer ?: "");
    return 0;
}

/* Finds the folders and completes Bazel's command line. */
static int plan(AuditRun *audit, Error *error)
{
    Arena *arena = audit->arena;
    const AuditOptions *options = audit->options;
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
    audit->build = (AuditedBuild){
        .frontend = &console_frontend,
        .folder = options->out ? path_join(arena, here, options->out) : audit->base.records,
        .incremental = options->incremental,
        .execution_log = audit->base.execution_log,
        .bazel = bazel_command_client(arena, command, workspace),
    };

    const char *policy = options->reporting.policy;
    for (size_t i = 0; i < COUNT_OF(build_options); i++)
        strings_add(arena, &command->arguments, build_options[i]);
    add_option(audit, &command->arguments, "--execution_log_compact_file",
               audit->build.execution_log);
    add_option(audit, &command->arguments, "--spinney_records", audit->build.folder);
    add_option(audit, &command->arguments, "--spinney_profile", options->profile);
    add_option(audit, &command->arguments, "--spinney_tracer", options->tracer);
    add_option(audit, &command->arguments, "--spinney_policy",
               policy ? path_join(arena, here, policy) : NULL);
    return 0;
}

static int stop_server(const AuditRun *audit, Error *error)
{
    if (!audit_base_has_server(audit->arena, &audit->base))
        return 0;
    Strings words = bazel_command_with_verb(audit->arena, &audit->command, "shutdown");
    Text output;
    Program program = {.argv = words.items, .quiet = true};
    return program_capture(audit->arena, &program, &output, error) < 0 ? -1 : 0;
}

/* Bazel's standard output is ours, unless a report is to go there. */
static int output_for_bazel(const ReportingOptions *options)
{
    for (const Flag *flag = reporting_flags; flag->name; flag++) {
        const char *const *value = (const void *)((const char *)options + flag->offset);
        if (flag->kind == FLAG_STRING && *value && string_equal(*value, "-"))
            return STDERR_FILENO;
    }
    return STDOUT_FILENO;
}

/*
 * Runs the build on our own streams and returns its status. A signal is passed on, so that Bazel
 * stops in good order; a terminal sends its own to both of us.
 */
static int run_build(const AuditRun *audit, bool *interrupted, Error *error)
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

    Strings words = bazel_command_words(audit->arena, &audit->command);
    pid_t pid;
    int status = 0;
    int output = output_for_bazel(&audit->options->reporting);
    int result = program_start(&(Program){.argv = words.items}, output, &pid, error);
    while (result == 0 && waitpid(pid, &status, WNOHANG) == 0) {
        siginfo_t info;
        if (sigwaitinfo(&awaited, &info) < 0 || info.si_signo == SIGCHLD)
            continue;
        *interrupted = true;
        if (info.si_code != SI_KERNEL || info.si_signo == SIGHUP)
            kill(pid, SIGTERM);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return result < 0 ? -1 : program_exit_code(status);
}

static int build_and_record(AuditRun *audit, Error *error)
{
    Arena *arena = audit->arena;
    const ReportingOptions *reporting = &audit->options->reporting;
    AuditedBuild *build = &audit->build;
    bool remember = build->incremental &&
                    audit_base_matches(arena, &audit->base, build->folder, audit->settings);
    if (reporting_begin_build(arena, reporting, build, error) < 0 ||
        stop_server(audit, error) < 0 || audit_base_reset(arena, &audit->base, remember, error) < 0)
        return -1;
    if (build->incremental && !remember)
        console_say(arena, "there is no matching audit to continue, so every action runs");

    bool interrupted = false;
    if ((build->exit_code = run_build(audit, &interrupted, error)) < 0)
        return -1;
    if (interrupted)
        build->bazel.command = (Strings){0};
    if (reporting_end_build(arena, reporting, build, error) < 0)
        return -1;
    return audit_base_note(arena, &audit->base, build->folder, audit->settings, error);
}

static int audit_main(const Invocation *invocation, Error *error)
{
    Arena *arena = invocation->arena;
    AuditRun audit = {.arena = arena, .options = invocation->options};
    if (invocation->operands.count ||
        !bazel_command_parse(arena, &invocation->trailing, &audit.command))
        return command_misused(invocation, error,
                               "after --, give a command such as `bazel build //...` or `bazel "
                               "test //...`");
    if (plan(&audit, error) < 0)
        return -1;
    int result = build_and_record(&audit, error);
    Error ignored; /* a server that stays ends by itself when it is idle */
    stop_server(&audit, &ignored);
    if (result < 0)
        return -1;

    Strings paths = {0};
    strings_add(arena, &paths, audit.build.folder);
    if (!audit.options->out)
        console_say(arena, "the records are in %s", audit.build.folder);
    return reporting_run(arena, &audit.options->reporting, audit.build.bazel.workspace, &paths,
                         error);
}

const Command audit_command = {
    .name = "audit",
    .synopsis = "-- BAZEL [STARTUP...] build|test ARGS...",
    .summary = "Run a Bazel build under Spinney, and report on it",
    .description =
        "Builds in an output base of its own, with caches off, so that every action runs\n"
        "and is traced. Your server, .bazelrc and bazel-* links are left as they are.\n\n"
        "The exit status is 0 if nothing is new, 1 for new findings, 2 if Spinney failed,\n"
        "3 if the evidence is incomplete, and 4 if the build failed.",
    .example = "spinney audit -- bazel build //...\n"
               "spinney audit --out records --html report.html -- bazel test -k //...",
    .groups = {{audit_flags, 0}, {reporting_flags, AT(reporting)}},
    .options_size = sizeof(AuditOptions),
    .failure_status = STATUS_TROUBLE,
    .main = audit_main,
};
