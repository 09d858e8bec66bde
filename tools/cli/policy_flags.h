/* The flags that choose a sandbox's settings. */
#pragma once

#include "spawn/policy/policy.h"
#include "tools/cli/command.h"

/* Offsets are within a PolicyFlags. */
extern const Flag policy_flags[];
