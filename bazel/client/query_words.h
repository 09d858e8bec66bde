/*
 * The words of a source file in a language with braces. This is no parser: it knows no macros, and
 * what it finds is only a reason to try an edit.
 */
#pragma once

#include "base/table.h"

/* Sets of strings. Comments are left out of all. */
typedef struct {
    Table used;    /* identifiers */
    Table called;  /* those that stand before a parenthesis in a function's body */
    Table defined; /* those that it defines for other files: functions and variables */
    Table quoted;  /* string literals, and what it includes */
} SourceWords;

SourceWords source_words(Arena *arena, const char *text);

/*
 * The names by which Java code may load the file at a path: any end of the path; for a resource
 * bundle, also without its locale and extension, and with dots; and "NAME.class" if a class can
 * stand for it, as for ServiceLoader.
 */
Strings resource_names(Arena *arena, const char *path);

/* Whether the file is one of ServiceLoader's lists of classes. */
bool resource_lists_services(const char *path);
