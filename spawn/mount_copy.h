/*
 * A mount can cover a name, but can neither add one to a read-only folder nor take one away. For
 * that the whole folder is covered with a tmpfs, in which each of its entries is bound again.
 */
#pragma once

#include "base/error.h"
#include "base/table.h"

/* Covers `folder` so, without the names in `left_out`. Returns the tmpfs, which is writable. */
int mount_copy_folder(Arena *arena, int folder, const Table *left_out, Error *error);
