#include "audit/job/strategy.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

#include "audit/job/fetch.h"
#include "audit/job/request.h"
#include "audit/keeper/keeper.h"
#include "base/file.h"
#include "tools/cli/caller.h"
#include "tools/cli/flags.h"
#include "tools/cli/policy_flags.h"
#include "tools/cli/running.h"
#include "tools/remote/embedded.h"

enum {
    SPARE_MEMORY = 16 << 20
};

/* Java would recode a command line, so the flags come in the request. NULL on failure. */
static JobOptions *parse_flags(const Invocation *invocation, const StrategyRequest *request,
                               Error *error)
{
    const char **words = ARENA_ARRAY(invocation->arena, const char *, request->n_flags + 1);
    for (size_t i = 0; i < request->n_flags; i++)
        words[i] = request->flags[i];
    Invocation parsed = {.arena = invocation->arena, .command = invocation->command};
    if (flags_parse(&parsed, (char *const *)words, error) < 0)
        return NULL;
    return &((RunningOptions *)parsed.options)->job;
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

static int serve_actions(const Invocation *invocation, Error *error)
{
    Arena *arena = invocation->arena;
    Turn turn = {.input = STDIN_FILENO, .output = STDOUT_FILENO};
    int status = fork_server_run(arena, &turn, error);
    const StrategyRequest *request = turn.request;
    if (!request)
        return status;
    JobOptions *options = parse_flags(invocation, request, error);
    if (!options)
        return -1;
    take_environment(arena, request);
    return strategy_serve(arena, &turn, options, error);
}

static int keep_index(const Invocation *invocation, Error *error)
{
    Arena *arena = invocation->arena;
    const KeeperRequest *request =
        request_read_any(arena, STDIN_FILENO, &keeper_request__descriptor, error);
    if (!request)
        return -1;
    if (!request->settings || !request->about || !request->about->action)
        return error_set(error, EINVAL, "the first request does not open the index");
    take_environment(arena, request->about);
    const JobOptions *options = parse_flags(invocation, request->about, error);
    if (!options)
        return -1;
    mallopt(M_TRIM_THRESHOLD, SPARE_MEMORY); /* or each spawn would fault its pages in anew */
    KeeperReply *reply = keeper_reply_new(arena);
    Keeper *keeper = keeper_open(arena, request, options, pipeline_home(arena), reply);
    if (request_answer(arena, STDOUT_FILENO, &reply->base, error) < 0)
        return -1;
    return keeper ? keeper_serve(keeper, STDIN_FILENO, STDOUT_FILENO, error) : 0;
}

/* The rule reads our streams, so a command that cannot be traced runs untraced, in silence. */
static int serve_fetch(const Invocation *invocation, Error *error)
{
    Arena *arena = invocation->arena;
    const char *path = invocation->operands.items[0];
    const Strings *command = &invocation->trailing;
    StrategyRequest *request = fetch_read_request(arena, path, error);
    JobOptions *options = request ? parse_flags(invocation, request, error) : NULL;
    int status = options ? fetch_run(arena, path, request, options, command, error) : -1;
    if (status >= 0)
        return status;

    execvp(command->items[0], (char *const *)command->items);
    /* As Bazel's process-wrapper reports it. */
    fprintf(stderr, "\"execvp(%s, ...)\": %m\n", command->items[0]);
    return EXIT_FAILURE;
}

static int print_remote_program(Error *error)
{
    size_t size = remote_program_end - remote_program;
    return fd_write_all(STDOUT_FILENO, remote_program, size) < 0 ? error_errno(error, "write") : 0;
}

static int strategy(const Invocation *invocation, Error *error)
{
    if (invocation->operands.count == 1 && invocation->trailing.count > 0)
        return serve_fetch(invocation, error);
    if (invocation->operands.count == 1 && string_equal(invocation->operands.items[0], "keeper"))
        return keep_index(invocation, error);
    if (invocation->operands.count == 1 && string_equal(invocation->operands.items[0], "remote"))
        return print_remote_program(error);
    return serve_actions(invocation, error);
}

const Command strategy_command = {
    .name = "strategy",
    .synopsis = "[keeper | remote | REQUEST -- COMMAND...]",
    .description = "Runs actions, keeps the index, prints the program for remote workers, or runs\n"
                   "one command of a fetch, for Bazel's strategy, which alone starts this command.",
    .example = "bazel build --spinney //...",
    .groups = {{running_flags, 0}, {policy_flags, offsetof(RunningOptions, job.policy)}},
    .options_size = sizeof(RunningOptions),
    .failure_status = JOB_SPINNEY_FAILED,
    .main = strategy,
};
