/* Finding.denial: what the sandbox denied, and the least that would allow it. */
#pragma once

#include "diagnosis/rules/evidence.h"

/*
 * The Denial of the current rule's finding about `path`, which this makes if there is none yet.
 * The access is added to its attempts, if it is its program's first.
 */
Denial *denial_note(Evidence *evidence, const char *path, const Access *access, Denial__Kind kind);

/* "network loopback (tag: block-network)" */
const char *denial_cite(Arena *arena, const Setting *setting);
