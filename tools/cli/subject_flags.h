/* How `explain`, `shell` and `replay` are told which action they are about. */
#pragma once

#include "audit/investigate/subject.h"
#include "tools/cli/command.h"

/* Offsets are within a SubjectOptions. */
extern const Flag subject_flags[];

#define SUBJECT_SYNOPSIS "RECORD|LABEL|SANDBOX|LOG..."
#define SUBJECT_HELP                                                                               \
    "The action is named by a Record; by a label, among the Records of this\n"                     \
    "workspace's last builds or of a folder; by a sandbox folder kept by --keep or\n"              \
    "Bazel's --sandbox_debug; or by a label, mnemonic or output in an execution log."

/* Finds it from the operands and the flags. If several fit, it lists them on standard error. */
int subject_from_flags(const Invocation *invocation, const SubjectOptions *options, Subject *out,
                       Error *error);
