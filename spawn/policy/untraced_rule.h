/* untraced_rule_find is declared in match.h. */
#pragma once

#include "spawn/policy/match.h"
