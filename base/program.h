/* Other programs that Spinney itself runs, outside any sandbox: Bazel, rpm. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/text.h"

typedef struct {
    const char *const *argv; /* ends with NULL; argv[0] is looked for on PATH */
    const char *directory;   /* NULL for the current one */
    bool quiet;              /* discard its standard error */
    bool one_stream;         /* or send that to its standard output */
} Program;

/* Starts a program with default signals and with `output` as its standard output. */
int program_start(const Program *program, int output, pid_t *out, Error *error);

/* Waits for a child. Returns its exit status or 128 + signal, or -1. */
int program_wait(pid_t pid, Error *error);

/* Runs a program to its end and keeps its standard output. Returns as program_wait does. */
int program_capture(Arena *arena, const Program *program, Text *output, Error *error);

/* A status from waitpid, as a shell would report it. */
int program_exit_code(int wait_status);
