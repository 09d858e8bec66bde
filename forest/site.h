/* A sandbox's own folder on the host, which holds its execroot and its /tmp. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "base/error.h"
#include "proto/action.pb-c.h"

typedef struct {
    const char *path; /* absolute, and free of links */
    int fd;           /* its lease */
    int base;         /* the folder that holds it */
    bool keep;
} Site;

#define SITE_NONE ((Site){.fd = -1, .base = -1})

/*
 * `base` is made if absent. Without one, the site goes in the output base, so that outputs can be
 * renamed out of it; or else in a private folder under $TMPDIR, /var/tmp or /tmp.
 */
int site_make(Arena *arena, const Action *action, const char *base, bool keep, Site *out,
              Error *error);

/* Removes it, unless it is to be kept, along with any that killed runs left beside it. */
int site_dispose(Arena *arena, Site *site, Error *error);
