/*
 * The options that a command line and its .bazelrc files give to Bazel, read without starting it.
 *
 * This is an approximation for what must be known before the server runs. It does not see what a
 * wrapper adds, and a file that cannot be read is passed over: Bazel will say so itself.
 */
#pragma once

#include "bazel/client/command.h"

#define RC_IMPORT_IF "try-import-if-bazel-version"

/* "build:ci --jobs=4". The command line is the last one, under its own verb. */
typedef struct {
    const char *verb;
    const char *config; /* empty if the line always applies */
    Strings words;
    Strings conditions; /* of each try-import-if-bazel-version that led here; they count as met */
} RcLine;

typedef struct {
    RcLine *lines;
    size_t count;
} RcOptions;

/* `home` may be NULL. */
RcOptions rc_options_read(Arena *arena, const BazelCommand *command, const char *workspace,
                          const char *home);

/* Every value that some line gives to an option, such as "--vendor_dir", under any --config. */
Strings rc_options_mentioned(Arena *arena, const RcOptions *options, const char *name);

/* The values that apply to the command, in Bazel's order, so that the last one counts. */
Strings rc_options_in_effect(Arena *arena, const RcOptions *options, const char *name);

/* That last one, or NULL. */
const char *rc_options_last(Arena *arena, const RcOptions *options, const char *name);

/* The values of an option among some words, whether written `--name=value` or `--name value`. */
Strings option_values(Arena *arena, const Strings *words, const char *name);

/* How many of the processors --jobs allows, as "8" or "HOST_CPUS*.5". 0 if it is unset. */
size_t rc_options_jobs(Arena *arena, const RcOptions *options, size_t processors);
