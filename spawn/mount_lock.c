/*
 * The kernel locks mounts when it copies them into a namespace that another user namespace owns.
 * So a short-lived child makes such a copy, and init moves into it. Init and the command stay in
 * the outer user namespace, which also owns the sandbox's network, host name and process numbers:
 * root can then bind port 80 and mount /proc, as it can under linux-sandbox.
 */
#include "spawn/mount_lock.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

enum {
    STACK_BYTES = 64 << 10
};

typedef struct {
    int fd;
    int error;
} OpenedNamespace;

/* It shares init's memory and descriptors, and init sleeps until it returns. */
static int open_own_namespace(void *context)
{
    OpenedNamespace *opened = context;
    opened->fd = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
    opened->error = errno;
    return 0;
}

static int make_locked_copy(Error *error)
{
    _Alignas(16) char stack[STACK_BYTES];
    OpenedNamespace opened = {.fd = -1, .error = ECHILD};
    int flags = CLONE_NEWUSER | CLONE_NEWNS | CLONE_VM | CLONE_VFORK | CLONE_FILES | SIGCHLD;
    pid_t child = clone(open_own_namespace, stack + sizeof(stack), flags, &opened);
    if (child < 0)
        return error_errno(error, "make the nested user namespace that locks the mounts");
    TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    errno = opened.error;
    return opened.fd < 0 ? error_errno(error, "open the locked mounts") : opened.fd;
}

int mount_lock(Error *error)
{
    SCOPED_FD int locked = make_locked_copy(error);
    if (locked < 0)
        return -1;
    if (setns(locked, CLONE_NEWNS) < 0)
        return error_errno(error, "enter the locked mounts");
    int root = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
    return root < 0 ? error_errno(error, "open /") : root;
}
