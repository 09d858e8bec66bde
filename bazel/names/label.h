/*
 * Bazel's labels and target patterns, and who may depend on what. This is the one place that
 * takes a label apart. Nothing here looks at a file.
 */
#pragma once

#include <stdbool.h>

#include "base/arena.h"

#define LABEL_PUBLIC "//visibility:public"
#define LABEL_PRIVATE "//visibility:private"

typedef struct {
    const char *repository; /* without any "@"; empty for the main one */
    const char *package;    /* "a/b"; empty for the root package */
    const char *name;       /* for "//a/b", which has no colon, "b" */
} Label;

/* Takes an absolute label or target pattern: "//a:b", "@r//a", "@@r+//a/...". Else false. */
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

/* Where a file of that label would be: "a/b/c.h" for "//a:b/c.h". Other text gives "". */
const char *label_path(Arena *arena, const char *label);

/* Of a normal label: whether its repository is the main one. */
bool label_is_in_main_repository(const char *label);

/* Whether it is one of Bzlmod's canonical names, which no BUILD file should hold. */
bool label_repository_is_canonical(const char *repository);

/*
 * As a BUILD file of `package` writes a normal label: ":b" or, for a file, "b" within the package,
 * and "//a" for "//a:a".
 */
const char *label_relative(Arena *arena, const char *label, const char *package, bool is_file);

/* Whether "//a/...", "//a:all", "//a:*_test" or a plain label covers a target. */
bool label_matches(Arena *arena, const char *pattern, const char *label);

/* The entry of a visibility that admits one package: "//a" gives "//a:__pkg__". */
const char *label_admitting(Arena *arena, const char *package);

/* A package group's "-//a/..." is the visibility "-//a:__subpackages__". */
const char *label_visibility_of_member(Arena *arena, const char *member);

/* Whether an entry of a visibility names a package group, and not packages. */
bool label_is_package_group(const char *entry);

/* Whether a target with this visibility, as BazelSupplier has it, can be used from a package. */
bool label_is_visible(Arena *arena, const char *label, const char *const *visibility, size_t count,
                      const char *from_package);
