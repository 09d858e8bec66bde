/* What an Action means beyond its fields: defaults, tags and where inputs come from. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "base/error.h"
#include "proto/action.pb-c.h"

/*
 * Checks the command and the environment, and makes `workspace`, `exec_root` and `output_base`
 * absolute and free of links. Defaults and relative values start at `folder`.
 */
int action_settle(Arena *arena, Action *action, const char *folder, Error *error);

bool action_has_tag(const Action *action, const char *tag);

/* Whether Bazel would rather give it to a persistent worker. */
bool action_supports_workers(const Action *action);

/* The variable's value, or NULL. */
const char *action_getenv(const Action *action, const char *name);
void action_setenv(Arena *arena, Action *action, const char *name, const char *value);

/* Gives the Action this process's environment, for a command that runs in place. */
void action_inherit_environment(Arena *arena, Action *action);

/* For inputs in path_compare's order: the index of the first that does not come before `path`. */
size_t inputs_lower_bound(Input *const *inputs, size_t count, const char *path);

/* An input's source as it is spelt, under the execroot unless absolute; NULL if it has none. */
static inline const char *input_source(const Input *input)
{
    if (input->origin_case == INPUT__ORIGIN_SOURCE && *input->source)
        return input->source;
    bool made_up = input->origin_case == INPUT__ORIGIN_CONTENT ||
                   input->origin_case == INPUT__ORIGIN_SYMLINK_TARGET;
    return made_up ? NULL : input->path;
}

/* The exec path at which an output ends up. */
static inline const char *output_destination(const Output *output)
{
    return *output->destination ? output->destination : output->path;
}
