/* The sandbox's threads, as /proc shows them while they are held, and the Process that each is. */
#pragma once

#include <sys/types.h>

#include "bpf/trace/builder.h"
#include "bpf/trace/call.h"
#include "bpf/trace/proc.h"

enum {
    TASK_SLOTS = 64
};

typedef struct {
    pid_t id;
    uint32_t process; /* its present image, in the Trace */
} Group;

typedef struct {
    pid_t id;
    int folder; /* /proc/ID. It stays with this thread, even if the number is used again */
    Group *group;
} Task;

typedef struct {
    Arena *arena;
    Builder *builder;
    pid_t init;
    size_t pid_level; /* which of a process's numbers is the sandbox's */
    Table groups;     /* by number and time of birth */
    Task recent[TASK_SLOTS];
} Tasks;

void tasks_start(Tasks *tasks, Arena *arena, Builder *builder, pid_t init);
void tasks_close(Tasks *tasks);

/* NULL if it has gone. The Task holds until the next call. */
Task *tasks_find(Tasks *tasks, pid_t id);

/* Notes the children that have made no call yet, before their parent becomes another or ends. */
void tasks_note_children(Tasks *tasks, const Task *task);

/* Each of these fails with errno. Reading stops short at memory that is not mapped. */
ssize_t task_read(const Task *task, uint64_t address, void *bytes, size_t length);
const char *task_read_string(Arena *arena, const Task *task, uint64_t address);
const char *task_read_file(Arena *arena, const Task *task, const char *name);

/* Where "cwd", "root" or "fd/3" leads. ENOTDIR if that is no file with a path, such as a pipe. */
const char *task_read_path(Arena *arena, const Task *task, const char *link);
