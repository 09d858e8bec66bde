/* Whether a replay made the outputs that the first run made. */
#pragma once

#include "tools/cli/investigate/subject.h"

/*
 * Says how the outputs under `folder` compare with the log's digests; or, without a log, with the
 * files that the execroot has now.
 */
int comparison_tell(Arena *arena, const Subject *subject, const char *folder, Error *error);
