/* The compact log's files and sets, from which a spawn is rebuilt as the other formats give it. */
#pragma once

#include "base/error.h"
#include "base/table.h"
#include "bazel/log/exec_log.pb-c.h"

typedef struct {
    Table entries; /* by id */
    const CompactEntry__Invocation *invocation;
} CompactIndex;

/* Notes an entry that is no spawn. It must last as long as the index. */
int compact_add(Arena *arena, CompactIndex *index, CompactEntry *entry, Error *error);

/* The spawn without its inputs and actual outputs. It borrows from both arguments. */
LoggedSpawn *compact_outline(Arena *arena, const CompactIndex *index,
                             const CompactEntry__Spawn *entry, Error *error);

/* Adds those two to an outline. The index must have its invocation. */
int compact_expand(Arena *arena, const CompactIndex *index, const CompactEntry__Spawn *entry,
                   LoggedSpawn *spawn, Error *error);

/* Only the second of those, which costs little. */
int compact_expand_outputs(Arena *arena, const CompactIndex *index,
                           const CompactEntry__Spawn *entry, LoggedSpawn *spawn, Error *error);
