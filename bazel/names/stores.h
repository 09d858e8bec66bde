/*
 * What Spinney keeps in Bazel's output base, by its path from there. docs/architecture.md has each
 * store's bound and lifetime. tools/strategy/schema.awk gives Java the same names.
 */
#pragma once

/* Bazel stops if it finds a stranger's file in its own "sandbox", so all of ours is apart. */
#define STORES "spinney"
#define STORE_SANDBOXES "spinney/sandbox"
#define STORE_RECORDS "spinney/records"
#define STORE_INDEX "spinney/index"
#define STORE_RESULTS "spinney/results"
#define STORE_WORKERS "spinney/workers"
#define STORE_FETCHES "spinney/fetches"
#define STORE_UNTRACEABLE_FETCHES "spinney/untraceable-fetches"

/* It goes with Bazel's action cache; see audit/index/log.h. */
#define STORE_INDEX_HEAD "action_cache/spinney"

/* How a kept sandbox's name starts: in STORE_SANDBOXES, and in a folder that others use too. */
#define KEPT_SANDBOX_SHORT "k"
#define KEPT_SANDBOX_LONG "spinney-kept-"

/* In one fetch's folder; see audit/job/fetch.h. */
#define FETCH_REQUEST_SUFFIX ".request"
#define FETCH_WATCHED "watched"
