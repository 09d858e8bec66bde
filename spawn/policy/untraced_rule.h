/* untraced_rule(): the actions that an audit may leave untraced, and the reason. */
#pragma once

#include "base/arena.h"
#include "proto/policy.pb-c.h"

/* The last rule that covers this target and this kind of action, or NULL. `rules` may be NULL. */
const UntracedRule *untraced_rule_find(Arena *arena, const Rules *rules, const char *label,
                                       const char *mnemonic);
