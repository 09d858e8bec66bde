/* Makes a folder of records self-contained, by writing its index before and after a build. */
#pragma once

#include "audit/build/audit.h"

/* Empties it unless the audit is incremental, and notes a build's start, in case it never ends. */
int audited_folder_open(const Audit *audit, Error *error);

/*
 * Runs the experiments, and stores the build's coverage, the host's inventory and Bazel's facts. A
 * signal that stops the experiments interrupts the audit. `verify` is as in AuditRound.
 */
int audited_folder_close(Arena *arena, Audit *audit, int exit_code, bool verify, Error *error);

/* The same, for records of a build that Spinney did not start, given its execution log. */
int audited_folder_adopt(Arena *arena, const char *folder, const char *log, Error *error);

/*
 * For those two: stores the states of the undeclared files that the build used, for `diff`. They
 * come from the index of the output base, if it has one. The inventory's fingerprint then also
 * covers the files that no package owns. Unless the audit is incremental, only its last build
 * counts.
 */
void observed_files_store(Arena *arena, const Audit *audit, AuditIndex *out);
