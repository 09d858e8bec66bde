/* The one part of diagnosis that looks at files. It puts what the rules will need in the Record. */
#pragma once

#include <stdbool.h>

#include "base/string_list.h"
#include "proto/record.pb-c.h"

/*
 * Fills in record->survey, straight after a run; the sandbox itself may be gone. The cost follows
 * the accesses, except that `to_store` adds the size and mtime of every source input.
 */
void survey_take(Arena *arena, Record *record, bool to_store);

/* The exec paths of the inputs whose size or mtime is no longer what a stored Record says. */
Strings survey_changed_inputs(Arena *arena, const Record *record);
