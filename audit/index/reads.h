/*
 * For --spinney_key_on_reads: the declared inputs that a run used.
 *
 * A result is keyed on these and on the names of all inputs, which settle every listing and every
 * lookup that found nothing. A read that is missed here gives a wrong result, so whatever could
 * hide one is a doubt, and the result then keeps Bazel's full key.
 */
#pragma once

#include "audit/index/observed.h"

/* Returns the doubt in words; or NULL, and then `out` has the inputs, without states. */
const char *reads_of(Arena *arena, const Record *record, const Rules *rules, ObservedInputs *out);
