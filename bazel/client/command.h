/* Bazel's command line: a user's `build`, `test` or `coverage`, in parts that can be added to. */
#pragma once

#include "base/string_list.h"

typedef struct {
    Strings startup; /* Bazel and its start-up options */
    const char *verb;
    Strings arguments; /* options and target patterns, up to any "--" */
    Strings rest;      /* the target patterns after it */
} BazelCommand;

/* A server that can be asked about the build that it ran. */
typedef struct {
    const char *workspace; /* where Bazel is run */
    Strings command;       /* Bazel and its startup options */
    Strings build_options; /* of the build, without its targets; query gets those that it knows */
    Strings patterns;      /* the build's target patterns, among which generators are looked for */
    /* Options that keep a question from leaving a mark. They go last: the first with every verb,
     * and the second too with one that inherits the options of `build`. */
    Strings overrides, build_overrides;
} BazelClient;

/* False if the words are not such a command. */
bool bazel_command_parse(Arena *arena, const Strings *words, BazelCommand *out);

/* The whole command line. */
Strings bazel_command_words(Arena *arena, const BazelCommand *command);

/* Another command for the same server. */
Strings bazel_command_with_verb(Arena *arena, const BazelCommand *command, const char *verb);

/* For asking that server about the build. Only Bazel knows `-x y` for sure; this guesses. */
BazelClient bazel_command_client(Arena *arena, const BazelCommand *command, const char *workspace);

/* One word of a .bazelrc. It cannot hold a line end. */
const char *bazel_rc_word(Arena *arena, const char *word);
