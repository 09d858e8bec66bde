/* The processes that are still running when the command ends. */
#pragma once

#include <sys/types.h>

#include "base/string_list.h"
#include "proto/trace.pb-c.h"

/* Adds init's live descendants to the Trace. Files in `output_files` are not listed as written. */
void leftovers_add(Arena *arena, Trace *trace, pid_t init, const Strings *output_files);
