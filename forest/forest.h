/* An action's own execroot. How it is made is this module's choice, and the Record says which. */
#pragma once

#include "forest/plan.h"
#include "forest/sandbox_folder.h"
#include "proto/record.pb-c.h"

typedef struct Forest Forest;

/* Stages the plan in the sandbox, and describes that in `presentation`. NULL on failure. */
Forest *forest_stage(Arena *arena, const Plan *plan, const SandboxFolder *sandbox,
                     Confinement__Stage how, Presentation *presentation, Error *error);

/*
 * Completes the forest, in the sandbox's mount namespace and before anything there is read-only.
 * If this fails, forest_restage makes a forest that needs no mount.
 */
int forest_mount(const Forest *forest, Error *error);
int forest_restage(Forest *forest, const char *reason, Error *error);

/* Lets go of what the forest shares with others, once its mounts are gone. Takes NULL. */
void forest_release(Forest *forest);

/* The folders that must be out of every action's reach. They exist when this returns. */
Strings forest_private_folders(Arena *arena);
