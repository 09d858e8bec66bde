/* Bazel's labels, and who may depend on what. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"

/* One spelling for each target: "@@//a" and "@//a:a" give "//a:a", and "@@r//a:b" "@r//a:b". */
const char *label_normalize(Arena *arena, const char *label);

/* Of a normal label: "//a/b:c" gives "//a/b" and "c". */
const char *label_package(Arena *arena, const char *label);
const char *label_name(const char *label);

/* Whether a target with this visibility, as BazelSupplier has it, can be used from a package. */
bool label_is_visible(Arena *arena, const char *label, const char *const *visibility, size_t count,
                      const char *from_package);
