#include "bpf/service/listener.h"

#include <sys/socket.h>
#include <sys/stat.h>

#include "base/folder.h"
#include "base/path.h"
#include "bpf/service/protocol.h"

bool listener_answers(const char *path)
{
    SCOPED_FD int probe = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    return socket_at_path(probe, path, false) == 0 || errno == EAGAIN;
}

static int clear_stale(const char *path, Error *error)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return 0; /* bind says why, if it matters */
    if (!S_ISSOCK(status.st_mode))
        return error_set(error, EEXIST, "%s exists, and is not a socket", path);
    if (listener_answers(path) || errno != ECONNREFUSED)
        return error_set(error, EADDRINUSE, "another service is listening at %s", path);
    return unlink(path) < 0 ? error_errno(error, "cannot remove the stale socket %s", path) : 0;
}

int listener_open(Arena *arena, const char *path, bool private, Error *error)
{
    if (folder_make(arena, path_parent(arena, path), 0755, error) < 0 ||
        clear_stale(path, error) < 0)
        return -1;
    SCOPED_FD int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    /* A chmod afterwards could be led to another file. */
    mode_t mask = umask(private ? 0177 : 0111);
    int bound = listener < 0 ? -1 : socket_at_path(listener, path, true);
    umask(mask);
    if (bound < 0 || listen(listener, SOMAXCONN) < 0)
        return error_errno(error, "cannot listen at %s", path);
    return fd_take(&listener);
}
