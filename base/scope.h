/* Resources that are released when their variable goes out of scope, and their hand-over. */
#pragma once

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

/* SCOPED(release) calls `release` with the variable's address. */
#define SCOPED(release) __attribute__((cleanup(release), unused))
#define SCOPED_FD SCOPED(fd_close)

/* Closes *fd unless it is negative, and marks it closed. Leaves errno alone. */
static inline void fd_close(int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}

/* Hands a descriptor over to a new owner. */
static inline int fd_take(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

/* Closes *fd and puts another descriptor in its place. */
static inline void fd_replace(int *fd, int replacement)
{
    fd_close(fd);
    *fd = replacement;
}
