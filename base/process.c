#include "base/process.h"

#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>

#include "base/scope.h"

enum {
    GRACE_MILLIS = 5000
};

int process_open(pid_t pid)
{
    return pid > 0 ? (int)syscall(SYS_pidfd_open, pid, 0) : -1;
}

bool process_ends_within(int process, int millis)
{
    struct pollfd ending = {.fd = process, .events = POLLIN};
    return process < 0 || TEMP_FAILURE_RETRY(poll(&ending, 1, millis)) != 0;
}

void process_end(int process)
{
    const int signals[] = {SIGTERM, SIGKILL};
    for (size_t i = 0; i < COUNT_OF(signals) && !process_ends_within(process, 0); i++) {
        syscall(SYS_pidfd_send_signal, process, signals[i], NULL, 0);
        process_ends_within(process, GRACE_MILLIS);
    }
}
