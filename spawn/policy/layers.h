/* The policy files: where they are, and all that they say. */
#pragma once

#include "spawn/policy/policy.h"
#include "spawn/policy/profiles.h"
#include "spawn/policy/requirements.h"

/* No variable moves it, so that nobody can step around its requirements that way. */
#define POLICY_SYSTEM_FILE "/etc/spinney/" POLICY_FILE_NAME

/* An argument of defaults() or of a rule that names a profile. */
typedef struct {
    const Argument *argument;
    const char *layer;
} ProfileUse;

typedef struct {
    Arena *arena;
    const char *home, *workspace; /* for paths in files; there may be no home */

    const char *layer; /* that is being loaded */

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

/* Checks what only all layers together can tell: that the profiles which they name exist. */
int layers_check(const Layers *layers, Error *error);

/* Loads the usual files that exist, then `extra` unless it is NULL, and checks them as a whole. */
Layers *layers_load(Arena *arena, const char *workspace, const char *extra, Error *error);
