/* Runs buildozer on copies of BUILD files, so that it never writes in the workspace itself. */
#pragma once

#include "base/error.h"
#include "base/string_list.h"
#include "proto/repair.pb-c.h"

/* Fails, saying how to get it, unless buildozer runs from PATH. */
int buildozer_check(Arena *arena, Error *error);

/*
 * Works out what some lines of a command file would make of the workspace's BUILD files. `folder`
 * is emptied, and used for the copies. Returns 1; or 0 if buildozer refuses an edit, nothing would
 * change, or a file is not the workspace's own or is read-only; or -1.
 */
int buildozer_preview(Arena *arena, const char *workspace, const char *folder, const Strings *edits,
                      RepairJournal **out, Error *error);
