/* From a surveyed Record to its observed inputs. Looks at no file, so they have no state yet. */
#pragma once

#include "base/table.h"
#include "proto/index.pb-c.h"
#include "proto/record.pb-c.h"

typedef LIST(ObservedInput *) ObservedInputs;

#define OBSERVED_OF(message) ((ObservedInputs){(message)->observed, (message)->n_observed})

/*
 * What the action read, ran, listed or looked for and did not declare, less the base system and its
 * own files; and the twins of what it missed in its sandbox. `rules` may be NULL.
 */
ObservedInputs observed_inputs_of(Arena *arena, const Record *record, const Rules *rules);

ObservedInput *observed_input_new(Arena *arena, ObservedInput__Place place,
                                  ObservedInput__Aspect aspect, const char *path);

/* The slot for an input's place, aspect and path. `added` may be NULL. */
TableEntry *observed_input_insert(Arena *arena, Table *table, const ObservedInput *input,
                                  bool *added);

/* Whether it can change an output, and so is in a result's key. */
static inline bool observed_input_counts(const ObservedInput *input)
{
    return input->aspect != OBSERVED_INPUT__ASPECT__TWIN;
}

static inline bool observed_input_is_of_host(const ObservedInput *input)
{
    return input->place == OBSERVED_INPUT__PLACE__HOST ||
           input->place == OBSERVED_INPUT__PLACE__HOME;
}
