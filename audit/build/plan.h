/*
 * How an audit runs Bazel: the route to Spinney that this release allows, and the options that it
 * adds. They follow the user's, and so win.
 */
#pragma once

#include "audit/build/audit.h"
#include "bazel/client/options.h"
#include "bazel/client/release.h"

typedef struct {
    Arena *arena;
    Audit *audit;              /* which gets the result */
    const BazelCommand *given; /* by the user */
    const char *workspace;
    Strings toolchain_roots;

    /* The functions below fill in the rest. */
    BazelRelease release;
    BazelOptions rc;
    Strings every_verb; /* also for `shutdown`, to which `common` lines apply */
    Strings loading;    /* for the verbs that load packages, such as `query` and `build` */
    Strings building;   /* for the verbs that inherit the options of `build` */
    Strings searching;  /* besides `loading`, for a query that walks the whole workspace */
    Strings build_only; /* for the build itself */
    Strings pinned;     /* all of those that name a server or a file; see agent_pin_options */
} AuditPlan;

/*
 * Asks Bazel for its release, and refuses the options that its route cannot honour. It changes
 * nothing, and needs no output base.
 */
int audit_plan_check(AuditPlan *plan, Error *error);

/* Completes the Audit, by the steps below. For the drop-in it also makes an install base. */
int audit_plan_make(AuditPlan *plan, Error *error);

/* Adds "NAME=VALUE" to one of the plan's lists, and to the pinned options. */
void audit_plan_pin(AuditPlan *plan, Strings *list, const char *name, const char *value);

/* Adds the options by which an audit keeps to itself; see overrides.c. */
void audit_plan_add_overrides(AuditPlan *plan);

/* Makes a private stand-in for the user's --vendor_dir, and uses that; see vendor.c. */
int audit_plan_mirror_vendor(AuditPlan *plan, const char *vendor, Error *error);

/* Keeps `//...` out of the user's `bazel-*` links and any `vendor` folder; see ignored.c. */
int audit_plan_ignore_folders(AuditPlan *plan, const char *vendor, Error *error);
