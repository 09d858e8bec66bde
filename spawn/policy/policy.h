/* From policy files, an action's tags and the caller's flags to the settings of one run. */
#pragma once

#include "base/error.h"
#include "proto/record.pb-c.h"
#include "spawn/policy/settings.h"

#define POLICY_FILE_NAME "spinney.rules"

/* The last layer of settings: the command line. A zeroed one asks for nothing. */
typedef struct {
    const char *policy_file;     /* --policy */
    const char *directory;       /* -C, as the source of `in_place` */
    const char *profile;         /* --profile */
    const char *stage;           /* --stage auto|symlink|files|cached-copy|copy */
    const char *backend;         /* --backend namespaces|landlock */
    const char *network;         /* --network shared|loopback|none, which wins over tags */
    const char *default_network; /* --default-network, the same, for an action with no such tag */
    Strings writable;            /* --writable PATH */
    Strings readable;            /* --readable PATH */
    Strings hidden;              /* --hide PATH */
    Strings tmpfs;               /* --tmpfs PATH */
    Strings binds;               /* --bind SOURCE[:TARGET], where "\:" is a colon */
    Strings toolchain_roots;     /* --toolchain-root PATH */
    bool fake_hostname;          /* --fake-hostname */
    bool fake_username;          /* --fake-username */
    bool pseudoterminal;         /* --pseudoterminal */
} PolicyFlags;

/* Whether any flag sets something, as against only naming a policy file. */
bool policy_flags_ask_for_settings(const PolicyFlags *flags);

typedef struct {
    Confinement *confinement;
    Ruling *ruling;
    Rules *rules;     /* for the diagnosis */
    Strings warnings; /* about the policy itself, for the caller to print */
    uint64_t digest;  /* of the files' text */
    /* NULL, or a note on a script that names no rule's program, for those who ask. */
    const char *aside;
} PolicyResult;

/*
 * `action` has been settled. `in_place` is the working directory of a command that runs where it
 * is, or NULL for an action with a forest. A mistake in any layer is an error: nothing falls back.
 */
int policy_resolve(Arena *arena, const PolicyFlags *flags, const Action *action,
                   const char *in_place, PolicyResult *out, Error *error);

/*
 * The same, for a caller that makes every setting itself. No profile is applied, but the rules
 * judge the command and the system's requirements hold.
 */
int policy_impose(Settings *settings, const Action *action, PolicyResult *out, Error *error);

/*
 * For running a Record again: its own settings, with today's rules and ruling. `differences` gets
 * a line for each setting that today's policy would change, given the same flags. It fails if the
 * recorded settings break the system's requirements. `policy_file` may be NULL.
 */
int policy_revisit(Arena *arena, const Record *record, const char *policy_file, PolicyResult *out,
                   Strings *differences, Error *error);

/* Fills in only the rules, the warnings and the digest. `policy_file` may be NULL. */
int policy_read_rules(Arena *arena, const char *policy_file, const char *workspace,
                      PolicyResult *out, Error *error);

/* The nearest folder at or above `start` with a policy file or Bazel's marker; else `start`. */
const char *policy_find_workspace(Arena *arena, const char *start);

/* The system's, the user's and the workspace's file, in that order, whether or not they exist. */
Strings policy_locations(Arena *arena, const char *workspace);
