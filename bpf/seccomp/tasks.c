#include "bpf/seccomp/tasks.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/string_list.h"

enum {
    MOST_FILE_BYTES = 64 << 20,
    MOST_ANCESTORS = 256,
    FIELDS_BEFORE_BIRTH = 20, /* in /proc/PID/stat, from the end of the name to starttime */
    USUAL_NAME_BYTES = 256,
};

static const char *read_file_at(Arena *arena, int folder, const char *name)
{
    SCOPED_FD int fd = openat(folder, name, O_RDONLY | O_CLOEXEC);
    Text text;
    Error ignored; /* errno is enough */
    if (fd < 0 || fd_read_all(arena, fd, name, MOST_FILE_BYTES, &text, &ignored) < 0)
        return NULL;
    return text.bytes;
}

const char *task_read_file(Arena *arena, const Task *task, const char *name)
{
    return read_file_at(arena, task->folder, name);
}

/* The numbers on one line of /proc/PID/status. */
static Strings status_line(Arena *arena, const char *status, const char *label)
{
    const char *line = status ? strstr(status, label) : NULL;
    line = line ? line + strlen(label) : "0";
    return strings_split(arena, arena_bytes(arena, line, strcspn(line, "\n")), '\t');
}

static pid_t status_number(Arena *arena, const char *status, const char *label, size_t index)
{
    Strings numbers = status_line(arena, status, label);
    return index < numbers.count ? strtol(numbers.items[index], NULL, 10) : 0;
}

static const char *read_about(Arena *arena, pid_t pid, const char *name)
{
    return read_file_at(arena, AT_FDCWD, arena_printf(arena, "/proc/%d/%s", pid, name));
}

void tasks_start(Tasks *tasks, Arena *arena, Builder *builder, pid_t init)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    *tasks = (Tasks){.arena = arena, .builder = builder, .init = init};
    tasks->pid_level =
        status_line(&scratch, read_about(&scratch, init, "status"), "\nNStgid:\t").count - 1;
}

void tasks_close(Tasks *tasks)
{
    for (size_t i = 0; i < TASK_SLOTS; i++)
        if (tasks->recent[i].id)
            fd_close(&tasks->recent[i].folder);
}

static Group *group_of(Tasks *tasks, Arena *scratch, pid_t pid, int depth)
{
    const char *stat = read_about(scratch, pid, "stat");
    const char *field = stat ? strrchr(stat, ')') : NULL;
    for (int i = 0; field && i < FIELDS_BEFORE_BIRTH; i++)
        field = strchr(field + 1, ' ');
    if (!field)
        return NULL;
    uint64_t key[] = {pid, strtoull(field, NULL, 10)};
    const TableEntry *known = table_find_bytes(&tasks->groups, key, sizeof(key));
    if (known)
        return known->value;

    const char *status = read_about(scratch, pid, "status");
    pid_t number = status_number(scratch, status, "\nNStgid:\t", tasks->pid_level);
    pid_t parent = status_number(scratch, status, "\nPPid:\t", 0);
    Group *group = ARENA_NEW(tasks->arena, Group);
    if (!tasks->groups.count) {
        group->process = builder_command(tasks->builder, number);
    } else {
        /* An orphan that was never seen with its parent is put down to the command. */
        bool has_parent = parent > 1 && parent != tasks->init && depth < MOST_ANCESTORS;
        const Group *above = has_parent ? group_of(tasks, scratch, parent, depth + 1) : NULL;
        group->process = builder_fork(tasks->builder, above ? above->process : 0, number);
    }
    return table_insert_bytes(tasks->arena, &tasks->groups, key, sizeof(key), NULL)->value = group;
}

Task *tasks_find(Tasks *tasks, pid_t id)
{
    Task *task = &tasks->recent[id % TASK_SLOTS];
    if (task->id == id && faccessat(task->folder, "stat", F_OK, 0) == 0)
        return task;
    if (task->id)
        fd_close(&task->folder);

    SCOPED_ARENA Arena scratch = arena_like(tasks->arena);
    *task = (Task){id, open(arena_printf(&scratch, "/proc/%d", id), O_PATH | O_CLOEXEC), NULL};
    const char *status = task_read_file(&scratch, task, "status");
    if (status)
        task->group = group_of(tasks, &scratch, status_number(&scratch, status, "\nTgid:\t", 0), 0);
    if (task->group)
        return task;
    fd_close(&task->folder);
    return NULL;
}

void tasks_note_children(Tasks *tasks, const Task *task)
{
    SCOPED_ARENA Arena scratch = arena_like(tasks->arena);
    Strings threads = {0};
    Error ignored; /* at worst, a child is put down to another ancestor */
    folder_list(&scratch, task->folder, "task", &threads, &ignored);
    for (size_t i = 0; i < threads.count; i++) {
        const char *name = arena_printf(&scratch, "task/%s/children", threads.items[i]);
        Strings children = strings_split(&scratch, task_read_file(&scratch, task, name) ?: "", ' ');
        for (size_t j = 0; j < children.count && *children.items[j]; j++)
            group_of(tasks, &scratch, strtol(children.items[j], NULL, 10), 0);
    }
}

ssize_t task_read(const Task *task, uint64_t address, void *bytes, size_t length)
{
    struct iovec here = {bytes, length}, there = {(void *)(uintptr_t)address, length};
    return process_vm_readv(task->id, &here, 1, &there, 1, 0);
}

const char *task_read_string(Arena *arena, const Task *task, uint64_t address)
{
    char string[PATH_MAX];
    ssize_t length = task_read(task, address, string, USUAL_NAME_BYTES);
    if (length == USUAL_NAME_BYTES && !memchr(string, '\0', length))
        length = task_read(task, address, string, sizeof(string));
    if (length < 0)
        return NULL;
    if (memchr(string, '\0', length))
        return arena_string(arena, string);
    errno = length == sizeof(string) ? E2BIG : EFAULT;
    return NULL;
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

ino_t task_namespace(const Task *task, const char *link)
{
    struct stat status;
    return fstatat(task->folder, link, &status, 0) < 0 ? 0 : status.st_ino;
}
