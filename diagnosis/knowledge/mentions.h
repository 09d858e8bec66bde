/* Which files the output of a failed command names. */
#pragma once

#include "base/table.h"
#include "base/text.h"
#include "proto/record.pb-c.h"

typedef struct {
    Text text;        /* without colours, quoting of odd bytes, or a shell's trace */
    Strings lines;    /* of that text */
    Table words;      /* runs of the characters of ordinary file names */
    Table complaints; /* those words on lines that say something is absent */
    Table places;     /* those words that say where an error is: "parser.y:12" */
    Table paths;      /* what is written as a path on those lines */
    Table modules;    /* for missing_modules.c: from the address of a Tool to its MissingModules */
} Mentions;

Mentions mentions_of(Arena *arena, const Record *record);

/*
 * How the output spells `path`: the end of `path`, from its name at least, that agrees with all
 * that the output says of its folders. NULL if it is not named, or only as the place of an error.
 */
const char *mentions_path(const Mentions *mentions, const char *path);

/* Whether a word stands on a line that says something is absent. */
bool mentions_as_absent(const Mentions *mentions, const char *word);

/* Whether a byte may be part of an ordinary file name. */
bool mentions_is_name_byte(char byte);
