/*
 * Finding.denial: what the sandbox denied, and the least that would allow it. The rules in
 * writes.c, hidden.c and network.c fill it in. For a command that ran in place they also note what
 * did no harm, since `exec --log-denials` lists every denial.
 */
#pragma once

#include "diagnosis/rules/reporter.h"

/* Gives the latest finding a Denial if it has none, and adds each program's first attempt to it. */
Denial *denial_note(Reporter *out, const Access *access, Denial__Kind kind);

/* "network loopback (tag: block-network)" */
const char *denial_cite(Arena *arena, const Setting *setting);

/* Whether a mount shows nothing of what the host has there. */
bool mount_leaves_out(const SandboxMount *mount);

/* Names the setting that is responsible. `host` may be NULL. */
void denial_blame(const Evidence *evidence, Denial *denial, const HostPath *host);

/* Offers the flag and the profile's line that put a path in `list`, such as "writable". */
void denial_allow_path(const Evidence *evidence, Denial *denial, const char *list,
                       const char *path);

/* Finding.fix, for a command that ran in place. */
const char *denial_cure_in_place(Arena *arena, const Denial *denial);
