/* The Action of a command whose inputs a remote worker has already laid out. */
#pragma once

#include "base/error.h"
#include "base/string_list.h"
#include "proto/action.pb-c.h"

/* Whatever the working directory holds is declared. The Action is settled. NULL on failure. */
Action *adopted_action_here(Arena *arena, const Strings *command, Error *error);
