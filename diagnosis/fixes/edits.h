/*
 * Edits of BUILD files, as lines of a buildozer command file: "add deps //lib:api|//app:main".
 * This is the one place that writes such a line or takes it apart.
 */
#pragma once

#include "base/string_list.h"
#include "base/text.h"
#include "proto/report.pb-c.h"

/* Whether a label can stand in an edit. A command file has no way to quote some bytes. */
bool edit_can_name(Arena *arena, const char *label);

/* Whether it is a target of the workspace, which buildozer would not take for a pattern. */
bool edit_can_change(Arena *arena, const char *label);

/* "VERB ATTRIBUTE VALUE...|TARGET". */
const char *edit_line(Arena *arena, const char *verb, const char *attribute, Strings values,
                      const char *target);

/* The label that an edit applies to, or "". */
const char *edit_target(const char *edit);

/* Each as it is typed in a shell: "buildozer 'add deps //lib:api' //app:main". */
Strings edit_commands(Arena *arena, Strings edits);

/* Appends what `buildozer -f` can apply in one go: each edit once, in order, and no guess. */
void fixes_script(const Report *report, Text *out);
