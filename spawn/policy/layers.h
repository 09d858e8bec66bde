/* The policy files: where they are, and all that they say. */
#pragma once

#include "spawn/policy/policy.h"
#include "spawn/policy/profiles.h"
#include "spawn/policy/requirements.h"

/* What a defaults() call, or a rule, says of a profile by name. */
typedef struct {
    Value name;
    const char *layer;
    enum {
        USE_FOR_RULE,
        USE_FOR_ACTIONS,
        USE_FOR_EXEC,
    } use;
} ProfileUse;

typedef struct {
    Arena *arena;
    const char *home, *workspace; /* for paths in files; there may be no home */

    Settings files;  /* "policy_files": those that were loaded */
    uint64_t digest; /* of their text */
    Profiles profiles;
    ProfileUse *uses;
    size_t use_count;
    Requirements requirements;
    Rules *rules;
    Strings warnings;
} Layers;

Layers layers_new(Arena *arena, const char *workspace);

/* The system's, the user's and the workspace's file, in that order, whether or not they exist. */
Strings layers_locations(Arena *arena, const char *workspace);

/* Checks what only all layers together can tell: that the profiles which they name exist. */
int layers_check(const Layers *layers, Error *error);
