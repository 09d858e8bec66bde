/*
 * What one build has already found out about its sources.
 *
 * A hundred actions may share ten thousand inputs, and a stat of each costs more than the rest of
 * such an action. Bazel itself looks at a source only once in a build, so the first action's
 * findings are kept for the others, in a folder that is named for the build. This is only a store
 * of bytes under keys: whatever goes wrong, they are simply not found.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"
#include "proto/action.pb-c.h"

/* The build's folder, or -1. Whoever makes it removes those of earlier builds. */
int source_memo_open(Arena *arena, const Action *action, const char *build_id);

bool source_memo_load(Arena *arena, int memo, uint64_t key, Text *out);
void source_memo_store(Arena *arena, int memo, uint64_t key, const Text *bytes);

/* Forgets everything, for when a source turns out to have changed. */
void source_memo_clear(Arena *arena, int memo);
