/*
 * What a unit test starts with. Criterion runs each test in a process of its own, so these are
 * the test's alone:  TestSuite(name, .init = fixture_start, .fini = fixture_end);
 */
#pragma once

#include <criterion/criterion.h>

#include "base/arena.h"
#include "base/error.h"

extern Arena *const arena;
extern Error *const error;

/* The test's own empty folder, which is also its working directory. */
extern const char *scratch;

void fixture_start(void);
void fixture_end(void);

/* Writes a file, and makes its folders. */
void fixture_write(const char *path, const char *text);
const char *fixture_read(const char *path);

#define assert_ok(call) cr_assert((call) >= 0, "%s", error->message)

#define assert_contains(string, part)                                                              \
    cr_assert(strstr(string, part), "\"%s\" is not in \"%s\"", part, string)

#define assert_fails(call, part)                                                                   \
    do {                                                                                           \
        cr_assert((call) < 0);                                                                     \
        assert_contains(error->message, part);                                                     \
    } while (0)
