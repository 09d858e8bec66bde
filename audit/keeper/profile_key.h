/*
 * The part of a result's key that stands for its profile: whatever in it can change an output.
 *
 * The tracer is no part of it. Nor are tags and Bazel's own sandbox flags, which Bazel's key leaves
 * out too; a team that uses them still shares results with colleagues who have no Spinney.
 */
#pragma once

#include "spawn/policy/policy.h"

typedef struct {
    PolicyResult resolved;
    uint64_t key;
    bool is_default; /* an action sees what it would under linux-sandbox */
} SpawnPolicy;

typedef struct {
    PolicyFlags flags;
    const char *home;
    SpawnPolicy usual;    /* of a command that no prefix rule names */
    uint64_t default_key; /* also that of whatever runs without a sandbox */
} ProfileKeys;

/* `folders` is a settled Action without a command. */
int profile_keys_open(Arena *arena, const PolicyFlags *flags, const Action *folders,
                      const char *home, ProfileKeys *out, Error *error);

/* Whether the answer can differ from one command to another. */
static inline bool profile_keys_vary(const ProfileKeys *keys)
{
    return keys->usual.resolved.rules->n_prefix_rules > 0;
}

int profile_key_of(Arena *arena, const ProfileKeys *keys, const Action *action, SpawnPolicy *out,
                   Error *error);
