/*
 * The policy files that are compiled into Spinney: the folders beside this header. A folder is
 * parsed when it is first asked for, and kept for the life of the process. Any thread may ask.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "proto/policy.pb-c.h"

typedef enum {
    BUILT_IN_TOOLS,      /* what the rules need to know of programs */
    BUILT_IN_RULE_KINDS, /* what fixes need to know of Bazel's rules */
    BUILT_IN_VARYING,    /* the fixes for varying outputs */
    BUILT_IN_FOLDERS,
} BuiltInFolder;

/* Running out of memory fails as it does in `model`. A mistake in a file aborts. */
const Rules *built_in_knowledge(const Arena *model, BuiltInFolder folder);

/* Parses a folder anew, so that a test can show what is wrong with a file. NULL on failure. */
const Rules *built_in_parse(Arena *arena, BuiltInFolder folder, Error *error);
