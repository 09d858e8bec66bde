/* The size and mtime of each source input. */
#pragma once

#include "base/arena.h"
#include "proto/record.pb-c.h"

InputStamps *stamps_take(Arena *arena, const Record *record);

/* Action.inputs and then Presentation.members, as one list. */
static inline size_t record_input_count(const Record *record)
{
    return record->action->n_inputs + record->presentation->n_members;
}

static inline const Input *record_input(const Record *record, size_t index)
{
    size_t declared = record->action->n_inputs;
    return index < declared ? record->action->inputs[index]
                            : record->presentation->members[index - declared];
}
