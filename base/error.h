/*
 * One error object, which gains context on its way up.
 *
 * A function that can fail takes an Error last, and returns -1 (or NULL) after filling it in.
 * Its out-parameters change only on success. An Error owns no memory, so it can be made when
 * memory has run out and sent through a pipe as it is. The message may hold a user's bytes:
 * whoever prints it escapes it.
 */
#pragma once

#include "base/scope.h"

typedef struct {
    int code; /* an errno value, or 0 where none fits */
    char message[2044];
} Error;

void error_describe(Error *error, int code, const char *format, ...) PRINTF_LIKE(3);
void error_describe_errno(Error *error, const char *format, ...) PRINTF_LIKE(2);
void error_prefix(Error *error, const char *format, ...) PRINTF_LIKE(2);

static inline int error_failure(void)
{
    return -1;
}

/*
 * The three ways to fail. Each gives -1, and is a macro so that analysers can see that.
 *   error_set    the message is the whole story;
 *   error_errno  "MESSAGE: No such file or directory", from errno;
 *   error_wrap   "CONTEXT: " before what a callee said.
 */
#define error_set(error, code, ...) (error_describe(error, code, __VA_ARGS__), error_failure())
#define error_errno(error, ...) (error_describe_errno(error, __VA_ARGS__), error_failure())
#define error_wrap(error, ...) (error_prefix(error, __VA_ARGS__), error_failure())

/* The same three, for a function that returns a pointer. Each gives NULL. */
#define error_set_null(error, code, ...) (error_describe(error, code, __VA_ARGS__), NULL)
#define error_errno_null(error, ...) (error_describe_errno(error, __VA_ARGS__), NULL)
#define error_wrap_null(error, ...) (error_prefix(error, __VA_ARGS__), NULL)
