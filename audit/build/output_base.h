/* The output base that audits of a workspace use, so that the user's own is left alone. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/string_list.h"

#define AUDIT_EXECUTION_LOG "spinney-audit.log"

/*
 * Makes the base if need be, in the user's cache folder unless `chosen`, and holds it until this
 * process ends. It is EBUSY while another audit does. A folder of somebody else's is refused.
 * Returns its absolute path, or NULL.
 */
const char *audit_base_open(Arena *arena, const char *workspace, const char *chosen, Error *error);

/* Whether a server has left its mark there. It may be dead, or in another PID namespace. */
bool audit_base_has_server(Arena *arena, const char *base);

/* The process id of its live server, or 0. */
pid_t audit_base_server(Arena *arena, const char *base);

/* Ends that server, and says whether there was one. No .bazelrc has a say in this. */
bool audit_base_end_server(Arena *arena, const char *base);

/* The drop-in always writes to STORE_RECORDS. Links that to `folder`; NULL undoes this. */
int audit_base_redirect_records(Arena *arena, const char *base, const char *folder, Error *error);

/*
 * Removes the bases in the user's cache folder whose workspace is gone, or that no audit has used
 * for 30 days. Returns their workspaces, or their own paths where those are not known.
 */
Strings audit_bases_prune(Arena *arena);

/*
 * Bazel skips an action that it remembers, which is right only if the action's Record is at hand.
 * So an audit ends by noting its folder's state and its `settings`, and the next one compares.
 */
int audit_base_note(Arena *arena, const char *base, const char *folder, const char *settings,
                    Error *error);
bool audit_base_matches(Arena *arena, const char *base, const char *folder, const char *settings);

/*
 * Removes what the last audit left, and unless `remember` all that Bazel knows of earlier actions.
 * Fetched repositories stay. Unless `remember`, no server may be running.
 */
int audit_base_reset(Arena *arena, const char *base, bool remember, Error *error);

/* Remembers where a workspace's latest audit keeps its Records. A failure is not worth telling. */
void audit_base_note_last_records(Arena *arena, const char *workspace, const char *folder);

/* That folder, or NULL if there is none. It makes nothing, and takes no lock. */
const char *audit_base_find_last_records(Arena *arena, const char *workspace);
