/*
 * The static program that goes to a remote worker as one more input of each action:
 *
 *     PROGRAM TRACE OUTPUT... -- COMMAND...     runs the command, and writes a RemoteTrace
 *     PROGRAM --packages FILE                   writes the worker's packages, as a HostInventory
 *
 * It ends as the command did, whatever becomes of the trace. Its bytes are in the action's key, so
 * it links as little as it can, and not even the release's number.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "audit/remote/worker/hiding.h"
#include "audit/remote/worker/packages.h"
#include "audit/remote/worker/report.h"
#include "base/caller.h"

enum {
    SPINNEY_FAILED = 125,
    SIGNAL_STATUS_BASE = 128,
};

/* Once the command has ended, a lack of memory costs only the trace. */
static const Outcome *ended;

static _Noreturn void end_as_command_did(void)
{
    if (ended && ended->ending == OUTCOME__ENDING__SIGNALLED) {
        int number = ended->exit_code - SIGNAL_STATUS_BASE;
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        signal(number, SIG_DFL);
        raise(number);
    }
    _exit(ended ? ended->exit_code : SPINNEY_FAILED);
}

static _Noreturn void give_up(const char *message)
{
    fprintf(stderr, "spinney: %s\n", message);
    end_as_command_did();
}

static _Noreturn void trace(Arena *arena, char **words)
{
    Strings outputs = {0}, command = {0};
    char **word = words + 2;
    while (*word && !string_equal(*word, "--"))
        strings_add(arena, &outputs, *word++);
    while (*word && *++word)
        strings_add(arena, &command, *word);
    if (!command.count)
        give_up("there is no command to trace");

    TraceOnlyRun run;
    Error error;
    Hiding hiding = hiding_begin(arena, words[0]);
    int result =
        trace_only_run(arena, &command, &(TraceOnlyOptions){.tracer = "seccomp"}, &run, &error);
    hiding_end(arena, &hiding);
    if (result < 0)
        give_up(error.message);
    ended = run.outcome;
    /* If this fails, the client counts the action as untraced. */
    remote_report_write(arena, &remote_report_make(arena, &run, &command, &outputs)->base, words[1],
                        &error);
    if (*ended->failure)
        give_up(ended->failure);
    end_as_command_did();
}

int main(int argc, char **argv)
{
    Arena arena = {.exhausted = end_as_command_did};
    const char *temporary = getenv("TMPDIR");
    caller.temporary_folder = temporary && *temporary == '/' ? temporary : NULL;
    caller.search_path = getenv("PATH");
    caller.variables = (const char *const *)environ;
    signal(SIGCHLD, SIG_DFL); /* if it is ignored, children vanish without a status */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (argc < 3)
        give_up("only Bazel's strategy starts this program");
    if (!string_equal(argv[1], "--packages"))
        trace(&arena, argv);
    Error error;
    if (remote_report_write(&arena, &packages_list(&arena)->base, argv[2], &error) < 0)
        give_up(error.message);
    return EXIT_SUCCESS;
}
