/* Settings and rulings as people read them, and how two runs' settings differ. */
#pragma once

#include "base/string_list.h"
#include "base/text.h"
#include "proto/confinement.pb-c.h"
#include "proto/policy.pb-c.h"

/* An indented table, escaped: each setting, its source, and what it overrode. */
void policy_describe_settings(Text *out, const Confinement *confinement);

/* The same table, of only the settings that say where the command can write and connect. */
void policy_describe_limits(Text *out, const Confinement *confinement);

/* Indented lines, escaped: the decision, each matching rule, and the notes. */
void policy_describe_ruling(Text *out, const Ruling *ruling);

/* One line, not escaped, for each setting whose value or source differs. */
Strings policy_differences(Arena *arena, const Confinement *before, const Confinement *after);
