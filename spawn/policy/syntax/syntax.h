/*
 * The literal subset of Starlark: calls with keyword arguments, whose values are strings, booleans
 * and lists. This knows nothing of what the calls mean.
 */
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "spawn/policy/syntax/position.h"

enum {
    SYNTAX_LARGEST_FILE = 1 << 20,
    SYNTAX_DEEPEST_LIST = 8,
};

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
