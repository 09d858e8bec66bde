/*
 * The options by which an audit keeps to itself, whatever the user's own say: nothing is sent to a
 * server and no cache answers, unless the audit is asked to use them, and no file or link that
 * belongs to the everyday build is written.
 */
#pragma once

#include "audit/build/audit.h"
#include "bazel/client/options.h"
#include "bazel/client/release.h"

typedef struct {
    Strings every_verb; /* also for `shutdown`, to which `common` lines apply */
    Strings loading;    /* for the verbs that load packages, such as `query` and `build` */
    Strings building;   /* for the verbs that inherit the options of `build` */
    Strings searching;  /* besides `loading`, for a query that walks the whole workspace */
    Strings requested;  /* for the build alone: the files and the cache that the user asks for */
    Strings pinned;     /* all of those that name a server or a file; see agent_pin_options */
} Overrides;

/* Files that Bazel cannot be told not to write go to `folder`. */
Overrides overrides_choose(Arena *arena, const BazelCommand *command, const BazelOptions *rc,
                           const BazelRelease *release, const char *folder);

/* Sets aside the caches and the executor that `options` do not ask for. */
void overrides_add_services(Arena *arena, const BazelCommand *command, const BazelOptions *rc,
                            const AuditOptions *options, Overrides *overrides);

/* Keeps Bazel from making a MODULE.bazel.lock in a workspace that has none. */
void overrides_add_lockfile(Arena *arena, const BazelOptions *rc, const BazelRelease *release,
                            const char *workspace, Overrides *overrides);

/* For the drop-in: gives linux-sandbox every action that no line says to run locally. */
void overrides_add_sandboxing(Arena *arena, const BazelOptions *rc, Overrides *overrides);
