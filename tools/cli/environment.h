/* What the library is told of Spinney's environment, since it does not read that itself. */
#pragma once

#include "bazel/client/folders.h"

/* The value of a variable if it is an absolute path, or else NULL. */
const char *environment_path(const char *name);

BazelUser environment_bazel_user(void);
