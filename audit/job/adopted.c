#include "audit/job/adopted.h"

#include "forest/scan.h"
#include "proto/action.h"
#include "proto/codec/message.h"

Action *adopted_action_here(Arena *arena, const Strings *command, Error *error)
{
    Action *action = message_new(arena, &action__descriptor);
    action->args = command->items;
    action->n_args = command->count;
    action_inherit_environment(arena, action);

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
