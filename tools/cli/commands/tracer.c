#include <stdlib.h>
#include <sys/resource.h>

#include "audit/stop_signals.h"
#include "bpf/service/protocol.h"
#include "bpf/service/server.h"
#include "tools/cli/command.h"
#include "tools/cli/console.h"

enum {
    DEFAULT_USER_LIMIT = 256,
    DEFAULT_IDLE_SECONDS = 10,
};

static struct {
    const char *socket;
    bool private;
    long user_limit;
    long idle_seconds;
} options;

static const Flag flags[] = {
    {"--socket", "PATH", "Listen here, not at " SERVICE_SOCKET, .string = &options.socket},
    {"--private", NULL, "Serve this user only, and until standard input ends",
     .on = &options.private},
    {"--user-limit", "NUMBER", "Sandboxes at a time for each user (256)",
     .number = &options.user_limit},
    {"--idle-seconds", "NUMBER", "Detach after so long without a sandbox (10)",
     .number = &options.idle_seconds},
    {0},
};

/* Each sandbox takes two descriptors. With too few, clients wait their turn. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

/* The socket that systemd has passed on, or -1 if it has passed none: see sd_listen_fds(3). */
static int inherited_listener(void)
{
    const char *pid = getenv("LISTEN_PID"), *count = getenv("LISTEN_FDS");
    bool ours = pid && count && strtol(pid, NULL, 10) == getpid() && strtol(count, NULL, 10) > 0;
    return ours ? STDERR_FILENO + 1 : -1;
}

static int serve(Arena *arena, Server *server, int stop, Error *error)
{
    const char *path = service_socket_path(options.socket);
    SCOPED_FD int listener = options.socket ? -1 : inherited_listener();
    bool inherited = listener >= 0;
    if (!inherited && (listener = listener_open(arena, path, options.private, error)) < 0)
        return -1;
    int status = console_print("ready\n", error);
    if (status == 0)
        status = server_run(server, listener, stop, options.private ? STDIN_FILENO : -1, error);
    if (!inherited)
        unlink(path); /* or else the next service replaces it */
    return status;
}

static int tracer(Arena *arena, Strings operands, Strings trailing, Error *error)
{
    if (operands.count + trailing.count)
        return error_misused(error, "tracer takes no operands");
    if (options.private && listener_answers(service_socket_path(NULL))) {
        console_say(arena, "no private tracer is needed: one is listening at %s",
                    service_socket_path(NULL));
        return 1;
    }
    raise_descriptor_limit();
    SCOPED_FD int stop = stop_signals_catch(NULL, error); /* threads inherit the mask */
    long idle_seconds = options.idle_seconds ?: DEFAULT_IDLE_SECONDS;
    ServerOptions settings = {
        .user_limit = options.user_limit ?: DEFAULT_USER_LIMIT,
        .idle_millis = (idle_seconds < INT32_MAX ? idle_seconds : INT32_MAX) * 1000,
        .reuses_rings = options.private,
    };
    Server *server = stop < 0 ? NULL : server_open(arena, &settings, error);
    int status = server ? serve(arena, server, stop, error) : -1;
    server_close(server);
    return status;
}

const Command tracer_command = {
    .name = "tracer",
    .synopsis = "",
    .summary = "Serve eBPF tracing to users without privilege",
    .description =
        "Loads the eBPF program once, and gives each sandbox its own events. It needs\n"
        "CAP_BPF and CAP_PERFMON, and its clients need nothing. They look for it at\n"
        "$" SERVICE_SOCKET_VARIABLE ", or else at " SERVICE_SOCKET ".\n\n"
        "It prints \"ready\" once it listens, and takes its socket from systemd if given\n"
        "one. With --private it exits with 1 if clients would find a service already.",
    .example = "sudo spinney tracer\n"
               "sudo systemctl enable --now spinney-tracer.socket",
    .flags = {flags},
    .main = tracer,
};
