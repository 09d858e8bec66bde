/* Whether a file is for an action's tool to declare, in its runfiles, or for the action itself. */
#pragma once

#include "diagnosis/builder.h"

/*
 * For Finding.tool: the exec path of the tool in whose runfiles the accessed file belongs, or "" if
 * it is for the action's own target to declare.
 */
const char *fixes_tool_behind(DiagnosisBuilder *builder, const Access *access);
