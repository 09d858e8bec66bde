/* Records written by hand, over real files in the test's folder: no sandbox and no tracer. */
#pragma once

#include "diagnosis/diagnose.h"
#include "tests/support/fixture.h"

/* One bash process in a forest at /box/_main, with "ws" and "home" in the test's folder. */
extern Record *record;

/* What assert_findings diagnoses with, and whether it leaves the Record's survey as it is. */
extern DiagnoseOptions story_options;
extern bool story_keeps_survey;

void story_start(void);

/* In the order of path_compare. */
Input *story_input(const char *path);

/* The action runs in the shared execroot, and may write all of the host. */
void story_without_sandbox(void);

void story_fail(const char *output);

/* A relative path starts at the test's folder; "@/..." is in the forest. */
const char *story_path(const char *path);
Access *story_access(Access__Operation operation, const char *path, int error_number);

/* Adds a process that the latest one started. Later accesses are its own. */
void story_exec(const char *program);

void story_survey(void);

/* Surveys and diagnoses. */
Diagnosis *story_diagnose(const DiagnoseOptions *options);

/* The errors and warnings, as lines of "LEVEL RULE PATH". */
const char *story_findings(const Diagnosis *diagnosis);

#define DO(operation, path, error_number)                                                          \
    story_access(ACCESS__OPERATION__##operation, path, error_number)

#define assert_findings(expected)                                                                  \
    do {                                                                                           \
        const char *found = story_findings(story_diagnose(&story_options));                        \
        cr_assert_str_eq(found, expected, "found: %s", found);                                     \
    } while (0)
