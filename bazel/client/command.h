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
    const char *workspace;
    Strings command;         /* Bazel and its startup options, to be run in the working directory */
    Strings build_options;   /* of the build, without its targets; query gets those that it knows */
    Strings overrides;       /* options that keep a query from leaving a mark */
    Strings build_overrides; /* more of them, for a verb that inherits the options of `build` */
    Strings search_overrides; /* and for a query that has `//...` in it */
} BazelClient;

/* False if the words are not such a command. */
bool bazel_command_parse(Arena *arena, const Strings *words, BazelCommand *out);

/* The whole command line. */
Strings bazel_command_words(Arena *arena, const BazelCommand *command);

/* For asking its server about the build. Whether `y` in `-x y` is a value is a guess. */
BazelClient bazel_command_client(Arena *arena, const BazelCommand *command, const char *workspace);

/* One word of a .bazelrc. It cannot hold a line end. */
const char *bazel_rc_word(Arena *arena, const char *word);

/* The exit codes of Bazel's commands, as far as Spinney tells them apart. */
enum {
    BAZEL_BUILD_FAILED = 1,
    BAZEL_BAD_USAGE = 2,
    BAZEL_TESTS_FAILED = 3,   /* of `test` and `coverage` */
    BAZEL_PARTIAL_RESULT = 3, /* of a query */
    BAZEL_NO_TESTS = 4,
    BAZEL_INTERRUPTED = 8,
};
