/* What the calls of a policy file mean. docs/policy.md describes them. */
#pragma once

#include "spawn/policy/layers.h"

/* Adds one file's text to the layers. Its relative paths start at the folder of `file`. */
int calls_load(Layers *layers, const char *file, const char *layer, const char *bytes,
               size_t length, Error *error);

/* Each call has its function, which may count on its required arguments and on no unknown ones. */
int call_prefix_rule(Layers *layers, const PolicyCall *call, const char *layer, Error *error);
int call_path_rule(Layers *layers, const PolicyCall *call, const char *layer, Error *error);
int call_untraced_rule(Layers *layers, const PolicyCall *call, const char *layer, Error *error);
int call_tool(Layers *layers, const PolicyCall *call, const char *layer, Error *error);
int call_rule_kind(Layers *layers, const PolicyCall *call, const char *layer, Error *error);

/* Checks one string of an argument, and fails with its position. */
typedef int StringCheck(Arena *arena, const Value *value, Error *error);

/* Fails unless a string is a glob that some path could match. */
int calls_check_glob(Arena *arena, const Value *value, Error *error);

/* The same for a target pattern, which may start with "-". */
int calls_check_label(Arena *arena, const Value *value, Error *error);

/* Notes an argument that names a profile, if it was given. It is checked once all is loaded. */
int calls_use_profile(Layers *layers, const PolicyCall *call, const char *argument, ProfileUse use,
                      Error *error);
