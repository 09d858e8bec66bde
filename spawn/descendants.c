#include "spawn/descendants.h"

#include <fcntl.h>
#include <sys/wait.h>

#include "base/folder.h"

enum {
    DYING_MICROS = 500
};

bool descendants_remain(void)
{
    pid_t reaped;
    do
        reaped = TEMP_FAILURE_RETRY(waitpid(-1, NULL, WNOHANG | __WALL));
    while (reaped > 0);
    return reaped == 0;
}

void descendants_end_namespace(void)
{
    /* Anywhere but in a PID namespace of our own, this signal would reach the user's processes. */
    while (getpid() == 1 && descendants_remain()) {
        kill(-1, SIGKILL);
        waitpid(-1, NULL, __WALL);
    }
}

/* This scans /proc, because a kernel may lack task/ID/children, and that file may skip a child. */
Pids descendants_children(Arena *arena)
{
    Pids children = {0};
    siginfo_t any;
    if (waitid(P_ALL, 0, &any, WEXITED | WNOHANG | WNOWAIT | __WALL) < 0 && errno == ECHILD)
        return children;
    FOR_EACH (const char *name, folder_names(arena, AT_FDCWD, "/proc")) {
        pid_t pid = strtol(name, NULL, 10);
        if (pid > 0 && proc_stat_number(arena, pid, PROC_PARENT) == getpid())
            LIST_ADD(arena, &children, pid);
    }
    return children;
}

/*
 * Only a child's number is safe to signal: it cannot be reused until we have reaped it. Returns
 * whether there was any.
 */
static bool end_children(const Arena *model, Pids spared)
{
    SCOPED_ARENA Arena arena = arena_like(model);
    Pids killed = {0};
    FOR_EACH (pid_t child, descendants_children(&arena))
        if (!pids_have(spared, child) && kill(child, SIGKILL) == 0)
            LIST_ADD(&arena, &killed, child);

    /* A zombie whose tracer lives cannot be reaped, and that tracer may be no child of ours yet. */
    bool reaped = false;
    FOR_EACH (pid_t child, killed)
        reaped |= waitpid(child, NULL, WNOHANG | __WALL) > 0;
    if (killed.count && !reaped)
        usleep(DYING_MICROS);
    return killed.count;
}

/* The orphans of each child that dies become children in turn. */
void descendants_end(const Arena *model, Pids spared)
{
    while (end_children(model, spared)) {
    }
}
