/* The processors that this process may run on. */
#pragma once

#include <stddef.h>

/* At least 1. */
size_t processors_count(void);
