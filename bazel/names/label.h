/*
 * Bazel's labels and target patterns, and who may depend on what. This is the one place that
 * takes a label apart. Nothing here looks at a file.
 */
#pragma once

#include <stdbool.h>

#include "base/arena.h"

typedef struct {
    const char *repository; /* without any "@"; empty for the main one */
    const char *package;    /* "a/b"; empty for the root package */
    const char *name;       /* for "//a/b", which has no colon, "b" */
} Label;

/* Takes an absolute label or target pattern: "//a:b", "@r//a", "@@r+//a/...". False if it is not.
 */
bool label_parse(Arena *arena, const char *text, Label *out);

/* Its normal spelling, which has "@@" only before Bzlmod's canonical names, and always a colon. */
const char *label_format(Arena *arena, const Label *label);

/* "@@//a" and "@//a:a" give "//a:a", and "@@r//a:b" gives "@r//a:b". Other text stays as it is. */
const char *label_normalize(Arena *arena, const char *text);

/* Of a normal label: "//a/b:c" gives "//a/b" and "c". */
const char *label_package(Arena *arena, const char *label);
const char *label_name(const char *label);

/* The exec path of its package: "a/b" for "//a/b:c", and "external/r/a" for "@r//a:c". */
const char *label_folder(Arena *arena, const Label *label);

/* Whether "//a/...", "//a:all", "//a:*_test" or a plain label covers a target. */
bool label_matches(Arena *arena, const char *pattern, const char *label);

/* Whether a target with this visibility, as BazelSupplier has it, can be used from a package. */
bool label_is_visible(Arena *arena, const char *label, const char *const *visibility, size_t count,
                      const char *from_package);
