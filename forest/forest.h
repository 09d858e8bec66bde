/*
 * An action's own execroot. How it is made is this module's choice, and the Record says which.
 *
 * Real files come from the first means that the host has: an overlay that reads each from its
 * source (Linux 6.16), cached copies under an overlay, or a copy for each action. No layers are
 * used for a sandbox that is kept, under Landlock, or where the sandbox base is on an overlay or
 * NFS. A build looks at each source once, so an action whose real input changed size or mode
 * meanwhile fails and delivers nothing, as does one whose layer lost or gained an entry.
 */
#pragma once

#include "forest/sandbox_folder.h"
#include "forest/sources.h"
#include "proto/record.pb-c.h"

typedef struct Forest Forest;

typedef struct {
    Confinement__Stage stage;
    bool without_mounts; /* the sandbox has no mount namespace */
    bool reuse;          /* a small forest may start from a spare, and become one */
    FileChanges changes; /* for real files */
    const Memo *memo;    /* the build's, or NULL */
} ForestOptions;

/*
 * Stages the plan in the sandbox, by the cheapest means that gives what is asked for, and describes
 * that in `presentation`, whose `exec_root` is for the caller to fill in. NULL on failure.
 */
Forest *forest_stage(Arena *arena, const Plan *plan, const SandboxFolder *sandbox,
                     const ForestOptions *options, Presentation *presentation, Error *error);

/* Where it lies on the host. */
const char *forest_path(const Forest *forest);

/*
 * Completes the forest, in the sandbox's mount namespace and before anything there is read-only.
 * If this fails, forest_restage takes its error as the reason, and makes the forest by the next
 * means. The last of those needs no mount.
 */
int forest_mount(const Forest *forest, Error *error);
int forest_restage(Forest *forest, Error *error);

/*
 * After the command has ended: fails if it may not have seen its inputs as they are, because the
 * cache was damaged or a source changed. Only the inputs that `trace` shows in use are looked at.
 */
int forest_confirm(const Forest *forest, const Trace *trace, Error *error);

/* Once its outputs are out: keeps the forest as a spare, if the action changed nothing else. */
void forest_put_by(const Forest *forest, const Trace *trace);

/* Lets go of what the forest shares with others, once its mounts are gone. Takes NULL. */
void forest_release(Forest *forest);
