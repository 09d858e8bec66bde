/* Finds the Records that a report is asked about, and makes sure that no shard is missing. */
#pragma once

#include "proto/store/record_folder.h"

/*
 * Each path is as for record_sources_add. A shard that uploaded nothing must not pass for one that
 * found nothing, so this fails if a path holds no records. It also fails for a folder that lies
 * beside shards and holds none, if it has no file at all or is numbered as they are.
 */
int shards_find(Arena *arena, const Strings *paths, RecordSources *out, Error *error);
