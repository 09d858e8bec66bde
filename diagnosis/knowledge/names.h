/* What tools mean by the names of certain files. */
#pragma once

#include "base/table.h"

/* Whether a path is a __pycache__ folder or lies in one. */
bool path_is_in_pycache(const char *path);

/* "a/__pycache__/b.cpython-311.pyc" and "a/b.pyc" give "a/b.py". NULL for any other file. */
const char *path_of_python_source(Arena *arena, const char *path);

bool path_is_shared_library(const char *path);

/* A file's name without its last extension. */
const char *name_stem(Arena *arena, const char *name);

/* Whether a path has a ".." among its names. */
bool path_goes_up(const char *path);

/* Whether `end` is all of `path`, or its last components. */
bool path_ends_with(const char *path, const char *end);

/* The folder of the external repository that holds an exec path, "external/zlib"; or NULL. */
const char *path_repository(Arena *arena, const char *exec_path);
bool path_is_repository(Arena *arena, const char *exec_path);

/* A path without its leading "../"s; an exec path without "bazel-out/CONFIGURATION/bin/". */
const char *path_without_ups(const char *path);
const char *path_without_configuration(const char *exec_path);

/* The length of all that comes before the last slash. */
size_t path_parent_length(const char *path);

/* Adds a path, and every folder above it, to a set. */
void paths_add_upwards(Arena *arena, Table *set, const char *path);
