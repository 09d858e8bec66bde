#include "audit/build/watchdog.h"

#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "base/program.h"

enum {
    POLL_MILLIS = 50,
    GRACE_MILLIS = 3000,
};

/* Unlike a process id, a pidfd cannot come to mean another process. -1 if there is none. */
static int open_process(pid_t pid)
{
    return pid > 0 ? (int)syscall(SYS_pidfd_open, pid, 0) : -1;
}

static bool ends_within(int process, int millis)
{
    struct pollfd ending = {.fd = process, .events = POLLIN};
    return process < 0 || TEMP_FAILURE_RETRY(poll(&ending, 1, millis)) != 0;
}

static void end_process(int process)
{
    const int signals[] = {SIGTERM, SIGKILL};
    for (size_t i = 0; i < COUNT_OF(signals) && !ends_within(process, 0); i++) {
        syscall(SYS_pidfd_send_signal, process, signals[i], NULL, 0);
        ends_within(process, GRACE_MILLIS);
    }
}

static void end_bazel(Arena *arena, const AuditBase *base, int client)
{
    /* A wrapper that is ended now would leave its client to start a server after we are gone. */
    while (!audit_base_server(arena, base) && !ends_within(client, POLL_MILLIS))
        arena_release(arena);
    end_process(client); /* which has the server cancel its actions in good order */
    SCOPED_FD int server = open_process(audit_base_server(arena, base));
    end_process(server);
}

static _Noreturn void keep_watch(Arena *arena, int socket, const AuditBase *base,
                                 const VendorLinks *links)
{
    /* What kills the audit's process group, or waits for its output to end, must not find us. */
    setsid();
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (stream != socket && stream != base->lock)
            close(stream);

    int client = -1;
    pid_t pid;
    while (TEMP_FAILURE_RETRY(recv(socket, &pid, sizeof(pid), 0)) == sizeof(pid))
        fd_replace(&client, open_process(pid));
    Arena scratch = arena_like(arena);
    end_bazel(&scratch, base, client);
    vendor_links_restore(&scratch, links, base->path);
    _exit(0);
}

int watchdog_start(Arena *arena, const AuditBase *base, const VendorLinks *links, Watchdog *out,
                   Error *error)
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
        keep_watch(arena, theirs, base, links);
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
    if (watchdog->socket < 0)
        return;
    kill(watchdog->pid, SIGKILL);
    Error ignored; /* with SIGCHLD ignored, there is nothing to wait for */
    program_wait(watchdog->pid, &ignored);
    fd_close(&watchdog->socket);
}
