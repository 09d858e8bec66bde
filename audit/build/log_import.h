/* Brings what Bazel's execution log says into a folder of records. */
#pragma once

#include "audit/build/audit.h"
#include "base/table.h"
#include "bazel/client/options.h"
#include "bazel/log/exec_log.pb-c.h"
#include "proto/action.pb-c.h"

/* The user's PATH if an action that has it got it from them, and not from Bazel; otherwise NULL. */
const char *log_user_path(Arena *arena, const BazelOptions *rc);

/* What a folder's index keeps of a spawn that has its outputs. `action` is its outline. */
LoggedAction *log_describe_spawn(Arena *arena, const LoggedSpawn *spawn, const Action *action);

/*
 * Adds the log's actions to `index`, in place of earlier runs of them, and their targets to
 * `labels`. Records without a label, such as those of the drop-in, are matched by their command and
 * stored again under their label. After a failure, `index` has what was read up to there.
 *
 * For a build that Spinney did not start, `audit` has only the folder and the log.
 */
int log_import(Arena *arena, AuditIndex *index, const Audit *audit, Table *labels, Error *error);
