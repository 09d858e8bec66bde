/*
 * Bazel 7.0 and 7.1 mount the sandbox's execroot, the shared one and the source roots on
 * /tmp/bazel-*, run the action there, and make the forest's links lead there. Those paths mean
 * nothing on the host, so no Record could be judged or replayed. Later releases use the host's.
 * This is tested on a call modelled on theirs, and not on those releases.
 */
#pragma once

#include "bazel/sandbox/call.h"

/*
 * Turns such a call, and the links of its forest, into what Bazel 7.2 would have made. Any other
 * call is left as it is. `call->directory` is set.
 */
int tmp_layout_undo(Arena *arena, SandboxCall *call, Error *error);
