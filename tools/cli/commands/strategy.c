#include "audit/job/strategy.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

#include "audit/job/fetch.h"
#include "audit/job/request.h"
#include "audit/keeper/keeper.h"
#include "base/file.h"
#include "tools/cli/process.h"
#include "tools/cli/running.h"
#include "tools/remote/embedded.h"

enum {
    SPARE_MEMORY = 16 << 20
};

extern const Command strategy_command;

/* Java would recode a command line, so the flags come in the request. */
static int take_flags(Arena *arena, const StrategyRequest *request, Error *error)
{
    running = (RunningOptions){0}; /* any on the command line do not count */
    return command_parse(arena, &strategy_command, STRINGS_OF(request, flags), &(Words){0}, error);
}

/* Spinney's own variables, such as HOME, are those of Bazel's client. */
static void take_environment(Arena *arena, const StrategyRequest *request)
{
    if (request->n_environment == 0)
        return;
    environ = ARENA_ARRAY(arena, char *, request->n_environment + 1);
    memcpy(environ, request->environment, request->n_environment * sizeof(char *));
    caller_from_environment(arena);
}

static int serve_actions(Arena *arena, Error *error)
{
    Turn turn = {0};
    int status = fork_server_run(arena, &turn, error);
    if (!turn.request)
        return status;
    take_environment(arena, turn.request);
    if (take_flags(arena, turn.request, error) < 0)
        return -1;
    return strategy_serve(arena, &turn, &running.job, error);
}

static int keep_index(Arena *arena, Error *error)
{
    const KeeperRequest *request =
        request_read_any(arena, STDIN_FILENO, &keeper_request__descriptor, error);
    if (!request)
        return -1;
    if (!request->settings || !request->about || !request->about->action)
        return error_set(error, EINVAL, "the first request does not open the index");
    take_environment(arena, request->about);
    if (take_flags(arena, request->about, error) < 0)
        return -1;
    /* Without these, each spawn would fault its pages in anew. */
    mallopt(M_TRIM_THRESHOLD, SPARE_MEMORY);
    mallopt(M_MMAP_THRESHOLD, SPARE_MEMORY);
    KeeperReply *reply = keeper_reply_new(arena);
    Keeper *keeper = keeper_open(arena, request, &running.job, pipeline_home(arena), reply);
    if (request_answer(arena, STDOUT_FILENO, &reply->base, error) < 0)
        return -1;
    return keeper ? keeper_serve(keeper, STDIN_FILENO, STDOUT_FILENO, error) : 0;
}

/* The rule reads our streams, so a command that cannot be traced runs untraced, in silence. */
static int serve_fetch(Arena *arena, const char *path, Strings command, Error *error)
{
    StrategyRequest *request = fetch_read_request(arena, path, error);
    if (request && take_flags(arena, request, error) == 0) {
        Job job = {arena, .options = &running.job, .action = request->action};
        int status = fetch_run(&job, path, command, error);
        if (status >= 0)
            return status;
    }
    execvp(command.items[0], (char *const *)command.items);
    /* As Bazel's process-wrapper reports it. */
    fprintf(stderr, "\"execvp(%s, ...)\": %m\n", command.items[0]);
    return EXIT_FAILURE;
}

static int print_remote_program(Error *error)
{
    size_t size = remote_program_end - remote_program;
    return fd_write_all(STDOUT_FILENO, remote_program, size) < 0 ? error_errno(error, "write") : 0;
}

static int strategy(Arena *arena, Strings operands, Strings trailing, Error *error)
{
    const char *task = operands.count == 1 ? operands.items[0] : NULL;
    if (task && trailing.count > 0)
        return serve_fetch(arena, task, trailing, error);
    if (task && string_equal(task, "keeper"))
        return keep_index(arena, error);
    if (task && string_equal(task, "remote"))
        return print_remote_program(error);
    return serve_actions(arena, error);
}

const Command strategy_command = {
    .name = "strategy",
    .synopsis = "[keeper | remote | REQUEST -- COMMAND...]",
    .description = "Runs actions, keeps the index, prints the program for remote workers, or runs\n"
                   "one command of a fetch, for Bazel's strategy, which alone starts this command.",
    .example = "bazel build --spinney //...",
    .flags = {running_flags, policy_flags},
    .failure_status = JOB_SPINNEY_FAILED,
    .main = strategy,
};
