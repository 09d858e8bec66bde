/* What a Record's experiments add to its findings, and what they take back. */
#pragma once

#include "diagnosis/builder.h"

/* Adds the files that a rerun with undeclared files visible used, given that run's diagnosis. */
void experiments_apply_discovery(DiagnosisBuilder *builder, const Diagnosis *discovered);

/* Sets the proof and the level of each finding whose file a rerun was made to do without. */
void experiments_apply_proofs(DiagnosisBuilder *builder);

/* Whether the action also failed with its twins visible, and not because that run was isolated. */
bool experiments_refute_missing_input(const Record *record);

/* The Record's experiment of this kind, or NULL. */
const Experiment *experiments_find(const Record *record, Experiment__Kind kind);

/* "not tested with undeclared files visible: it uses the network (10.0.0.1:80)", for each. */
Strings experiments_omitted_in_words(Arena *arena, const Record *record);

/* Why --verify did not rerun the action: "it uses the network (10.0.0.1:80)". NULL if it did. */
const char *verification_skip_in_words(Arena *arena, const Verification *verification);

/* "could not change the number of processors: this host has only one processor to use". */
const char *verification_unchanged_in_words(Arena *arena, const UnchangedCondition *unchanged);
