/*
 * A command's arguments may hold secrets, which cannot be told from other words. So a trace that
 * leaves the machine, or is of a command that had the user's whole environment, keeps only those
 * that give nothing away: very short words, plain options, paths whose last name the trace has
 * anyway, and words that the trace's readers already know. Each of the others becomes "...".
 *
 * This is linked into the program for remote workers, so it uses no knowledge of tools.
 */
#pragma once

#include "base/string_list.h"
#include "base/table.h"
#include "proto/trace.pb-c.h"

typedef struct {
    Arena *arena;
    Table known;
} ArgumentFilter;

ArgumentFilter arguments_filter_for(Arena *arena, const Trace *trace);

/* Lets these pass too, and the words that a shell would find in them. */
void arguments_allow(ArgumentFilter *filter, Strings words);

/* Both return a copy. */
Strings arguments_trim(const ArgumentFilter *filter, Strings words);
Trace *arguments_trim_trace(const ArgumentFilter *filter, const Trace *trace);
