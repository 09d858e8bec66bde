/*
 * What a forest will hold. Making a plan writes nothing, and refuses every Action whose paths
 * could lead staging astray: after it, no entry lies beneath another that is not a folder.
 */
#pragma once

#include "base/string_list.h"
#include "forest/inputs.h"

typedef struct {
    const Action *action;
    /* Sorted. Files, links, and folders (`directory`) that must exist even if they are empty. */
    Inputs entries;
    /* Those of the entries that were found in directory inputs. */
    Inputs members;
    /* Folders that the command will write in. */
    Strings work_folders;
} Plan;

/* Leaves the Action's paths normal, and its inputs sorted, each once. */
int plan_make(Arena *arena, Action *action, Plan *out, Error *error);
