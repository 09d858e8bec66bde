/* What Bazel has to be asked so that a diagnosis gets exact fixes. Nothing is borrowed from it. */
#pragma once

#include "bazel/client/facts.h"
#include "proto/policy.pb-c.h"

/* `rules` may be NULL. */
void questions_note(Arena *arena, BazelQuestions *questions, const Rules *rules,
                    const Diagnosis *diagnosis);

/* For a target that has no finding, and whose attributes are wanted all the same. */
void questions_note_target(Arena *arena, BazelQuestions *questions, const char *label);
