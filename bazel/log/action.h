/*
 * From a spawn in an execution log to an Action, given the execroot that the build left.
 *
 * The binary and JSON logs omit empty input folders, and do not say where a runfile comes from. So
 * runfiles are taken from the tree on disk or from their usual places, which misses renamed ones.
 */
#pragma once

#include "base/string_list.h"
#include "bazel/log/exec_log.pb-c.h"
#include "proto/action.pb-c.h"

/* Fills in all but the inputs, and looks at no file. Every output is optional. */
void logged_outline_action(Arena *arena, const LoggedSpawn *spawn, Action *action);

/* The same, with the platform and the inputs' digests: all that Bazel's key is made of. */
void logged_key_action(Arena *arena, const LoggedSpawn *spawn, Action *action);

/* Fills in all of an Action that has its three folders. The spawn gets each input's source. */
void logged_fill_action(Arena *arena, LoggedSpawn *spawn, Action *action);

/* Under --experimental_output_paths=strip, the command sees "cfg" for every configuration. */
bool logged_maps_paths(const LoggedSpawn *spawn);

/* For each input that is no longer as it was logged: "PATH has changed", "PATH is gone". */
Strings logged_changed_inputs(Arena *arena, const LoggedSpawn *spawn, const Action *action);
