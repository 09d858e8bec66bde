/* The host as some Records saw it, learnt from this machine when no audit's index says. */
#pragma once

#include "base/string_list.h"
#include "diagnosis/survey/host/inventory.h"
#include "proto/report.pb-c.h"

/* A zeroed one has learnt nothing. */
typedef struct {
    HostInventory *inventory;
    const HostIndex *index;
    Strings roots;
    HostFiles files;
    Table paths;   /* that actions read, as they asked for them */
    Table fetched; /* the same for fetches, which no sandbox confines and so need no roots */
} HostView;

/* Notes the host files that a Record read, unless it ran remotely. Nothing is borrowed from it. */
void host_view_learn(Arena *arena, HostView *view, const Record *record);

/* Takes the inventory of all that has been learnt. */
void host_view_settle(Arena *arena, HostView *view);

/* Whether it has learnt every host file that the Record read. Many threads may ask at once. */
bool host_view_knows(Arena *scratch, const HostView *view, const Record *record);
