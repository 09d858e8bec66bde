/*
 * The options of a Bazel command, as Bazel's own client gathers them: from the command line, from
 * a wrapper, and from every .bazelrc, wherever this release looks for one.
 *
 * Under --batch the client passes all of them to Java as arguments. So we give it a Java that only
 * writes its arguments down. That takes a few milliseconds, works with every release, and starts no
 * server, which would act on the options that an audit has yet to override.
 */
#pragma once

#include "base/error.h"
#include "bazel/client/command.h"

/* "build:ci --jobs=4". The command line is the last one, under its own verb. */
typedef struct {
    const char *verb;
    const char *config; /* empty if the line always applies */
    Strings words;
} OptionLine;

typedef struct {
    Arena *arena;    /* for the answers of the functions below */
    Strings startup; /* as the server gets them, such as "--install_base=..." */
    LIST(OptionLine) lines;
} BazelOptions;

/* Works in a folder of its own beneath `scratch`. Fails with what Bazel said, if it refuses. */
int bazel_options_ask(Arena *arena, const BazelCommand *command, const char *scratch,
                      BazelOptions *out, Error *error);

/* From Java's arguments, each followed by a NUL. False if they are not those of a Bazel server. */
bool bazel_options_parse(Arena *arena, const char *arguments, size_t size, BazelOptions *out);

/* Every value that some line gives to an option, such as "--vendor_dir", under any --config. */
Strings bazel_options_mentioned(const BazelOptions *options, const char *name);

/* The values that apply to the command, in Bazel's order, so that the last one counts. */
Strings bazel_options_in_effect(const BazelOptions *options, const char *name);

/* That last one, or NULL. */
const char *bazel_options_last(const BazelOptions *options, const char *name);

/* How many of the processors --jobs allows, as "8" or "HOST_CPUS*.5". 0 if it is unset. */
size_t bazel_options_jobs(const BazelOptions *options, size_t processors);

/* The last value of an option among some words, as `--name=value` or `--name value`; or NULL. */
const char *option_last_value(Strings words, const char *name);
