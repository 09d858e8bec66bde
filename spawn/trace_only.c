#include "spawn/trace_only.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/caller.h"
#include "base/clock.h"
#include "base/path.h"
#include "base/program.h"
#include "proto/gap.h"
#include "spawn/sandbox.h"

enum {
    NEVER_STARTED = 1,
    /* Whoever sent SIGTERM decides when to kill. */
    GRACE_MILLIS = 24 * 3600 * 1000,
};

static int attend(Sandbox *sandbox, TraceOnlyRun *run, Error *error)
{
    if (!(run->trace = sandbox_attend(sandbox, run->outcome, error))) {
        /* The command's process reports a failure only before its exec. */
        bool started =
            error->code == ECHILD || observer_choice(sandbox->launch.observer)->n_accesses > 0;
        return started ? -1 : NEVER_STARTED;
    }
    /* What could not be passed on would have been lost without Spinney too. */
    relay_finish(sandbox->relay, sandbox->signals, run->outcome, &(Error){0});
    return 0;
}

/* Returns 0, -1 or NEVER_STARTED. */
static int run_traced(Arena *arena, const Strings *command, const TraceOnlyOptions *options,
                      TraceOnlyRun *run, Error *error)
{
    Confinement nothing = CONFINEMENT__INIT;
    nothing.backend = CONFINEMENT__BACKEND__UNENFORCED;
    nothing.host = CONFINEMENT__HOST__WRITABLE;
    ObserverOptions watching = {.tracer = options->tracer, .without_namespaces = true};
    Sandbox sandbox = SANDBOX_NONE;
    sandbox.launch = (Launch){
        .arena = arena,
        .options = {.grace_millis = GRACE_MILLIS},
        .identity = {.capable = true},
        .confinement = &nothing,
        .observer = observer_open(arena, &watching, error),
        .argv = command->items,
        .environment = caller.variables,
        .directory = ".",
        .descriptors = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO},
        .session = SESSION_CALLERS,
        .keep_umask = true,
    };
    if (!sandbox.launch.observer || sandbox_catch_signals(&sandbox, error) < 0)
        return NEVER_STARTED;
    if (options->keeps_tail)
        sandbox.relay = relay_open(arena, sandbox.launch.descriptors, error);
    int result = sandbox_make(&sandbox, error) != 0 ? NEVER_STARTED : attend(&sandbox, run, error);
    sandbox_dismiss(&sandbox);
    observer_close(sandbox.launch.observer);
    sandbox_reap(&sandbox);
    sandbox_close(&sandbox);
    return result;
}

static Trace *trace_of_nothing(Arena *arena, const char *cause)
{
    Trace *trace = message_new(arena, &trace__descriptor);
    trace->tracer = "none";
    trace->reason = arena_printf(arena, "it could not be traced on its worker: %s", cause);
    trace_add_gap(arena, trace, "not-traced", trace->reason);
    return trace;
}

static int run_untraced(const Strings *command, Outcome *outcome, Error *error)
{
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        signal(SIGPIPE, SIG_DFL);
        signal(SIGXFSZ, SIG_DFL);
        execvp(command->items[0], (char *const *)command->items);
        _exit(errno == ENOENT || errno == ENOTDIR ? 127 : 126);
    }
    int status;
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        return error_errno(error, "run %s", command->items[0]);
    outcome->exit_code = outcome->command_exit_code = program_exit_code(status);
    outcome->ending = WIFSIGNALED(status) ? OUTCOME__ENDING__SIGNALLED : OUTCOME__ENDING__EXITED;
    return 0;
}

int trace_only_run(Arena *arena, const Strings *command, const TraceOnlyOptions *options,
                   TraceOnlyRun *out, Error *error)
{
    int64_t start = clock_micros();
    *out = (TraceOnlyRun){
        .folder = path_absolute(arena, ".", error),
        .outcome = message_new(arena, &outcome__descriptor),
        .start_unix_micros = clock_wall_micros(),
    };
    out->outcome->usage = message_new(arena, &usage__descriptor);
    int result = out->folder ? run_traced(arena, command, options, out, error) : NEVER_STARTED;
    if (result == NEVER_STARTED) {
        out->folder = out->folder ?: "";
        out->trace = trace_of_nothing(arena, error->message);
        result = run_untraced(command, out->outcome, error);
    }
    out->run_micros = clock_micros() - start;
    return result;
}
