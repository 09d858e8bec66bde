#include "audit/job/actions.h"

#include <limits.h>

#include "base/path.h"
#include "forest/inputs.h"
#include "proto/action.h"
#include "proto/codec/message.h"
#include "proto/codec/spec.h"
#include "spawn/policy/policy.h"

Action *action_of_command(Arena *arena, Strings command)
{
    Action *action = message_new(arena, &action__descriptor);
    FIELD_SET(action, args, command);
    action_inherit_environment(arena, action);
    return action;
}

Action *action_of_spec(Arena *arena, const char *path, Error *error)
{
    Action *action = spec_read(arena, path, error);
    if (!action || action_settle(arena, action, path_parent(arena, path), error) < 0)
        return NULL;
    return action;
}

Action *action_in_place(Arena *arena, Strings command, const char **directory, Error *error)
{
    char real[PATH_MAX];
    const char *named = *directory ?: ".";
    if (!realpath(arena_printf(arena, "%s/", named), real))
        return error_errno_null(error, "the working directory %s", named);
    const char *folder = arena_string(arena, real);

    Action *action = action_of_command(arena, command);
    action->workspace = action->exec_root = policy_find_workspace(arena, folder);
    if (command.count > 0 && action_settle(arena, action, folder, error) < 0)
        return NULL;
    if (*directory && action_getenv(action, "PWD"))
        action_setenv(arena, action, "PWD", folder);
    *directory = folder;
    return action;
}

Action *action_of_input_root(Arena *arena, Strings command, Error *error)
{
    Action *action = action_of_command(arena, command);
    Inputs inputs = {0};
    if (action_settle(arena, action, "", error) < 0 ||
        scan_forest(arena, action->exec_root, &inputs, error) < 0)
        return NULL;
    /* An empty folder is there for outputs to go into. */
    FOR_EACH (Input *input, inputs)
        if (!input->directory)
            FIELD_ADD(arena, action, inputs, input);
    return action;
}
