/* How an audit runs Bazel: the route to Spinney that this release allows, and the command line. */
#pragma once

#include "audit/build/audit.h"
#include "audit/build/output_base.h"
#include "bazel/client/options.h"
#include "bazel/client/release.h"

/* The options that an audit adds. They follow the user's, and so win. */
typedef struct {
    Strings every_verb; /* also for `shutdown`, to which `common` lines apply */
    Strings loading;    /* for the verbs that load packages, such as `query` and `build` */
    Strings building;   /* for the verbs that inherit the options of `build` */
    Strings searching;  /* besides `loading`, for a query that walks the whole workspace */
    Strings build_only; /* for the build itself */
    Strings pinned;     /* all of those that name a server or a file; see agent_pin_options */
} AddedOptions;

typedef struct {
    Arena *arena;
    const AuditOptions *options;
    const BazelCommand *given; /* by the user */
    const char *workspace;
    const char *folder; /* for the Records */
    Strings toolchain_roots;
    AuditBase base;

    /* The two functions below fill in the rest. */
    BazelRelease release;
    BazelOptions rc;
    bool drop_in;
    AddedOptions added;
    BazelCommand command; /* the build, with those options */
    BazelClient bazel;
    Strings shutdown; /* the command line that stops the server */
} AuditPlan;

/*
 * Asks Bazel for its release, and refuses the options that its route cannot honour. It changes
 * nothing, and does not need the plan's `base`.
 */
int audit_plan_check(AuditPlan *plan, Error *error);

/* Mirrors the vendor folder. For the drop-in it also makes an install base. */
int audit_plan_make(AuditPlan *plan, Error *error);
