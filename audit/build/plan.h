/* How an audit runs Bazel: the route to Spinney that this release allows, and the command line. */
#pragma once

#include "audit/build/audit.h"
#include "audit/build/output_base.h"
#include "bazel/client/options.h"
#include "bazel/client/release.h"

/* What is known before Bazel's server first runs. */
typedef struct {
    const AuditOptions *options;
    const BazelCommand *command; /* as the user gave it */
    const BazelRelease *release;
    const BazelOptions *rc;
    const AuditBase *base;
    const char *workspace;
    const char *folder; /* for the Records */
    Strings toolchain_roots;
} AuditRequest;

typedef struct {
    BazelCommand command; /* with the audit's own options, which follow the user's and so win */
    BazelClient bazel;
    Strings shutdown; /* the command line that stops the server */
    bool drop_in;
} AuditPlan;

/*
 * Asks Bazel for its release, and refuses the options that its route cannot honour. It changes
 * nothing, and needs none of the request's `release`, `rc` and `base`.
 */
int audit_plan_check(Arena *arena, const AuditRequest *request, BazelRelease *release,
                     Error *error);

/* Mirrors the vendor folder. For the drop-in it also makes an install base. */
int audit_plan_make(Arena *arena, const AuditRequest *request, AuditPlan *out, Error *error);

/* The user's PATH if an action that has it got it from them, and not from Bazel; otherwise NULL. */
const char *audit_plan_user_path(Arena *arena, const AuditRequest *request);
