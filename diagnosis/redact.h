/*
 * Keeps credentials out of what is shown. Each is replaced by "***":
 *
 *   - the password of a URL, or its user if it has no password;
 *   - the value of a variable, option, query field or header whose name suggests a secret, and any
 *     other occurrence of such a value from the action's environment or command;
 *   - a word in the form of a well-known token;
 *   - in arguments, also a long word of random letters and digits.
 *
 * A secret with none of these marks cannot be told from any other word, so findings show no
 * argument at all unless it is a file's name or a subcommand.
 */
#pragma once

#include "base/string_list.h"
#include "proto/diagnosis.pb-c.h"
#include "proto/record.pb-c.h"

/* Each returns what it was given, if there is nothing to hide. */
Strings redact_arguments(Arena *arena, const Record *record, const char *const *words,
                         size_t count);
const char *redact_text(Arena *arena, const Record *record, const char *text);

/* Hides them in every text of the findings, and in what the command is said to want. */
void redact_diagnosis(Arena *arena, const Record *record, Diagnosis *diagnosis);

/* For many paths and messages of one action. It leaves alone what only looks like an option. */
typedef struct {
    Arena *arena;
    Strings secrets;
} Redactor;

Redactor redactor_of(Arena *arena, const Record *record);
const char *redactor_apply(const Redactor *redactor, const char *text);

/* For a piece of a file, which may also have "password=VALUE" in it. */
const char *redactor_apply_to_contents(const Redactor *redactor, const char *text);
