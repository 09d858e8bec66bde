/* What an action declared, as far as a worker can tell from the folder that it runs in. */
#pragma once

#include "base/arena.h"
#include "proto/record.pb-c.h"

/*
 * Under --experimental_sibling_repository_layout, external repositories lie beside the working
 * directory. If that is so here, this adds the files of theirs that were used, as inputs.
 */
void input_root_add_siblings(Arena *arena, Action *action, const Trace *trace);

/*
 * From a long list of inputs, drops those that no rule will ask about. Presentation.entries still
 * counts them all.
 */
void input_root_drop_untouched(Arena *arena, Record *record);
