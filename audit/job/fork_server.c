/* The helper that Bazel starts, which forks for each request. */
#include "audit/job/strategy.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "audit/job/request.h"
#include "audit/stop_signals.h"
#include "base/file.h"
#include "base/process.h"
#include "base/program.h"
#include "diagnosis/knowledge/knowledge.h"

enum {
    CHILD,
    SIGNALS,
    BAZEL
};

typedef struct {
    int bazel; /* a pidfd */
    int signals;
    bool stopping; /* a signal may have been meant for a request that is still unread */
    Arena latest;  /* holds the request that is being served */
    Arena lasting; /* holds `remembered` */
    const Action *remembered;
} Server;

/* False if a signal comes first. */
static bool await_input(const Server *server)
{
    struct pollfd watched[] = {{.fd = STDIN_FILENO, .events = POLLIN},
                               {.fd = server->signals, .events = POLLIN}};
    TEMP_FAILURE_RETRY(poll(watched, COUNT_OF(watched), -1));
    return !watched[1].revents;
}

static StrategyRequest *next_request(Server *server, Error *error)
{
    arena_release(&server->latest);
    StrategyRequest *request = request_read(&server->latest, STDIN_FILENO, error);
    if (!request || request_restore_inputs(&server->latest, request, server->remembered, error) < 0)
        return NULL;
    if (request->remember_inputs) {
        arena_release(&server->lasting);
        server->lasting = server->latest;
        server->latest = arena_like(&server->lasting);
        server->remembered = request->action;
    }
    return request;
}

/* Whether the child has handed back. If Bazel dies, so do we, and the child notices that. */
static bool await_turn(Server *server, pid_t child, int pipe)
{
    struct pollfd watched[] = {
        [CHILD] = {.fd = pipe, .events = POLLIN},
        [SIGNALS] = {.fd = server->signals, .events = POLLIN},
        [BAZEL] = {.fd = server->bazel, .events = POLLIN},
    };
    while (!watched[CHILD].revents) {
        if (poll(watched, COUNT_OF(watched), -1) < 0)
            continue;
        struct signalfd_siginfo info;
        if (watched[SIGNALS].revents && read(server->signals, &info, sizeof(info)) > 0) {
            kill(child, (int)info.ssi_signo);
            server->stopping = true;
        }
        if (watched[BAZEL].revents)
            raise(SIGKILL);
    }
    char byte;
    return fd_read_fully(pipe, &byte, 1) == 1;
}

/* Those that have replied may still be removing their sandboxes. */
static void reap(int options)
{
    while (TEMP_FAILURE_RETRY(waitpid(-1, NULL, options)) > 0) {
    }
}

/* Returns as fork_server_run does. */
static int serve(Server *server, Turn *turn, Error *error)
{
    if ((server->signals = stop_signals_catch(NULL, error)) < 0)
        return -1;
    while (!server->stopping && await_input(server)) {
        StrategyRequest *request = next_request(server, error);
        if (!request)
            return error->code == ENODATA ? 0 : -1;
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) < 0)
            return error_errno(error, "make a pipe");
        SCOPED_FD int reader = ends[0], writer = ends[1];
        pid_t child = fork();
        if (child < 0)
            return error_errno(error, "start a process for the action");
        if (child == 0) {
            turn->request = request;
            turn->server = fd_take(&writer);
            return 0;
        }
        fd_close(&writer);
        if (!await_turn(server, child, reader))
            return program_wait(child, error);
        reap(WNOHANG);
    }
    return 0;
}

int fork_server_run(Arena *arena, Turn *turn, Error *error)
{
    /* So that no fork has to parse and merge them. */
    Knowledge knowledge = knowledge_new(arena, NULL);
    knowledge_of_all(&knowledge);
    knowledge_rule_kinds(arena, NULL);
    Server server = {
        .bazel = process_open(getppid()),
        .latest = arena_like(arena),
        .lasting = arena_like(arena),
    };
    int status = serve(&server, turn, error);
    fd_close(&server.bazel);
    fd_close(&server.signals);
    if (!turn->request)
        reap(0);
    return status;
}
