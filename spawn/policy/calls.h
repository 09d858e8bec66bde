/* What the calls of a policy file mean. docs/policy.md describes them. */
#pragma once

#include "proto/codec/field.h"
#include "proto/codec/message.h"
#include "spawn/policy/layers.h"

/* Adds one file's text to the layers. Its relative paths start at the folder of `file`. */
int calls_load(Layers *layers, const char *file, const char *layer, const char *bytes,
               size_t length, Error *error);

/* rule_calls.c. Each may count on its required arguments, and on there being no unknown ones. */
typedef void CallLoader(Layers *layers, const PolicyCall *call);
CallLoader call_prefix_rule, call_path_rule, call_untraced_rule;

/* The rest is in arguments.c. This gives an argument's value, or NULL if it was not given. */
const Value *argument_find(const PolicyCall *call, const char *name);

/* The same, for one that must be a string. */
const char *argument_string(Mistakes *mistakes, const PolicyCall *call, const char *name);

/*
 * Makes a message whose fields are the call's arguments. The argument `glob` fills the field
 * `globs`, and one string stands for a list of it. Arguments of other kinds are left to the caller.
 */
void *arguments_read(Mistakes *mistakes, const PolicyCall *call,
                     const ProtobufCMessageDescriptor *type);

/* Each notes a mistake unless the value is as it says. `what` is its name in the message. */
void value_expect(Mistakes *mistakes, const Value *value, ValueKind kind, const char *what);
void value_expect_field(Mistakes *mistakes, const Value *value, Field *field, const char *what);

/* The strings of what must be a list of strings. */
Strings value_strings(Mistakes *mistakes, const Value *value, const char *what);

/* Notes a mistake unless `word` is a choice, offering the nearest. `what` is "argument", say. */
void choice_check(Mistakes *mistakes, const char *what, const char *word, Strings choices,
                  Position position);
