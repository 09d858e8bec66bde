/* The exit codes of Bazel's commands, as far as Spinney tells them apart. */
#pragma once

enum {
    BAZEL_BUILD_FAILED = 1,
    BAZEL_BAD_USAGE = 2,
    BAZEL_TESTS_FAILED = 3,   /* of `test` and `coverage` */
    BAZEL_PARTIAL_RESULT = 3, /* of a query */
    BAZEL_NO_TESTS = 4,
    BAZEL_INTERRUPTED = 8,
};
