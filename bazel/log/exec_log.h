/*
 * Reads Bazel's execution log as a stream, in any of its three formats: compact, binary or JSON.
 *
 * Memory follows the largest entry, and in a compact log the distinct files and sets. Every error
 * names the file, the offset and the cause.
 *
 *     SCOPED(exec_log_close) ExecLog *log = exec_log_open(arena, path, error);
 *     for (const LoggedSpawn *spawn; (more = exec_log_next(log, &spawn, error)) > 0;)
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "bazel/log/exec_log.pb-c.h"

typedef struct ExecLog ExecLog;

/* Tells the format by the contents. An empty log has no spawns. NULL on failure. */
ExecLog *exec_log_open(Arena *arena, const char *path, Error *error);

/*
 * Returns 1 with the next spawn, 0 at the end, or -1. The spawn lasts until the next call, and
 * may lack its `inputs` and `actual_outputs`.
 */
int exec_log_next(ExecLog *log, const LoggedSpawn **out, Error *error);

/* Gives the current spawn those two. */
int exec_log_expand(ExecLog *log, Error *error);

/* Gives it only its `actual_outputs`. */
int exec_log_expand_outputs(ExecLog *log, Error *error);

/* A copy of it in full, in the arena that the log was opened with. NULL on failure. */
LoggedSpawn *exec_log_keep(ExecLog *log, Error *error);

/* Takes a pointer to NULL. */
void exec_log_close(ExecLog **log);
