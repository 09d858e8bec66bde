/* Keeps the index's files within twice what they need to hold, and its blobs within a bound. */
#pragma once

#include "audit/index/index.h"

enum {
    /* Beyond this, the blobs of the actions that ran longest ago are left out. */
    INDEX_MOST_BLOB_BYTES = 1 << 30
};

bool index_wants_compacting(const Index *index);

/* Writes the files anew. Afterwards, also on failure, the index can only be closed. */
int index_compact(Index *index, uint64_t most_blob_bytes, Error *error);
