/*
 * A repository such as local_jdk links to a toolchain of the client's machine, and Bazel copies
 * that to the worker. The libraries which it loads there are its own affair, as they are at home.
 */
#pragma once

#include "base/arena.h"
#include "proto/record.pb-c.h"

/* Takes those libraries out of Survey.owners, where they would be host-library findings. */
void copied_tools_excuse_libraries(Arena *arena, Record *record);
