/* Runs `bazel query` and `bazel aquery` on a build's server. */
#pragma once

#include "base/error.h"
#include "base/table.h"
#include "bazel/client/command.h"
#include "bazel/client/query.pb-c.h"

/* Every target of the packages, which are the keys of a table: "//a", "@r//b". NULL on failure. */
QueryResult *bazel_query_packages(Arena *arena, const BazelClient *client, const Table *packages,
                                  Error *error);

/*
 * Finds which rules of the build make some files, or the folders that hold them. `paths` has exec
 * paths as its keys, and gets labels as its values.
 */
int bazel_query_generators(Arena *arena, const BazelClient *client, Table *paths, Error *error);
