#include "spawn/sandbox.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/channel.h"
#include "base/file.h"
#include "base/path.h"

static unsigned long namespaces_of(const Launch *launch)
{
    const Confinement *confinement = launch->confinement;
    if (!launch_has_namespaces(launch))
        return 0;
    return CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWIPC |
           (confinement->share_processes ? 0 : CLONE_NEWPID) |
           (launch_host_name(launch) ? CLONE_NEWUTS : 0);
}

static int start_init(Sandbox *sandbox, Error *error)
{
    const Launch *launch = &sandbox->launch;
    if (!launch_has_pid_namespace(launch) && !launch->confinement->share_processes) {
        if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
            return error_errno(error, "become a subreaper");
        sandbox->adopts = true;
        sandbox->earlier_children = descendants_children(launch->arena);
    }
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return error_errno(error, "make a socket for the sandbox");
    sandbox->control = ends[0];
    SCOPED_FD int theirs = ends[1];

    /* Like fork. Not clone3, which container runtimes refuse since they cannot see its flags. */
    unsigned long namespaces = namespaces_of(launch);
    sandbox->init = syscall(SYS_clone, namespaces | SIGCHLD, NULL, NULL, NULL, NULL);
    if (sandbox->init == 0) {
        fd_close(&sandbox->control);
        init_main(launch, theirs);
    }
    if (sandbox->init > 0)
        return 0;
    error_errno(error, "start the sandbox");
    return namespaces ? refusal_of_namespaces(launch->arena, error) : -1;
}

static int join_cgroups(const Launch *launch, pid_t init, Error *error)
{
    const char *pid = arena_printf(launch->arena, "%d", init);
    FOR_EACH_OF (const char *group, launch->confinement, cgroups) {
        SCOPED_FD int fd =
            open(path_join(launch->arena, group, "cgroup.procs"), O_WRONLY | O_CLOEXEC);
        if (fd < 0 || fd_write_all(fd, pid, strlen(pid)) < 0)
            return error_errno(error, "join the control group %s", group);
    }
    return 0;
}

static int make_once(Sandbox *sandbox, Error *error)
{
    const Launch *launch = &sandbox->launch;
    if (start_init(sandbox, error) < 0)
        return -1;
    if (launch->identity.maps_everyone) {
        if (identity_map_everyone(launch->arena, sandbox->init, error) < 0)
            return -1;
        sandbox_order(sandbox, MESSAGE_MAPPED, 0);
    }
    /* This overlaps with init's work. If both fail, init's failure is the nearer to the cause. */
    Error unwatched;
    int watched = observer_watch(launch->observer, sandbox->init, &unwatched);
    ControlMessage message;
    if (sandbox_listen(sandbox, &message, &sandbox->root, error) < 0)
        return message.kind == MESSAGE_FOREST_FAILED ? SANDBOX_NEEDS_PLAIN_FOREST : -1;
    if (watched < 0) {
        *error = unwatched;
        return -1;
    }
    if (join_cgroups(launch, sandbox->init, error) < 0)
        return -1;
    const char *own_folder = launch->forest ? launch->directory : NULL;
    return observer_view(launch->observer, sandbox->root, launch->descriptors, own_folder, error);
}

/* Init inherits what its tracer needs, so another tracer takes another init. */
int sandbox_make(Sandbox *sandbox, Error *error)
{
    int result;
    while ((result = make_once(sandbox, error)) < 0 &&
           observer_fall_back(sandbox->launch.observer, error) == 0)
        sandbox_reap(sandbox);
    return result;
}

void sandbox_order(const Sandbox *sandbox, ControlKind kind, int number)
{
    ControlMessage order = {.kind = kind, .number = number};
    /* An order that cannot be given must not leave init waiting for it. */
    if (channel_send(sandbox->control, &order, sizeof(order), NULL, 0) < 0)
        shutdown(sandbox->control, SHUT_RDWR);
}

int sandbox_listen(const Sandbox *sandbox, ControlMessage *message, int *fd, Error *error)
{
    message->kind = MESSAGE_FAILED;
    ssize_t length = channel_receive(sandbox->control, message, sizeof(*message), fd, fd ? 1 : 0);
    if (length < 0 && errno != ECONNRESET)
        return error_errno(error, "hear from the sandbox");
    if (length != sizeof(*message))
        return error_set(error, ECHILD, "the sandbox's init process died");
    if (message->kind != MESSAGE_FAILED && message->kind != MESSAGE_FOREST_FAILED)
        return 0;
    *error = message->error;
    return -1;
}

void sandbox_dismiss(Sandbox *sandbox)
{
    fd_close(&sandbox->root);
    fd_close(&sandbox->control);
}

void sandbox_reap(Sandbox *sandbox)
{
    sandbox_dismiss(sandbox);
    int status = 0;
    if (sandbox->init > 0)
        TEMP_FAILURE_RETRY(waitpid(sandbox->init, &status, 0));
    sandbox->init = -1;
    if (!sandbox->adopts)
        return;
    if (WIFSIGNALED(status))
        descendants_end(sandbox->launch.arena, sandbox->earlier_children);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    sandbox->adopts = false;
}
