/*
 * Whoever started a piece of work, as the library sees them. Results are returned; only what must
 * be said or asked while the work goes on comes through here.
 */
#pragma once

#include "base/error.h"
#include "base/string_list.h"

/* The code of an Error that says that a command was used wrongly. Its user is pointed to --help. */
enum {
    ERROR_MISUSED = -1
};

#define error_misused(error, ...) error_set(error, ERROR_MISUSED, __VA_ARGS__)

typedef enum {
    ANSWER_NOBODY, /* there is no terminal to ask on */
    ANSWER_NO,
    ANSWER_YES,
} Answer;

/* NULL stands for a frontend that shows nothing and has nobody to ask. */
typedef struct {
    /* One line, which may hold a user's bytes. */
    void (*notice)(Arena *arena, const char *message);
    /* "read", 3, 10, "records". One thread calls at a time. In the last call, all are done. */
    void (*progress)(const char *verb, size_t done, size_t total, const char *noun);
    /* Gives the reason, and asks the question. It may be NULL, and so may `progress`. */
    Answer (*confirm)(Arena *arena, const char *reason, const char *question);
} Frontend;

void frontend_notice(const Frontend *frontend, Arena *arena, const char *format, ...)
    PRINTF_LIKE(3);

/* The first of many lines, each after `prefix`, and then a count of the rest. */
void frontend_notice_some(const Frontend *frontend, Arena *arena, const char *prefix,
                          const Strings *lines);

void frontend_progress(const Frontend *frontend, const char *verb, size_t done, size_t total,
                       const char *noun);
