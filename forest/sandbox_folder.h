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
    const struct SandboxNaming *names;
    bool keep;
    bool dispose_later; /* set by the caller; as in PipelineOptions */
} SandboxFolder;

#define SANDBOX_FOLDER_NONE ((SandboxFolder){.fd = -1, .base = -1})

/*
 * `base` is made if absent. Without one, the sandbox goes in the output base, so that outputs can
 * be renamed out of it; or else in a private folder under $TMPDIR, /var/tmp or /tmp.
 */
int sandbox_folder_make(Arena *arena, const Action *action, const char *base, bool keep,
                        SandboxFolder *out, Error *error);

/* Removes it, unless it is to be kept, along with any that killed runs left beside it. */
int sandbox_folder_dispose(Arena *arena, SandboxFolder *sandbox, Error *error);

/* Spinney's own folder of this name in the output base, or else in the private one. It is made. */
const char *sandbox_folder_store(Arena *arena, const Action *action, const char *name,
                                 Error *error);
