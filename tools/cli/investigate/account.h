/* What `explain` prints. Users' bytes are escaped. */
#pragma once

#include "diagnosis/inquiry.h"
#include "tools/cli/investigate/subject.h"

typedef struct {
    const char *path;
    bool accesses;
    const char *operation;
    const char *program;
    bool failed;
    bool all_inputs;
    bool show_env;
} AccountOptions;

typedef struct {
    Text *out;
    const AccountOptions *options;
    const Subject *subject;
    Inquiry inquiry;            /* for its layout and its processes */
    const Diagnosis *diagnosis; /* NULL unless the subject is recorded */
    bool colour;
} Account;

/* The four questions, then the time spent and the findings. */
void account_overview(Account *account);

/* Whether `path` was declared and staged, who touched it, and what happened. */
void account_path(Account *account);

/* One line for each access that passes the filters. */
void account_accesses(Account *account);

/* For the above: an indented line of a table, and what stands in for a trace that does not exist.
 */
void account_row(Account *account, const char *name, const char *format, ...) PRINTF_LIKE(3);
void account_untraced(Account *account);

/* Where an input comes from: "", " (from SOURCE)", " (a link to TARGET)". */
const char *account_origin(Arena *arena, const Input *input);
