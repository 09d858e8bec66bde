/*
 * The options by which an audit keeps to itself, whatever the user's own say: nothing is sent to a
 * server, no cache answers, and no file or link that belongs to the everyday build is written.
 */
#pragma once

#include "bazel/client/rc_files.h"
#include "bazel/client/release.h"

typedef struct {
    Strings every_verb; /* also for `query` and `shutdown`, to which `common` lines apply */
    Strings building;   /* for the verbs that inherit the options of `build` */
    Strings requested;  /* files that the user's command line asks the build to write */
} Overrides;

/* Files that Bazel cannot be told not to write go to `folder`. */
Overrides overrides_choose(Arena *arena, const BazelCommand *command, const RcOptions *rc,
                           const BazelRelease *release, const char *folder);

/* For the drop-in: gives linux-sandbox every kind of action, unless a line says to run it locally.
 */
void overrides_add_sandboxing(Arena *arena, const RcOptions *rc, Overrides *overrides);
