/* A diagnosis in the making, and how a rule adds a finding to it. */
#pragma once

#include "base/string_list.h"
#include "base/table.h"
#include "diagnosis/layout.h"
#include "proto/diagnosis.pb-c.h"

typedef struct {
    Arena *arena;
    const Record *record;
    Layout layout; /* layout_display gives a path as findings show it */
    Diagnosis *diagnosis;
    const char *subject; /* how messages begin: the label, or "the command" */
    Table reported;      /* rule and path */
} Inquiry;

Inquiry inquiry_open(Arena *arena, const Record *record);

/*
 * Adds a finding about `path`, as it is displayed, with the label, the mnemonic, a cause of rule
 * and path, and, unless `access` is NULL, the program and its process chain. The caller words it.
 * Returns NULL if the rule has already reported that path.
 */
Finding *inquiry_add(Inquiry *inquiry, const char *rule, Finding__Level level, const char *path,
                     const Access *access);

/* Whether a rule has reported a path. */
bool inquiry_has(const Inquiry *inquiry, const char *rule, const char *path);

/* The process that made an access, or the one that it was forked from, which has the arguments. */
const Process *inquiry_process(const Inquiry *inquiry, const Access *access);

/* The name of its program: "python3". */
const char *inquiry_program(const Inquiry *inquiry, const Access *access);

/* The programs that led to it, outermost first: "bash", "python3 py/gen.py". */
Strings inquiry_chain(const Inquiry *inquiry, const Access *access);
