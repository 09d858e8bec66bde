/* The survey of a command that a repository rule or a module extension ran. */
#pragma once

#include "base/arena.h"
#include "proto/record.pb-c.h"

/*
 * Fills in record->survey with the files of the workspace and of repositories that were read, and
 * adds to the fetch's watched trees what their links lead to.
 */
void survey_fetch(Arena *arena, Record *record);
