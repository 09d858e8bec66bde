/*
 * Reads and diagnoses any number of Records, on several threads.
 *
 * A target's Records are taken together, from whichever shards they come, so that what needs them
 * all (its unused inputs) is worked out at once and then forgotten.
 */
#pragma once

#include "audit/frontend.h"
#include "diagnosis/report/builder.h"
#include "proto/store/record_folder.h"

typedef struct {
    const Rules *rules;
    size_t max_untraced;
    const Frontend *frontend; /* is shown the progress */
    /* If set, is called for each Record that enters the report, by one thread at a time. */
    void (*visit)(void *context, const Record *record, const Diagnosis *diagnosis);
    void *context;
} GatherOptions;

/* A file that cannot be read is no error: it is named in the coverage. */
ReportBuilder gather(Arena *arena, const RecordSources *sources, const GatherOptions *options);

/*
 * Finds the Records at `paths`, each as for record_sources_add. A shard that uploaded nothing must
 * not pass for one that found nothing, so this fails if a path holds no records. It also fails for
 * a folder that lies beside shards and holds none, if it has no file at all or is numbered as they
 * are.
 */
int shards_find(Arena *arena, const Strings *paths, RecordSources *out, Error *error);
