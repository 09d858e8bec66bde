/* The output base that audits of a workspace use, so that the user's own is left alone. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "base/error.h"

typedef struct {
    const char *path;
    const char *execution_log;
    const char *records; /* where they go unless the user says */
    int lock;
} AuditBase;

/*
 * Makes the base if need be, in the user's cache folder unless `chosen`, and holds it until this
 * process ends. It is EBUSY while another audit does. A folder of somebody else's is refused.
 */
int audit_base_open(Arena *arena, const char *workspace, const char *chosen, AuditBase *out,
                    Error *error);

bool audit_base_has_server(Arena *arena, const AuditBase *base);

/*
 * Bazel skips an action that it remembers, which is right only if the action's Record is at hand.
 * So an audit ends by noting its folder's state and its `settings`, and the next one compares.
 */
int audit_base_note(Arena *arena, const AuditBase *base, const char *folder, const char *settings,
                    Error *error);
bool audit_base_matches(Arena *arena, const AuditBase *base, const char *folder,
                        const char *settings);

/*
 * Removes what the last audit left, and unless `remember` all that Bazel knows of earlier actions.
 * Fetched repositories stay. No server may be running.
 */
int audit_base_reset(Arena *arena, const AuditBase *base, bool remember, Error *error);
