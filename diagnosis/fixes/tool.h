/* Whether a file is for an action's tool to declare, in its runfiles, or for the action itself. */
#pragma once

#include "diagnosis/builder.h"

/*
 * For Finding.tool: the exec path of the tool in whose runfiles the accessed file belongs, or "" if
 * it is for the action's own target to declare.
 */
const char *fixes_tool_behind(DiagnosisBuilder *builder, const Access *access);

/* The exec path of the innermost tool with runfiles among a process and its ancestors, or "". */
const char *fixes_tool_running(DiagnosisBuilder *builder, int64_t index);

/* The exec paths of all tools with runfiles that the action ran, in order. */
Strings fixes_tools_run(DiagnosisBuilder *builder);
