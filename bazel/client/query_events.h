/* What became of a command's targets, from its build events. */
#pragma once

#include "base/error.h"
#include "base/table.h"

/* The tables are sets of the events' ids. */
typedef struct {
    bool complete; /* the last event is there */
    Table targets;
    Table unanalysed; /* targets and patterns that failed to load or to analyse */
    Table successes;  /* targets that were built, and tests that passed */
} BuildEvents;

/* `path` is the command's --build_event_binary_file. */
int build_events_read(Arena *arena, const char *path, BuildEvents *out, Error *error);

/* Whether every target is still there, and all that analysed before still does. */
bool build_events_still_analyse(const BuildEvents *now, const BuildEvents *before);

/* Whether all that was built or passed before still does. */
bool build_events_still_succeed(const BuildEvents *now, const BuildEvents *before);
