/* How `explain`, `shell` and `replay` are told which action they are about. */
#pragma once

#include "audit/investigate/subject.h"
#include "tools/cli/command.h"

extern const Flag subject_flags[];

#define SUBJECT_SYNOPSIS "RECORD|LABEL|SANDBOX|LOG..."
#define SUBJECT_HELP                                                                               \
    "The action is named by a Record; by a label, among the Records of this\n"                     \
    "workspace's last builds or of a folder; by a sandbox folder kept by --keep or\n"              \
    "Bazel's --sandbox_debug; or by a label, mnemonic or output in an execution log."

/* Finds it from the operands, the flags and --records. If several fit, it lists them. */
Subject *subject_from_flags(Arena *arena, Strings operands, const char *records, Error *error);
