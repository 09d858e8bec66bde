/* What `exec --log-denials` prints. */
#pragma once

#include "base/text.h"
#include "proto/record.pb-c.h"

/* What the rules decided, what the kernel enforced, and each denial, in that order and apart. */
void denial_log_write(Text *out, const Record *record);
