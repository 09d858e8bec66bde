#include "audit/keeper/inputs.h"

#include "proto/action.h"

void remembered_release(Remembered *remembered)
{
    if (remembered && --remembered->users == 0)
        arena_release(&remembered->arena);
}

/* What lies between the inputs that the request has in common with the remembered ones, sorted. */
static Action *sorted_middle(Arena *arena, const Action *action, const StrategyRequest *request)
{
    Action middle = *action;
    middle.inputs += request->same_first_inputs;
    middle.n_inputs -= request->same_first_inputs + request->same_last_inputs;
    return action_with_sorted_inputs(arena, &middle);
}

Action *remembered_sort(Arena *arena, Remembered *remembered, const StrategyRequest *request)
{
    if (request->same_first_inputs + request->same_last_inputs == 0)
        return action_with_sorted_inputs(arena, request->action);
    if (!remembered->sorted)
        remembered->sorted = action_with_sorted_inputs(&remembered->arena, remembered->action);
    const Action *old = remembered->sorted;
    const Action *dropped = sorted_middle(arena, remembered->action, request);
    const Action *added = sorted_middle(arena, request->action, request);

    Action *merged = ARENA_NEW(arena, Action);
    *merged = *request->action;
    Input **out = merged->inputs = ARENA_ARRAY(arena, Input *, merged->n_inputs);
    size_t next = 0, next_dropped = 0;
    for (size_t i = 0; i <= added->n_inputs; i++) {
        Input *own = i < added->n_inputs ? added->inputs[i] : NULL;
        size_t end =
            own ? inputs_lower_bound(old->inputs, old->n_inputs, own->path) : old->n_inputs;
        /* The sort is stable, so the dropped inputs come in the same order in both lists. */
        for (; next < end; next++)
            if (next_dropped < dropped->n_inputs &&
                old->inputs[next] == dropped->inputs[next_dropped])
                next_dropped++;
            else
                *out++ = old->inputs[next];
        if (own)
            *out++ = own;
    }
    return merged;
}
