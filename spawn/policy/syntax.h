/*
 * The literal subset of Starlark: calls with keyword arguments, whose values are strings, booleans
 * and lists. This knows nothing of what the calls mean.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"

enum {
    SYNTAX_LARGEST_FILE = 1 << 20,
    SYNTAX_DEEPEST_LIST = 8,
};

/* Lines and columns count from 1, and a column is a character. */
typedef struct {
    const char *file;
    uint32_t line, column;
} Position;

/* Fails with "file:line:column: MESSAGE". */
#define syntax_fail(error, position, ...)                                                          \
    (error_describe(error, EINVAL, __VA_ARGS__), syntax_blame(error, position))

/* "file:line", as the source of a setting. */
static inline const char *position_source(Arena *arena, Position position)
{
    return arena_printf(arena, "%s:%u", position.file, position.line);
}

/* Puts the position before what a callee said. */
static inline int syntax_blame(Error *error, Position position)
{
    return error_wrap(error, "%s:%u:%u", position.file, position.line, position.column);
}

typedef enum {
    VALUE_STRING,
    VALUE_BOOLEAN,
    VALUE_LIST,
} ValueKind;

typedef struct Value {
    ValueKind kind;
    Position position;
    const char *string; /* for a boolean, "true" or "false" */
    struct Value *items;
    size_t count;
} Value;

typedef struct {
    const char *name;
    Position position;
    Value value;
} Argument;

typedef struct {
    const char *name;
    Position position;
    Argument *arguments;
    size_t count;
} PolicyCall;

typedef struct {
    PolicyCall *calls;
    size_t count;
} PolicyCalls;

/* A BOM, CRLF, tabs and trailing commas make no difference. `file` is for positions. */
int syntax_parse(Arena *arena, const char *file, const char *bytes, size_t length, PolicyCalls *out,
                 Error *error);
