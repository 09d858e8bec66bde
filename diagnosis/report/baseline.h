/*
 * The findings that a team has accepted for now, as a sorted text file with one on each line:
 *
 *     //py:gen Genrule undeclared-read py/util.py expires=2031-01-31 # until the rewrite lands
 *
 * The four words are a finding's fingerprint. A comment on a line of its own stays with the entry
 * below it. In a word, %XX stands for any byte and "-" for an empty word. A "*" is literal:
 * stable.h says what it replaces. Labels with canonical repository names match too, and an update
 * shortens them.
 */
#pragma once

#include "base/error.h"
#include "base/table.h"
#include "base/text.h"
#include "proto/diagnosis.pb-c.h"

typedef struct {
    const char *label, *mnemonic, *rule;
    const char *expires; /* the last day on which it counts, as YYYY-MM-DD; or NULL */
    const char *reason;  /* or NULL */
    Strings comments;
    bool found;   /* the report has this finding */
    bool removed; /* it is left out when the file is written */
} BaselineEntry;

/* A zeroed one is empty. */
typedef struct {
    Table entries; /* from fingerprints to BaselineEntry */
    Strings closing_comments;
} Baseline;

/* The same for a finding on any machine, in any configuration, run and release of Bazel. */
const char *baseline_fingerprint(Arena *arena, const Finding *finding);

/* Reads a file as editors and merges leave it. An error begins "NAME:LINE: ". */
int baseline_parse(Arena *arena, const char *name, const char *bytes, size_t length, Baseline *out,
                   Error *error);

/* The same for a file. One that does not exist is ENOENT. */
int baseline_read(Arena *arena, const char *path, Baseline *out, Error *error);

/* Whether its last day is over, in UTC. */
bool baseline_entry_has_expired(const BaselineEntry *entry);

/* Whether it lists a finding, which need not have its fingerprint yet, and has not expired. */
bool baseline_accepts(Arena *arena, const Baseline *baseline, const Finding *finding);

/* Adds an entry for a finding that has its fingerprint, unless there is one. */
void baseline_add(Arena *arena, Baseline *baseline, const Finding *finding);

void baseline_write(const Baseline *baseline, Text *out);
