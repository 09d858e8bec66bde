/*
 * Keeps credentials out of what is shown or shared. Each is replaced by "***".
 *
 * A Redactor learns an action's secrets from its environment and its commands, by the names that
 * they stand under, and then hides those values wherever they occur, also in part. A value's shape
 * never excuses it. Only the Record can: a value is no secret if a file of that name was there
 * before the action, and paths keep the words that the checkout's own names have anyway.
 *
 * A secret without a telling name or form cannot be told from any other word, so findings show no
 * argument at all unless it is a file's name or a subcommand.
 */
#pragma once

#include "base/string_list.h"
#include "proto/record.pb-c.h"

/* It borrows from the Record, and is for one thread. */
typedef struct {
    Arena *arena;
    struct Secrets *secrets;
} Redactor;

Redactor redactor_of(Arena *arena, const Record *record);

/* For a path, or a sentence with paths in it. Returns `text` itself if there is nothing to hide. */
const char *redactor_apply(const Redactor *redactor, const char *text);

/*
 * The same for every string of a protobuf message, at any depth. Returns the message itself if
 * there is nothing to hide, and otherwise a copy that shares all unchanged parts.
 */
void *redactor_apply_to_message(const Redactor *redactor, const void *message);

/* For a command or its output, where "password=x" and a long random word are hidden as well. */
const char *redact_text(Arena *arena, const Record *record, const char *text);
Strings redact_arguments(Arena *arena, const Record *record, const char *const *words,
                         size_t count);
