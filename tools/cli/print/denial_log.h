/* What `exec --log-denials` prints: a view of the findings that have a Denial. */
#pragma once

#include "base/text.h"
#include "proto/diagnosis.pb-c.h"
#include "proto/record.pb-c.h"

/* What the rules decided, what the kernel enforced, and each denial, in that order and apart. */
void denial_log_write(Text *out, const Record *record, const Diagnosis *diagnosis);

/* The findings that the log does not show. */
Diagnosis *denial_log_rest(Arena *arena, const Diagnosis *diagnosis);
