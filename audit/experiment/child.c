#include "audit/experiment/child.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>

#include "base/file.h"
#include "base/program.h"

typedef struct {
    int result;
    Error error;
} ChildReport;

static _Noreturn void work(Arena *arena, ChildMain *main, void *context, pid_t parent, int channel)
{
    ChildReport report = {0};
    if (setsid() < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) < 0)
        report.result = error_errno(&report.error, "detach an experiment from the terminal");
    else if (getppid() == parent) /* or else it died before the signal was asked for */
        report.result = main(arena, context, &report.error);
    fd_write_all(channel, &report, sizeof(report));
    _exit(0);
}

int child_start(Arena *arena, ChildMain *main, void *context, Child *out, Error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_errno(error, "make a pipe for an experiment");
    SCOPED_FD int reading = ends[0];
    SCOPED_FD int writing = ends[1];
    pid_t parent = getpid();
    pid_t pid = fork();
    if (pid < 0)
        return error_errno(error, "start a process for an experiment");
    if (pid == 0)
        work(arena, main, context, parent, writing);
    *out = (Child){pid, fd_take(&reading)};
    return 0;
}

int child_finish(Child *child, Error *error)
{
    ChildReport report;
    bool whole = fd_read_fully(child->channel, &report, sizeof(report)) == sizeof(report);
    fd_close(&child->channel);
    int status = program_wait(child->pid, error);
    if (status < 0)
        return -1;
    if (!whole)
        return error_set(error, 0, "an experiment's process ended with status %d", status);
    if (report.result < 0)
        *error = report.error;
    return report.result;
}

void child_stop(Child *child, int signal)
{
    kill(child->pid, signal);
    child_finish(child, &(Error){0});
}
