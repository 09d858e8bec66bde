/* The two layers above the policy files: an action's tags, and the caller's flags. */
#pragma once

#include "spawn/policy/policy.h"
#include "spawn/policy/settings.h"

/* Applies the flags that come before the profile, and then all the rest, which come after it. */
int overrides_prepare(const PolicyFlags *flags, Settings *settings, Error *error);
int overrides_apply(const PolicyFlags *flags, const Action *action, Settings *settings,
                    Error *error);

/* The reverse: the flags that a recorded run was given. */
PolicyFlags overrides_recall(Arena *arena, const Confinement *recorded);
