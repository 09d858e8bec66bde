/*
 * With --vendor_dir, every Bazel command points the folder's link `bazel-external` at its own
 * output base. No option prevents that, so an audit notes the links and puts them back.
 */
#pragma once

#include "bazel/client/rc_files.h"

typedef struct {
    const char *path;
    const char *target; /* NULL if there was no link */
} VendorLink;

typedef struct {
    VendorLink *items;
    size_t count;
} VendorLinks;

VendorLinks vendor_links_note(Arena *arena, const RcOptions *rc, const char *workspace);

/* Touches only a link that now leads into `output_base`. */
void vendor_links_restore(Arena *arena, const VendorLinks *links, const char *output_base);
