/* What `explain` prints. Users' bytes are escaped. */
#pragma once

#include "audit/investigate/subject.h"
#include "diagnosis/builder.h"
#include "diagnosis/redact.h"

typedef struct {
    const char *path;
    bool accesses;
    const char *operation;
    const char *program;
    bool failed;
    bool all_inputs;
    bool show_env;
} ExplanationOptions;

typedef struct {
    Arena *arena;
    Text *out;
    const ExplanationOptions *options;
    const Subject *subject;
    const Record *record;       /* the subject's */
    DiagnosisBuilder builder;   /* for its layout and its processes */
    const Diagnosis *diagnosis; /* NULL unless the subject is recorded */
    Redactor redactor;
    bool colour;
} Explanation;

/* The four questions, then the time spent and the findings. */
void explain_overview(Explanation *explanation);

/* Whether `path` was declared and staged, who touched it, and what happened. */
void explain_path(Explanation *explanation);

/* One line for each access that passes the filters. */
void explain_accesses(Explanation *explanation);

/* For the above: an indented line of a table, and the line that says that there is no trace. */
void explain_row(Explanation *explanation, const char *name, const char *format, ...)
    PRINTF_LIKE(3);
void explain_untraced(Explanation *explanation);

/* The text without credentials, unless --show-env was given. explain_row does this itself. */
const char *explain_redacted(const Explanation *explanation, const char *text);

/* Where an input comes from: "", " (from SOURCE)", " (a link to TARGET)". */
const char *explain_origin(Arena *arena, const Input *input);
