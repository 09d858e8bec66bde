/* The sandbox's threads, as /proc shows them while they are held, and the Process that each is. */
#pragma once

#include "bpf/trace/proc.h"
#include "bpf/tracer.h"

enum {
    TASK_SLOTS = 64
};

typedef struct {
    pid_t id;
    uint32_t process; /* its present image, in the Trace */
    /* Its threads share a working directory, so what one does with chdir concerns them all. */
    uint64_t moves;  /* rises when a chdir begins, and again once it is known to be over */
    unsigned moving; /* the chdir calls that may still be under way */
} Group;

typedef struct {
    pid_t id;
    int folder; /* /proc/ID. It stays with this thread, even if the number is used again */
    Group *group;
    int64_t seen_at;
    bool moving;           /* its last call was a chdir */
    const char *directory; /* its working directory at `directory_moves`, or NULL */
    uint64_t directory_moves;
} Task;

typedef struct {
    Arena *arena;
    Observer *observer;
    size_t pid_level;  /* which of a process's numbers is the sandbox's */
    Table groups;      /* by number and time of birth */
    Table directories; /* each working directory that has been seen, once */
    Task recent[TASK_SLOTS];
} Tasks;

void tasks_start(Tasks *tasks, Arena *arena, Observer *observer);
void tasks_close(Tasks *tasks);

/* The thread that is held in a call. NULL if it has gone. The Task holds until the next call. */
Task *tasks_find(Tasks *tasks, pid_t id);

/* Notes that the held call may change the working directory. */
void task_note_move(Task *task);

/* As task_read_path for "cwd", from memory. It is stale if a folder above has been renamed. */
const char *tasks_directory(Tasks *tasks, Task *task);

/* Notes the children that have made no call yet, before their parent becomes another or ends. */
void tasks_note_children(Tasks *tasks, const Task *task);

/* Where "cwd", "root" or "fd/3" leads. ENOTDIR if that is no file with a path, such as a pipe. */
const char *task_read_path(Arena *arena, const Task *task, const char *link);
