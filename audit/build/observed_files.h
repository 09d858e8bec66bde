/* An audit's folder keeps the states of the undeclared files that its build used, for `diff`. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "proto/report.pb-c.h"

/*
 * Copies them from the index of the audit's output base, if it has one. The inventory's fingerprint
 * then also covers the files that no package owns. Without `incremental`, only the last build
 * counts.
 */
void observed_files_store(Arena *arena, const char *output_base, bool incremental,
                          AuditIndex *audit);
