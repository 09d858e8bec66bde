/* Writes down in a Record what the command's file system was. */
#pragma once

#include "proto/record.pb-c.h"
#include "spawn/mount_plan.h"

void mount_record_plan(Arena *arena, const MountPlan *plan, const MountNeeds *needs,
                       Record *record);

/* Without namespaces. `writable` is where Landlock allows writes, free of links. */
void mount_record_landlock(Arena *arena, const Strings *writable, const MountNeeds *needs,
                           Record *record);
