/*
 * The options by which an audit keeps to itself, whatever the user's own say: nothing is sent to a
 * server, no cache answers, and no file or link that belongs to the everyday build is written.
 */
#pragma once

#include "bazel/client/rc_files.h"
#include "bazel/client/release.h"

typedef struct {
    Strings every_verb; /* also for `shutdown`, to which `common` lines apply */
    Strings loading;    /* for the verbs that load packages, such as `query` and `build` */
    Strings building;   /* for the verbs that inherit the options of `build` */
    Strings searching;  /* besides `loading`, for a query that walks the whole workspace */
    Strings requested;  /* files that the user's command line asks the build to write */
} Overrides;

/* Files that Bazel cannot be told not to write go to `folder`. */
Overrides overrides_choose(Arena *arena, const BazelCommand *command, const RcOptions *rc,
                           const BazelRelease *release, const char *folder);

/* Keeps Bazel from making a MODULE.bazel.lock in a workspace that has none. */
void overrides_add_lockfile(Arena *arena, const RcOptions *rc, const BazelRelease *release,
                            const char *workspace, Overrides *overrides);

/* For the drop-in: gives linux-sandbox every action that no line says to run locally. */
void overrides_add_sandboxing(Arena *arena, const RcOptions *rc, Overrides *overrides);
