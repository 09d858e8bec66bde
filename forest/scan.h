/* Turns a folder that exists into Inputs. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/list.h"
#include "proto/action.pb-c.h"

typedef LIST(Input *) Inputs;

static inline void inputs_add(Arena *arena, Inputs *inputs, Input *input)
{
    LIST_ADD(arena, inputs, input);
}

/*
 * Appends the files, links and empty folders in the source of a directory input. Each takes its
 * source from the directory's. A link is one member, whatever it leads to.
 */
int scan_directory_input(Arena *arena, const char *exec_root, const Input *directory, Inputs *out,
                         Error *error);

/*
 * Appends every leaf of a forest that somebody else made, in path_compare's order. A link with an
 * absolute target has that as its source, any other link is a `symlink_target`, a real file is its
 * own source, by its absolute path, and an empty folder is a `directory`.
 */
int scan_forest(Arena *arena, const char *folder, Inputs *out, Error *error);
