/* Reads a call's arguments as the types that it wants. Every failure has its position. */
#pragma once

#include "base/string_list.h"
#include "spawn/policy/syntax/syntax.h"

/* Fails unless `word` is among the choices, offering the nearest. `what` is "argument", say. */
int choice_check(Arena *arena, const char *what, const char *word, const Strings *choices,
                 Position position, Error *error);

/* The argument's value, or NULL if it was not given. */
const Value *argument_find(const PolicyCall *call, const char *name);

/* These leave `out` as it is if the argument was not given. */
int argument_string(const PolicyCall *call, const char *name, const char **out, Error *error);
int argument_choice(Arena *arena, const PolicyCall *call, const char *name, const Strings *choices,
                    const char **out, Error *error);

/* A list of strings, which is empty if the argument was not given. NULL on failure. */
const Value *argument_list(const PolicyCall *call, const char *name, Error *error);

/* The same, where one string stands for a list of it, and an empty list is a mistake. */
const Value *argument_one_or_more(Arena *arena, const PolicyCall *call, const char *name,
                                  Error *error);

/* Fails unless the value is of this kind. `what` is its name in the message. */
int value_expect(const Value *value, ValueKind kind, const char *what, Error *error);

/* Fails unless the value is a list of strings. */
int value_expect_strings(const Value *value, const char *what, Error *error);

/* The strings of a list of strings. */
Strings value_strings(Arena *arena, const Value *list);

/* "file:line", as the source of a setting. */
const char *position_source(Arena *arena, Position position);
