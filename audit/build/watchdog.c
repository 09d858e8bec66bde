#include "audit/build/watchdog.h"

#include <sys/socket.h>

#include "audit/build/output_base.h"
#include "audit/build/repair_journal.h"
#include "audit/stop_signals.h"
#include "base/process.h"
#include "base/program.h"

enum {
    POLL_MILLIS = 50
};

static void end_bazel(Arena *arena, const char *base, int client)
{
    /* A wrapper that is ended now would leave its client to start a server after we are gone. */
    while (!audit_base_server(arena, base) && !process_ends_within(client, POLL_MILLIS))
        arena_release(arena);
    process_end(client); /* which has the server cancel its actions in good order */
    audit_base_end_server(arena, base);
}

static _Noreturn void keep_watch(Arena *arena, int socket, const char *base)
{
    /* What stops the audit, or kills its process group, must not reach us. */
    sigset_t stopping = stop_signals();
    sigprocmask(SIG_BLOCK, &stopping, NULL);
    setsid();

    int client = -1;
    pid_t pid;
    while (TEMP_FAILURE_RETRY(recv(socket, &pid, sizeof(pid), 0)) == sizeof(pid))
        fd_replace(&client, process_open(pid));
    Arena scratch = arena_like(arena);
    journal_revert(&scratch, base, &(Error){0}); /* if this fails, the next audit tries again */
    /* Whoever waits for the audit's output to end gets the files back, but need not await Bazel. */
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        close(stream);
    end_bazel(&scratch, base, client);
    _exit(0);
}

int watchdog_start(Arena *arena, const char *output_base, Watchdog *out, Error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return error_errno(error, "make a socket for the audit's watchdog");
    SCOPED_FD int ours = ends[0], theirs = ends[1];
    pid_t pid = fork();
    if (pid < 0)
        return error_errno(error, "start the audit's watchdog");
    if (pid == 0) {
        fd_close(&ours);
        keep_watch(arena, theirs, output_base);
    }
    *out = (Watchdog){.pid = pid, .socket = fd_take(&ours)};
    return 0;
}

void watchdog_watch(const Watchdog *watchdog, pid_t client)
{
    /* If the watchdog was killed, the server still ends by itself once it is idle. */
    send(watchdog->socket, &client, sizeof(client), MSG_NOSIGNAL);
}

void watchdog_dismiss(Watchdog *watchdog)
{
    kill(watchdog->pid, SIGKILL);
    Error ignored; /* with SIGCHLD ignored, there is nothing to wait for */
    program_wait(watchdog->pid, &ignored);
    fd_close(&watchdog->socket);
}
