/*
 * The host's folders that serve as an overlay's data-only layers.
 *
 * In a user namespace a layer may have no mount beneath it, nor may it hold another lower layer, so
 * "/" will not do. Each source gets the highest folder above it that will. The kernel looks for a
 * stub's redirect in each root in turn, so a source that an earlier root would shadow gets none.
 */
#pragma once

#include "forest/sources.h"

/*
 * Sets `redirect` in each SourceFile that a stub can stand for, and lists the roots in the order
 * in which they must be mounted. `cache` is the folder of the other lower layers.
 */
int data_roots_assign(Arena *arena, const Inputs *entries, const char *cache, Strings *out,
                      Error *error);
