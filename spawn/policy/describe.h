/* Settings and rulings as people read them, and how two runs' settings differ. */
#pragma once

#include "base/string_list.h"
#include "base/text.h"
#include "spawn/policy/policy.h"

/* An indented table, escaped: each setting, its source, and what it overrode. */
void policy_describe_settings(Text *out, const Confinement *confinement);

/* Indented lines, escaped: the decision, each matching rule, and the notes. */
void policy_describe_ruling(Text *out, const Ruling *ruling);

/* One line, not escaped, for each setting whose value or source differs. */
Strings policy_differences(Arena *arena, const Confinement *before, const Confinement *after);

/* The flags that a recorded run was given, with which today's settings can be compared to its. */
PolicyFlags policy_flags_of(Arena *arena, const Confinement *recorded);
