/* Makes up what Bazel said about a story's action, and asks for the fixes. */
#pragma once

#include "diagnosis/fixes/fixes.h"
#include "tests/diagnosis/story.h"

#define SOURCE FINDING__NEED__SOURCE
#define DATA FINDING__NEED__DATA

extern BazelFacts *facts;
extern DiagnosisBuilder builder;

void fixes_start(void);

/* `attributes` is like "hdrs=//a:x.h,//a:y.h deps=". The rule is public. */
BazelTarget *rule(const char *kind, const char *label, const char *attributes);

/* `words` is like "size,=grow": the file has "size", and defines "grow". */
SearchedFile *searched(const char *label, const char *words);

/* Start a diagnosis of a target, add a file that it lacks, and return its first finding or NULL. */
void begin(const char *label);
Finding *lack(Finding__Need need, const char *file);
Finding *advise(void);

Finding *fix_for_file(const char *label, Finding__Need need, const char *file);
Finding *fix_for_failure(const char *label, const char *output);

void assert_best(const Finding *finding, const char *edits);
