/* Loads a policy from text, as the file /ws/p.rules of a user whose home is /home/u. */
#pragma once

#include "spawn/policy/calls.h"
#include "tests/support/fixture.h"

static inline int try_to_load(const char *text, Layers *layers)
{
    *layers = layers_new(arena, "/ws");
    layers->home = "/home/u";
    if (calls_load(layers, "/ws/p.rules", LAYER_WORKSPACE, text, strlen(text), error) < 0)
        return -1;
    return layers_check(layers, error);
}

static inline Layers load(const char *text)
{
    Layers layers;
    assert_ok(try_to_load(text, &layers));
    return layers;
}
