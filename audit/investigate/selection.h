/* Picks one action from many, by its label, its mnemonic or an output. */
#pragma once

#include "base/error.h"
#include "base/string_list.h"
#include "base/text.h"
#include "bazel/log/exec_log.pb-c.h"
#include "proto/record.pb-c.h"

/* What is NULL or 0 fits every action. */
typedef struct {
    const char *label;
    const char *mnemonic;
    const char *output;
    long pick;        /* among those that fit the rest, from 1 */
    Text *candidates; /* gets a numbered, escaped line for each, if several fit */
} Selection;

/*
 * Each returns NULL unless exactly one action is meant. `forest`, unless NULL, is one that Bazel
 * kept, and that the spawn must fit.
 */
LoggedSpawn *select_spawn(Arena *arena, const Selection *selection, const char *log,
                          const char *forest, Error *error);

/* Returns the path of a Record in some folders of them. Of one action's, the newest counts. */
const char *select_record(Arena *arena, const Selection *selection, const Strings *folders,
                          Error *error);
