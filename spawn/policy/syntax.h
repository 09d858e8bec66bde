/*
 * The literal subset of Starlark: calls with keyword arguments, whose values are strings, booleans
 * and lists. This knows nothing of what the calls mean.
 */
#pragma once

#include "base/error.h"
#include "base/string_list.h"

enum {
    SYNTAX_LARGEST_FILE = 1 << 20,
    SYNTAX_DEEPEST_LIST = 8,
};

/* Lines and columns count from 1, and a column is a character. */
typedef struct {
    const char *file;
    uint32_t line, column;
} Position;

/* "file:line", as the source of a setting. */
static inline const char *position_source(Arena *arena, Position position)
{
    return arena_printf(arena, "%s:%u", position.file, position.line);
}

/*
 * Keeps the first mistake in a policy, which is the only one that its author is told of. So what
 * reads a policy may go on after a mistake, and nothing that it makes from then on is used.
 */
typedef struct {
    Arena *arena;
    const char *first; /* "file:line:column: MESSAGE", or NULL */
} Mistakes;

void mistake_at(Mistakes *mistakes, Position position, const char *format, ...) PRINTF_LIKE(3);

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
    LIST(Argument) arguments;
} PolicyCall;

typedef LIST(PolicyCall) PolicyCalls;

/* A BOM, CRLF, tabs and trailing commas make no difference. `file` is for positions. */
PolicyCalls syntax_parse(Mistakes *mistakes, const char *file, const char *bytes, size_t length);
