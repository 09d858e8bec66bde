/* What earlier releases stored, brought up to date as it is read. Nothing else knows of it. */
#pragma once

#include "base/arena.h"
#include "proto/diagnosis.pb-c.h"
#include "proto/record.pb-c.h"

/*
 * Fills in what an earlier release implied, and names in Record.missing_facts what it never knew.
 * Nothing is removed, and a second call changes nothing. record_check ends with this.
 */
void record_migrate(Arena *arena, Record *record);

/* Release 1.0 kept the owners of a Record's host files only in the inventory of its audit. */
void record_migrate_owners(Record *record, HostInventory *inventory);

/* Release 1.0 stored the suppliers of each file, and no graph. This turns them into targets. */
void facts_migrate(Arena *arena, BazelFacts *facts);
