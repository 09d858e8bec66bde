/* What Spinney's own /proc says about a thread of the sandbox, by Spinney's number for it. */
#pragma once

#include <sys/types.h>

#include "base/string_list.h"

/* The text of a file such as "status", in /proc/ID or in an open folder. NULL, with errno. */
const char *proc_read(Arena *arena, pid_t id, const char *name);
const char *proc_read_at(Arena *arena, int folder, const char *name);

/* Reading stops short at memory that is not mapped. It fails with errno. */
ssize_t proc_read_memory(pid_t id, uint64_t address, void *bytes, size_t length);

/* The fields of /proc/ID/stat, counted from the end of the name. */
typedef enum {
    PROC_PARENT = 2,
    PROC_BIRTH = 20,
} ProcField;

/* -1 if the process has gone. */
int64_t proc_stat_number(Arena *arena, pid_t id, ProcField field);

/* The words on the line of a "status" text that has a label such as "NSpid". Just "0" if none. */
Strings proc_status_words(Arena *arena, const char *status, const char *label);

/* One of those words as a decimal number, or 0. */
pid_t proc_status_number(Arena *arena, const char *status, const char *label, size_t index);

/* The first of them as a set of bits, such as "SigCgt" or "CapEff". */
uint64_t proc_status_bits(Arena *arena, const char *status, const char *label);

/* How many PID namespaces lie between Spinney's and the thread's: an index into "NSpid". */
size_t proc_pid_level(Arena *arena, pid_t id);

/* The inode number of the thread's namespace of a kind such as "net", or 0. */
ino_t proc_namespace(Arena *arena, pid_t id, const char *kind);

typedef LIST(pid_t) Pids;

bool pids_have(Pids pids, pid_t id);

/* The threads of its process, and the children of all of those. Empty if it has gone. */
Pids proc_threads(Arena *arena, pid_t id);
Pids proc_children(Arena *arena, pid_t id);
