/* Reads the policy files into their layers. */
#pragma once

#include "spawn/policy/layers.h"

/* Loads the usual files that exist, then `extra` unless it is NULL, and checks them as a whole. */
int layers_load(Layers *layers, const char *extra, Error *error);
