#include "spawn/terminal.h"

#include <fcntl.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/ioctl.h>

bool terminal_is_attached(void)
{
    SCOPED_FD int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return terminal >= 0;
}

static int add_rules(scmp_filter_ctx filter)
{
    static const unsigned requests[] = {TIOCSTI, TIOCLINUX};
    /* A 32-bit program would otherwise be killed, or slip past. */
#if defined(__x86_64__)
    static const uint32_t others[] = {SCMP_ARCH_X86, SCMP_ARCH_X32};
#else
    static const uint32_t others[] = {SCMP_ARCH_ARM};
#endif
    int result = 0;
    for (size_t i = 0; result == 0 && i < COUNT_OF(others); i++)
        result = seccomp_arch_add(filter, others[i]);
    /* The kernel ignores the upper half of the request, so the filter must too. */
    for (size_t i = 0; result == 0 && i < COUNT_OF(requests); i++)
        result = seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(ioctl), 1,
                                  SCMP_A1(SCMP_CMP_MASKED_EQ, UINT32_MAX, requests[i]));
    return result;
}

int terminal_forbid_typing(Error *error)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    int result = filter ? add_rules(filter) : -ENOMEM;
    if (result == 0)
        result = seccomp_load(filter);
    seccomp_release(filter);
    errno = -result;
    return result < 0 ? error_errno(error, "protect the terminal with a seccomp filter") : 0;
}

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
