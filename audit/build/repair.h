/*
 * `audit --fix`: edits the workspace's BUILD files, and keeps only what is shown to help.
 *
 * Each round takes the next candidate of every finding, applies them all, checks that the workspace
 * still analyses, and rebuilds. Edits that fail a check are dropped, and the rest are checked again
 * by themselves, so a state is kept only once it has been built. repair_journal.h undoes the rest,
 * and repair_rounds.h has the parts of a round.
 */
#pragma once

#include "audit/build/audit.h"
#include "base/text.h"

/*
 * Takes the place of audit_build; with `verify`, its last round verifies. Afterwards the audit's
 * Records are those of the BUILD files as they are left, or are marked as interrupted. SIGINT,
 * SIGTERM and SIGHUP end it in good order. Without buildozer it fails before it builds.
 *
 * `summary` gets what was changed and what could not be mended, for a terminal. After a failure it
 * does so only if some edits were kept.
 */
int repair_run(Audit *audit, bool verify, Text *summary, Error *error);
