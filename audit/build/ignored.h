/*
 * Folders of the workspace that the user's own Bazel leaves out of `//...`, and the audit's would
 * not. Bazel passes over a link such as `bazel-bin` only if it leads into its own output base, and
 * over a vendor folder only if that is its own --vendor_dir.
 *
 * No option ignores a folder. But Bazel reads the .bazelignore of the first root of --package_path
 * that has one, so an audit adds a root that holds nothing else.
 */
#pragma once

#include "audit/build/plan.h"

/* Makes that root if there is anything to ignore, and adds it to the plan. `vendor` may be NULL. */
int ignored_add_root(AuditPlan *plan, const char *vendor, Error *error);
