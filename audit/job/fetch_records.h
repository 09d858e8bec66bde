/* Brings the traced commands of an output base's fetches into an audit's folder of records. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/*
 * Stores a Record for each command of every fetch that the last build used, whenever it ran, and
 * removes those that an earlier call stored. A command that was not traced gets one with a gap.
 */
int fetch_records_publish(Arena *arena, const char *output_base, const char *folder, Error *error);
