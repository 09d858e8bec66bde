/* Places in a policy file, and errors that name one. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Lines and columns count from 1, and a column is a character. */
typedef struct {
    const char *file;
    uint32_t line, column;
} Position;

/* Fails with "file:line:column: MESSAGE". */
#define syntax_fail(error, position, ...)                                                          \
    (error_describe(error, EINVAL, __VA_ARGS__), syntax_blame(error, position))

/* Puts the position before what a callee said. */
static inline int syntax_blame(Error *error, Position position)
{
    return error_wrap(error, "%s:%u:%u", position.file, position.line, position.column);
}
