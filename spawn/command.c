/* The command's process, between its fork and its exec. */
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>

#include "base/file.h"
#include "spawn/launch.h"

/* A background process that asks for this is stopped, unless it blocks the signal. */
void terminal_take_foreground(int fd)
{
    sigset_t stop, before;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTTOU);
    sigprocmask(SIG_BLOCK, &stop, &before);
    tcsetpgrp(fd, getpgrp()); /* fails if there is no terminal, and then nothing needs it */
    sigprocmask(SIG_SETMASK, &before, NULL);
}

/* Handlers are reset by exec, but what is ignored or blocked would stay so. */
static void reset_signals(void)
{
    sigset_t none;
    sigemptyset(&none);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL); /* refused for a few, which are never ignored */
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static int prepare(const Launch *launch, Error *error)
{
    if (launch->session != SESSION_CALLERS && setpgid(0, 0) < 0)
        return error_errno(error, "start a process group");
    if (launch->session == SESSION_FOREGROUND)
        terminal_take_foreground(STDIN_FILENO);
    /* Root may mount things. Init's mounts stay as they were made, for the tracer to look at. */
    if (launch_has_namespaces(launch) && launch->identity.capable && unshare(CLONE_NEWNS) < 0)
        return error_errno(error, "make the command's mount namespace");
    /* A seccomp tracer has to read the arguments of the exec below. */
    if (prctl(PR_SET_DUMPABLE, 1) < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) < 0)
        return error_errno(error, "prepare the command's process");
    if (launch_uses_landlock(launch) && landlock_restrict(launch, error) < 0)
        return -1;
    reset_signals();
    environ = (char **)launch->environment; /* execvp searches the PATH that is here */
    return observer_enter(launch->observer, error);
}

void command_main(const Launch *launch, int control)
{
    ControlMessage report = {.kind = MESSAGE_FAILED};
    if (prepare(launch, &report.error) == 0) {
        execvp(launch->argv[0], (char *const *)launch->argv);
        report.kind = MESSAGE_NOT_STARTED;
        error_errno(&report.error, "run %s", launch->argv[0]);
    }
    /* Not sendmsg, which a seccomp tracer that was only half set up would refuse. */
    fd_write_all(control, &report, sizeof(report));
    _exit(report.error.code == ENOENT || report.error.code == ENOTDIR ? 127 : 126);
}
