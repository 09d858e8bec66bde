/*
 * What the actions of one build have already found out, such as the status of ten thousand shared
 * sources, or the package that owns a file of the host.
 *
 * Bazel itself looks at a source only once in a build, so the first action's findings are kept for
 * the others, in a folder that is named for the build. This is only a store of bytes under keys:
 * whatever goes wrong, they are simply not found. Every function takes NULL, which holds nothing.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"

typedef struct Memo Memo;

/* NULL if it cannot be had. Whoever makes it removes those of earlier builds from `parent`. */
Memo *memo_open(Arena *arena, const char *parent, const char *build_id);
void memo_close(Memo *memo);

/* For what is known about a name: "owner" and "/usr/bin/gcc". */
uint64_t memo_key(const char *topic, const char *name);

bool memo_load(Arena *arena, const Memo *memo, uint64_t key, Text *out);
void memo_store(Arena *arena, const Memo *memo, uint64_t key, const Text *bytes);

/* Forgets everything, for when a source turns out to have changed. */
void memo_clear(Arena *arena, const Memo *memo);
