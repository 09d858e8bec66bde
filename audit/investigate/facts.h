/* A run, or a folder of runs, as named facts that can be compared with another's. */
#pragma once

#include "base/string_list.h"
#include "base/table.h"
#include "proto/diagnosis.pb-c.h"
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

/* Nothing is borrowed from what is added. */
typedef struct {
    Arena *arena;
    Table topics[TOPIC_COUNT];
} Facts;

/* All of one Record but its settings, packages and findings. */
void facts_add_run(Facts *facts, const Record *record, bool show_environment);

/* The little that is kept of each of a folder's Records: its name, its outcome and its settings. */
void facts_add_action(Facts *facts, const Record *record);

/* The same for an action of which only the name is known. */
void facts_add_name(Facts *facts, const char *label, const char *mnemonic);

void facts_add_findings(Facts *facts, const Diagnosis *diagnosis);
void facts_add_package(Facts *facts, const HostPackage *package);

/* One line, not escaped, for each fact of the topic that was changed, removed or added. */
Strings facts_differences(const Facts *before, const Facts *after, Topic topic);
