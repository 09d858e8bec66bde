/* What the names of rules and files suggest about which belong together. */
#pragma once

#include "diagnosis/fixes/graph.h"

/* The rule "buffer" is the namesake of "buffer.h". One that has "buffer.c" is named like it. */
bool target_is_namesake(const BazelTarget *rule, const char *file);
bool target_is_named_like(const BazelTarget *rule, const char *file);

/* Whether the rule's name has each word of a file's stem: "dll_cpp_test" has "dll_test.c". */
bool target_name_covers(Arena *arena, const BazelTarget *rule, const char *file);

/*
 * Of two builds of one library, such as "sync" and "sync_cpp", `user` is meant to have the second
 * if its own name has "cpp", and otherwise the first. Returns whether it should have `rival`.
 */
bool target_prefers_variant(Arena *arena, const BazelTarget *user, const BazelTarget *rival,
                            const BazelTarget *library);
