#include "audit/job/in_place.h"

#include <limits.h>
#include <stdlib.h>

#include "base/path.h"
#include "proto/action.h"
#include "proto/codec/message.h"
#include "spawn/policy/policy.h"

Action *in_place_action(Arena *arena, const Strings *command, const char **directory, Error *error)
{
    char real[PATH_MAX];
    const char *named = *directory ?: ".";
    if (!realpath(arena_printf(arena, "%s/", named), real)) {
        error_errno(error, "the working directory %s", named);
        return NULL;
    }
    const char *folder = arena_string(arena, real);

    Action *action = message_new(arena, &action__descriptor);
    action->args = command->items;
    action->n_args = command->count;
    action->workspace = action->exec_root = policy_find_workspace(arena, folder);
    if (command->count > 0 && action_settle(arena, action, folder, error) < 0)
        return NULL;
    action_inherit_environment(arena, action);
    if (*directory && action_getenv(action, "PWD"))
        action_setenv(arena, action, "PWD", folder);
    *directory = folder;
    return action;
}
