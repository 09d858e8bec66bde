#include "spawn/descendants.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/folder.h"

/* /proc/PID/stat is "PID (NAME) STATE PARENT ...", and the name can hold anything. */
static pid_t parent_of(Arena *arena, const char *pid)
{
    Text stat;
    Error gone;
    if (file_read(arena, arena_printf(arena, "/proc/%s/stat", pid), 4096, &stat, &gone) < 0)
        return 0;
    const char *end = strrchr(stat.bytes, ')');
    return end && strlen(end) > strlen(") S ") ? strtol(end + strlen(") S "), NULL, 10) : 0;
}

/* Only a child's number is safe to signal: it cannot be reused until we have reaped it. */
static bool kill_children(const Arena *model)
{
    SCOPED_ARENA Arena arena = arena_like(model);
    Strings names;
    Error error;
    if (folder_list(&arena, AT_FDCWD, "/proc", &names, &error) < 0)
        return false;
    for (size_t i = 0; i < names.count; i++) {
        pid_t pid = strtol(names.items[i], NULL, 10);
        if (pid > 0 && parent_of(&arena, names.items[i]) == getpid())
            kill(pid, SIGKILL);
    }
    return true;
}

/* The orphans of each child that dies become children in turn. */
void descendants_end(Arena *arena, bool is_pid_1)
{
    for (pid_t reaped; (reaped = waitpid(-1, NULL, WNOHANG | __WALL)) >= 0 || errno == EINTR;) {
        if (reaped != 0)
            continue;
        if (is_pid_1 && getpid() == 1)
            kill(-1, SIGKILL);
        else if (!kill_children(arena))
            return;
        waitpid(-1, NULL, __WALL);
    }
}
