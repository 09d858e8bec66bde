/* What the calls of a policy file mean. docs/policy.md describes them. */
#pragma once

#include "spawn/policy/layers.h"

/* Adds one file's text to the layers. Its relative paths start at the folder of `file`. */
int calls_load(Layers *layers, const char *file, const char *layer, const char *bytes,
               size_t length, Error *error);

/* rule_calls.c. Each may count on its required arguments, and on there being no unknown ones. */
int call_prefix_rule(Layers *layers, const PolicyCall *call, Error *error);
int call_path_rule(Layers *layers, const PolicyCall *call, Error *error);
int call_untraced_rule(Layers *layers, const PolicyCall *call, Error *error);
