/* Which build a folder of records is of, so that its report can say so on any machine. */
#pragma once

#include "bazel/client/options.h"
#include "proto/report.pb-c.h"

/* Of an audit that begins now. It asks Git for the workspace's commit. */
Origin *origin_describe(Arena *arena, const char *workspace, const BazelCommand *command,
                        const BazelOptions *options);

/*
 * The command as a shell would take it. A report is passed around, and any option may hold a
 * credential, so each value that is not known to be harmless is replaced by "***".
 */
const char *origin_show_command(Arena *arena, const BazelCommand *command);
