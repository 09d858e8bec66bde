/* Records of earlier releases, brought up to date as they are read. Nothing else knows of them. */
#pragma once

#include "base/arena.h"
#include "proto/record.pb-c.h"

/*
 * Fills in what an earlier release implied, and names in Record.missing_facts what it never knew.
 * Nothing is removed, and a second call changes nothing. record_check ends with this.
 */
void record_migrate(Arena *arena, Record *record);
