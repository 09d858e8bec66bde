/* Cuts a policy file into names, strings and marks, for syntax.c. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "spawn/policy/syntax/position.h"

typedef enum {
    TOKEN_END,
    TOKEN_NAME, /* or a number */
    TOKEN_STRING,
    TOKEN_MARK, /* any other character */
} TokenKind;

typedef struct {
    TokenKind kind;
    Position position;
    const char *text; /* of a string, what it means */
} Token;

typedef struct {
    Arena *arena;
    const char *next, *end;
    Position position; /* of `next` */
} Scanner;

/* Fails for a file that is not text. */
int scanner_start(Arena *arena, const char *file, const char *bytes, size_t length, Scanner *out,
                  Error *error);
int scanner_next(Scanner *scanner, Token *out, Error *error);
