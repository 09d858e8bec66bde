/* What `exec --log-denials` prints. */
#pragma once

#include "base/text.h"
#include "proto/diagnosis.pb-c.h"
#include "proto/record.pb-c.h"

/* What the rules decided, what the kernel enforced, and each denial, in that order and apart. */
void denial_log_write(Text *out, const Record *record);

/*
 * Gives each finding about a denial the log's fix, which is exact because it looked at the host.
 * Returns the findings that the log would not repeat.
 */
Diagnosis *denial_log_reconcile(Arena *arena, const Record *record, Diagnosis *diagnosis);
