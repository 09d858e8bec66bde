#include "spawn/terminal.h"

#include <fcntl.h>
#include <signal.h>

#include "base/scope.h"

bool terminal_is_attached(void)
{
    SCOPED_FD int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return terminal >= 0;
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
