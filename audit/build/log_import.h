/* Brings what Bazel's execution log says into a folder of records. */
#pragma once

#include "audit/build/folder.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/table.h"
#include "bazel/client/options.h"
#include "bazel/log/exec_log.pb-c.h"
#include "proto/action.pb-c.h"
#include "proto/report.pb-c.h"

/* The user's PATH if an action that has it got it from them, and not from Bazel; otherwise NULL. */
const char *log_user_path(Arena *arena, const BazelOptions *rc);

/* What a folder's index keeps of a spawn that has its outputs. `action` is its outline. */
LoggedAction *log_describe_spawn(Arena *arena, const LoggedSpawn *spawn, const Action *action);

/*
 * Adds the log's actions to `index`, in place of earlier runs of them, and their targets to
 * `labels`. Records without a label, such as those of the drop-in, are matched by their command and
 * stored again under their label. After a failure, `index` has what was read up to there.
 */
int log_import(Arena *arena, AuditIndex *index, const AuditedBuild *build, Table *labels,
               Error *error);

/* For the drop-in, which has no index: removes the Records of what has since run elsewhere. */
void log_drop_outdated(Arena *arena, const AuditIndex *index, const char *folder);
