/* Brings what Bazel's execution log says into a folder of records. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/table.h"
#include "bazel/log/exec_log.pb-c.h"
#include "proto/action.pb-c.h"
#include "proto/report.pb-c.h"

typedef struct {
    const char *log;       /* in any format */
    const char *folder;    /* of the Records */
    const char *user_path; /* the caller's PATH, if actions may inherit it; or NULL */
    bool drop_in;          /* Spinney stood in for linux-sandbox */
    bool is_foreign;       /* no audit ran the build, so the Records may be of an earlier one */
} LogSource;

/* What a folder's index keeps of a spawn that has its outputs. `action` is its outline. */
LoggedAction *log_describe_spawn(Arena *arena, const LoggedSpawn *spawn, const Action *action);

/*
 * Adds the log's actions to `index`, in place of earlier runs of them, and their targets to
 * `labels`. Records without a label, such as those of the drop-in, are matched by their command and
 * stored again under their label. After a failure, `index` has what was read up to there.
 */
int log_import(Arena *arena, AuditIndex *index, const LogSource *source, Table *labels,
               Error *error);

/* For the drop-in, which has no index: removes the Records of what has since run elsewhere. */
void log_drop_outdated(Arena *arena, const AuditIndex *index, const char *folder);
