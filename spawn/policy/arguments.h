/* Reads a call's arguments as the types that it wants. Every failure has its position. */
#pragma once

#include "base/string_list.h"
#include "proto/codec/field.h"
#include "spawn/policy/syntax.h"

/* The argument's value, or NULL if it was not given. */
const Value *argument_find(const PolicyCall *call, const char *name);

/* Leaves `out` as it is if the argument was not given. */
int argument_string(const PolicyCall *call, const char *name, const char **out, Error *error);

/*
 * Makes a message whose fields are the call's arguments. The argument `glob` fills the field
 * `globs`, and one string stands for a list of it. Arguments of other kinds are left to the caller.
 */
void *arguments_read(Arena *arena, const PolicyCall *call, const ProtobufCMessageDescriptor *type,
                     Error *error);

/* Each of these fails unless the value is as it says. `what` is its name in the message. */
int value_expect(const Value *value, ValueKind kind, const char *what, Error *error);
int value_expect_field(Arena *arena, const Value *value, Field *field, const char *what,
                       Error *error);

/* Gives the strings of a list of strings, and fails for any other value. */
int value_strings(Arena *arena, const Value *value, const char *what, Strings *out, Error *error);

/* Fails unless `word` is among the choices, offering the nearest. `what` is "argument", say. */
int choice_check(Arena *arena, const char *what, const char *word, const Strings *choices,
                 Position position, Error *error);
