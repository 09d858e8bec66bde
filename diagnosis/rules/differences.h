/*
 * Failures that may come from one of the ways in which Spinney differs from linux-sandbox.
 * docs/differences.md lists them.
 */
#pragma once

#include "diagnosis/rules/rule.h"

/* A warning, as the failure's one guess, if there is a strong sign of some difference. */
Review review_sandbox_differences;

/*
 * For a failure that nothing has explained: one note, which names every difference that was in
 * force and that the action may have noticed. It adds nothing if there is none.
 */
void differences_note_suspects(Evidence *evidence);
