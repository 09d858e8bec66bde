/* A run, or a folder of runs, as named facts that can be compared with another's. */
#pragma once

#include "base/table.h"
#include "diagnosis/survey/host/inventory.h"
#include "proto/record.pb-c.h"

typedef enum {
    TOPIC_FIRST_ACTIONS, /* has no facts: see action_diff.h */
    TOPIC_RUN,
    TOPIC_SETTINGS,
    TOPIC_ACTIONS,
    TOPIC_INPUTS,
    TOPIC_OBSERVED, /* has none either */
    TOPIC_OUTPUTS,
    TOPIC_ENVIRONMENT,
    TOPIC_PACKAGES,
    TOPIC_FINDINGS,
    TOPIC_COUNT,
} Topic;

typedef struct {
    const char *shown;
    uint64_t hidden; /* a hash of what is compared and never shown */
} FactValue;

/* These work on a Table from names to FactValues. Nothing is borrowed from what is added. */
void fact_put(Arena *arena, Table *facts, const char *name, FactValue fact);
void fact_put_variable(Arena *arena, Table *facts, const char *name, const char *value, bool show);
void fact_put_packages_used(Arena *arena, Table *facts, const Record *record,
                            const HostIndex *host);

/* The names, sorted, that only one table has or whose facts differ. None if either is NULL. */
Strings facts_differing(Arena *arena, const Table *before, const Table *after);

/* For such a name: "gcc: 12.2 -> 13.1", "PATH: changed". It is not escaped. */
const char *fact_change_in_words(Arena *arena, const Table *before, const Table *after,
                                 const char *name);

typedef struct {
    Arena *arena;
    Table topics[TOPIC_COUNT];
} Facts;

/* All of one Record but its settings, packages and findings. */
void facts_add_run(Facts *facts, const Record *record, bool show_environment);

/* The little that is kept of each of a folder's Records: its name, its outcome and its settings. */
void facts_add_action(Facts *facts, const Record *record);

void facts_add_findings(Facts *facts, const Diagnosis *diagnosis);
void facts_add_package(Facts *facts, const HostPackage *package);

/* One line, not escaped, for each fact of the topic that was changed, removed or added. */
Strings facts_differences(const Facts *before, const Facts *after, Topic topic);
