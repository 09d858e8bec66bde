/*
 * The shape of Bazel's output base, its execroot and runfiles trees. Nothing here looks at a file.
 *
 *   OUTPUT_BASE/external/REPOSITORY/...          what was fetched
 *   OUTPUT_BASE/execroot/NAME/                   the execroot, where exec paths start:
 *       PACKAGE/...                              a link for each entry of the workspace
 *       external/REPOSITORY/...                  a link for each repository
 *       bazel-out/CONFIGURATION/bin/...          what was generated
 */
#pragma once

#include "base/string_list.h"

#define BAZEL_EXEC_ROOTS "execroot"
#define BAZEL_EXTERNAL "external"
#define BAZEL_OUT "bazel-out"
#define BAZEL_RUNFILES ".runfiles"

/* BASE for BASE/execroot/NAME, where BASE is an output base or a sandbox's folder. Else NULL. */
const char *exec_root_base(Arena *arena, const char *exec_root);

/* The nearest folder at or above a normal path that has that shape, or NULL. */
const char *exec_root_holding(Arena *arena, const char *path);

/* "bazel-out/k8-opt/bin/a/b.h" gives "a/b.h". NULL for a file that is not generated. */
const char *exec_path_within_configuration(const char *path);

/* As a command sees it under --experimental_output_paths=strip, with "cfg" as the configuration. */
const char *exec_path_mapped(Arena *arena, const char *path);

/* "zlib" gives "external/zlib". */
const char *exec_path_of_repository(Arena *arena, const char *repository);

/* "external/zlib/a.h" gives "zlib/a.h", as a runfiles tree has it. NULL for any other path. */
static inline const char *exec_path_within_external(const char *path)
{
    return string_after(path, BAZEL_EXTERNAL "/");
}

/* Whether it is a runfiles folder, whose entries are repositories. */
static inline bool exec_path_is_runfiles(const char *path)
{
    return string_ends_with(path, BAZEL_RUNFILES);
}

/* "a/tool.runfiles/_main/b" gives "_main/b". NULL for a path in no runfiles folder. */
const char *exec_path_within_runfiles(const char *path);

/* Whether it is one of the files that Bazel makes to describe a runfiles tree. */
bool exec_path_describes_runfiles(const char *path);
