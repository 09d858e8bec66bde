#include "bpf/seccomp/tasks.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"

enum {
    MOST_ANCESTORS = 256,
    /* A number comes round again only after tens of thousands of forks, which take far longer. */
    NO_REUSE_MICROS = 10000,
};

void tasks_start(Tasks *tasks, Arena *arena, Observer *observer)
{
    *tasks = (Tasks){arena, observer, .pid_level = proc_pid_level(arena, observer->init)};
}

void tasks_close(Tasks *tasks)
{
    FOR_EACH_IN (Task *task, tasks->recent, TASK_SLOTS)
        if (task->id)
            fd_close(&task->folder);
}

static Group *group_of(Tasks *tasks, Arena *scratch, pid_t pid, int depth)
{
    int64_t key[] = {pid, proc_stat_number(scratch, pid, PROC_BIRTH)};
    if (key[1] < 0)
        return NULL;
    const TableEntry *known = table_find_bytes(&tasks->groups, key, sizeof(key));
    if (known)
        return known->value;

    const char *status = proc_read(scratch, pid, "status");
    pid_t number = proc_status_number(scratch, status, "NStgid", tasks->pid_level);
    pid_t parent = proc_status_number(scratch, status, "PPid", 0);
    /* An orphan that was never seen with its parent is put down to the command. */
    bool has_parent = tasks->groups.count && parent > 1 && parent != tasks->observer->init &&
                      depth < MOST_ANCESTORS;
    const Group *above = has_parent ? group_of(tasks, scratch, parent, depth + 1) : NULL;
    Group *group = ARENA_NEW(tasks->arena, Group);
    *group = (Group){pid, .process = builder_fork(&tasks->observer->builder,
                                                  above ? above->process : 0, number)};
    return table_insert_bytes(tasks->arena, &tasks->groups, key, sizeof(key), NULL)->value = group;
}

/* Whether the thread with the Task's number is still the one that the Task was made for. */
static bool is_same_thread(Task *task)
{
    int64_t now = clock_micros();
    bool recent = now - task->seen_at < NO_REUSE_MICROS;
    task->seen_at = now;
    return recent || faccessat(task->folder, "stat", F_OK, 0) == 0;
}

void task_note_move(Task *task)
{
    task->moving = true;
    task->group->moving++;
    task->group->moves++;
}

const char *tasks_directory(Tasks *tasks, Task *task)
{
    const Group *group = task->group;
    if (task->directory && task->directory_moves == group->moves && !group->moving)
        return task->directory;
    SCOPED_ARENA Arena scratch = arena_like(tasks->arena);
    const char *path = task_read_path(&scratch, task, "cwd");
    if (!path)
        return NULL;
    task->directory = table_insert(tasks->arena, &tasks->directories, path, NULL)->key;
    task->directory_moves = group->moves;
    return task->directory;
}

Task *tasks_find(Tasks *tasks, pid_t id)
{
    Task *task = &tasks->recent[id % TASK_SLOTS];
    if (task->id == id && is_same_thread(task)) {
        if (task->moving) {
            task->moving = false;
            task->group->moving--;
            task->group->moves++;
        }
        return task;
    }
    if (task->id)
        fd_close(&task->folder);

    SCOPED_ARENA Arena scratch = arena_like(tasks->arena);
    *task = (Task){.id = id};
    task->folder = open(arena_printf(&scratch, "/proc/%d", id), O_PATH | O_CLOEXEC);
    const char *status = proc_read_at(&scratch, task->folder, "status");
    if (status)
        task->group = group_of(tasks, &scratch, proc_status_number(&scratch, status, "Tgid", 0), 0);
    if (task->group)
        return task;
    fd_close(&task->folder);
    task->id = 0;
    return NULL;
}

void tasks_note_children(Tasks *tasks, const Task *task)
{
    SCOPED_ARENA Arena scratch = arena_like(tasks->arena);
    FOR_EACH (pid_t child, proc_children(&scratch, task->id))
        group_of(tasks, &scratch, child, 0);
}

const char *task_read_path(Arena *arena, const Task *task, const char *link)
{
    static const char deleted[] = " (deleted)";
    const char *path = file_read_link(arena, task->folder, link);
    struct stat status;
    if (path && (path[0] != '/' || string_after(path, "/memfd:"))) {
        errno = ENOTDIR;
        return NULL;
    }
    if (path && string_ends_with(path, deleted) && fstatat(task->folder, link, &status, 0) == 0 &&
        status.st_nlink == 0)
        return arena_bytes(arena, path, strlen(path) - strlen(deleted));
    return path;
}
