/* The sandbox's first process. */
#include <fcntl.h>
#include <linux/sched.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/channel.h"
#include "spawn/descendants.h"
#include "spawn/launch.h"

enum {
    COMMAND_PID = 2
};

static int compare_ints(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

/* Puts the command's streams in place and closes all else, including what Spinney inherited. */
static int arrange_descriptors(const Launch *launch, int control, int root, Error *error)
{
    int streams[3];
    for (int i = 0; i < 3; i++)
        if ((streams[i] = fcntl(launch->descriptors[i], F_DUPFD_CLOEXEC, 3)) < 0)
            return error_errno(error, "pass on the standard streams");
    for (int i = 0; i < 3; i++)
        if (TEMP_FAILURE_RETRY(dup2(streams[i], i)) < 0)
            return error_errno(error, "pass on the standard streams");

    int kept[] = {control, root, observer_inherited_descriptor(launch->observer)};
    qsort(kept, COUNT_OF(kept), sizeof(*kept), compare_ints);
    int first = 3;
    FOR_EACH_IN (int fd, kept, COUNT_OF(kept)) {
        if (fd > first && close_range(first, fd - 1, 0) < 0)
            return error_errno(error, "close descriptors");
        first = fd >= first ? fd + 1 : first;
    }
    return close_range(first, ~0U, 0) < 0 ? error_errno(error, "close descriptors") : 0;
}

/* Returns the sandbox's root. */
static int set_up(const Launch *launch, int control, ControlMessage *failure)
{
    Error *error = &failure->error;
    if (launch->session == SESSION_OWN && setsid() < 0)
        return error_errno(error, "start a session");
    if (!launch_has_pid_namespace(launch) && prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        return error_errno(error, "become a subreaper");
    if (!launch->keep_umask)
        umask(022);

    ControlMessage mapped;
    if (launch->identity.maps_everyone &&
        channel_receive(control, &mapped, sizeof(mapped), NULL, 0) <= 0)
        return error_errno(error, "hear from the supervisor");

    SCOPED_FD int root = -1;
    if (launch_has_namespaces(launch))
        root = namespaces_enter(launch, failure);
    else if ((root = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC)) < 0)
        error_errno(error, "open /");
    if (root < 0 || arrange_descriptors(launch, control, root, error) < 0 ||
        identity_drop_privileges(&launch->identity, error) < 0)
        return -1;
    if (chdir(launch->directory) < 0)
        return error_errno(error, "enter %s in the sandbox", launch->directory);
    return forbid_calls(launch, error) < 0 ? -1 : fd_take(&root);
}

/* Locking the mounts has used up the number that the command has under linux-sandbox. */
static pid_t fork_command(const Launch *launch)
{
    pid_t command = -1;
    if (launch->identity.capable && launch_has_pid_namespace(launch)) {
        struct clone_args request = {
            .exit_signal = SIGCHLD,
            .set_tid = (uintptr_t) & (pid_t){COMMAND_PID},
            .set_tid_size = 1,
        };
        command = syscall(SYS_clone3, &request, sizeof(request));
    }
    return command < 0 ? fork() : command; /* a container may refuse clone3 */
}

/* Both sides set the process group, so that neither has to wait for the other. */
static pid_t start_command(const Launch *launch, int control, Error *error)
{
    /* This keeps our descriptors and memory from being reached through /proc. */
    if (prctl(PR_SET_DUMPABLE, 0) < 0)
        return error_errno(error, "make init private");
    pid_t command = fork_command(launch);
    if (command == 0)
        command_main(launch, control);
    if (command < 0)
        return error_errno(error, "start the command's process");
    if (launch->session != SESSION_CALLERS)
        setpgid(command, command);

    /* With these gone, the last of the command's processes to exit closes them. */
    close_range(STDIN_FILENO, STDERR_FILENO, 0);
    fd_close(&(int){observer_inherited_descriptor(launch->observer)});
    return command;
}

static bool reap(pid_t command, int signals, int *status)
{
    struct signalfd_siginfo info;
    while (read(signals, &info, sizeof(info)) > 0) {
    }
    for (pid_t pid; (pid = TEMP_FAILURE_RETRY(waitpid(-1, status, WNOHANG | __WALL))) > 0;)
        if (pid == command)
            return true;
    return false;
}

/* The command may have left its group, so SIGKILL goes to it directly as well. */
static void pass_on(const Launch *launch, pid_t command, int number)
{
    if (launch->session == SESSION_CALLERS || kill(-command, number) < 0 || number == SIGKILL)
        kill(command, number);
}

static int attend(const Launch *launch, pid_t command, int control, int signals)
{
    struct pollfd watched[] = {{.fd = signals, .events = POLLIN},
                               {.fd = control, .events = POLLIN}};
    for (int status;;) {
        if (poll(watched, COUNT_OF(watched), -1) < 0)
            continue;
        if (watched[0].revents && reap(command, signals, &status))
            return status;
        if (!watched[1].revents)
            continue;
        ControlMessage order;
        if (channel_receive(control, &order, sizeof(order), NULL, 0) <= 0) {
            order.number = SIGKILL;
            watched[1].fd = -1;
        }
        pass_on(launch, command, order.number);
    }
}

static void end_leftovers(const Launch *launch, int control)
{
    if (launch->confinement->share_processes || !descendants_remain())
        return;
    /* Whatever the supervisor answers, or if it has gone, they are killed. */
    ControlMessage message = {.kind = MESSAGE_OUTLIVED};
    if (channel_send(control, &message, sizeof(message), NULL, 0) == 0)
        channel_receive(control, &message, sizeof(message), NULL, 0);
    if (launch_has_pid_namespace(launch))
        descendants_end_namespace();
    else
        descendants_end(launch->arena, (Pids){0});
}

static int run(const Launch *launch, int control, ControlMessage *report)
{
    SCOPED_FD int root = set_up(launch, control, report);
    if (root < 0)
        return -1;
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    SCOPED_FD int signals = signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK);
    if (signals < 0)
        return error_errno(&report->error, "watch for children");

    ControlMessage order = {.kind = MESSAGE_READY};
    if (channel_send(control, &order, sizeof(order), &root, 1) < 0 ||
        channel_receive(control, &order, sizeof(order), NULL, 0) <= 0)
        return error_errno(&report->error, "hear from the supervisor");
    fd_close(&root);
    pid_t command = start_command(launch, control, &report->error);
    if (command < 0)
        return -1;

    report->number = attend(launch, command, control, signals);
    end_leftovers(launch, control);
    getrusage(RUSAGE_CHILDREN, &report->usage);
    report->kind = MESSAGE_ENDED;
    return 0;
}

void init_main(const Launch *launch, int control)
{
    /* Only orders from the supervisor count. A terminal's signals reach the command directly. */
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);

    ControlMessage report = {.kind = MESSAGE_FAILED};
    int result = run(launch, control, &report);
    /* If this fails the supervisor is gone, and there is nobody to tell. */
    if (channel_send(control, &report, sizeof(report), NULL, 0) == 0)
        while (channel_receive(control, &report, sizeof(report), NULL, 0) > 0) {
        }
    _exit(result < 0);
}
