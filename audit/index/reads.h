/*
 * For --spinney_key_on_reads: the declared inputs that a run used.
 *
 * A result is keyed on these and on the names of all inputs, which settle every listing and every
 * lookup that found nothing. A read that is missed here gives a wrong result, so whatever could
 * hide one is a doubt, and the result then keeps Bazel's full key.
 *
 * Of the tracers' uncounted limits (bpf/observer.h), one can hide a read: a thread that changes a
 * name while another's call uses it. Such a program has a data race, and its result varies under
 * any key. The others cannot: the middle of a #! chain is still seen as read, an input counts as
 * used whatever a call's result, a connection to a port that was bound unseen counts as one to the
 * outside, and it does not matter which process read.
 */
#pragma once

#include "audit/index/observed.h"

/* Returns the doubt in words; or NULL, and then `out` has the inputs, without states. */
const char *reads_of(Arena *arena, const Record *record, const Rules *rules, ObservedInputs *out);
