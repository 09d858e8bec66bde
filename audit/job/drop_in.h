/* One call of Bazel's linux-sandbox, which also records an action that Bazel made a forest for. */
#pragma once

#include "audit/frontend.h"
#include "bazel/sandbox/call.h"

/*
 * Runs the command and writes the files that the call names. Returns the command's status, or -1.
 * -l and -L redirect this process's own streams, so that an error goes where the command's would.
 */
int drop_in_run(Arena *arena, const Frontend *frontend, SandboxCall *call, Error *error);
