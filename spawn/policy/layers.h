/* The layers of a policy: its files with their profiles and requirements, then tags and flags. */
#pragma once

#include "base/path.h"
#include "spawn/policy/policy.h"
#include "spawn/policy/syntax.h"

/* No variable moves it, so that nobody can step around its requirements that way. */
#define POLICY_SYSTEM_FILE "/etc/spinney/" POLICY_FILE_NAME

enum {
    PROFILES_MOST = 1000
};

/* One profile() call. A later one with the same name amends the earlier ones. */
typedef struct {
    const char *name;
    const char *extends; /* NULL in an amendment */
    Position name_position, extends_position;
    SettingList settings;
} Profile;

/* An argument of defaults() or of a rule that names a profile. */
typedef struct {
    const Argument *argument;
    const char *layer;
} ProfileUse;

/* One require() call. */
typedef struct {
    SettingList terms;    /* named after its arguments */
    bool limits_writable; /* it has `writable_within`, which may be empty */
    const char *source;
    const char *justification; /* or NULL */
} Requirement;

typedef struct {
    Arena *arena;
    const char *home, *workspace; /* for paths in files; there may be no home */

    const char *layer; /* that is being loaded */
    Mistakes mistakes;

    Settings files;         /* "policy_files": those that were loaded */
    uint64_t digest;        /* of their text */
    LIST(Profile) profiles; /* besides the built-in ones */
    LIST(ProfileUse) uses;
    LIST(Requirement) requirements;
    Rules *rules;
    Strings warnings;
} Layers;

Layers layers_new(Arena *arena, const char *workspace);

static inline int layers_fail_if_mistaken(const Layers *layers, Error *error)
{
    return layers->mistakes.first ? error_set(error, EINVAL, "%s", layers->mistakes.first) : 0;
}

/* Loads the usual files that exist, then `extra` unless it is NULL, and checks them as a whole. */
Layers *layers_load(Arena *arena, const char *workspace, const char *extra, Error *error);

/* Checks that every profile that is named exists, and leads back to a built-in one. */
int layers_check(Layers *layers, Error *error);

/* NULL if the name is a profile's. Otherwise a message that says so, and offers the nearest. */
const char *profile_unknown(const Layers *layers, const char *name);

/*
 * Lays a known profile's settings on top, after those of the profiles that it extends.
 * `directory` is the working directory of a command that runs in place; for an action it is NULL.
 */
void profile_apply(const Layers *layers, const char *name, const char *directory,
                   Settings *settings);

/* Applies the flags that come before the profile; then tags and the rest, which come after it. */
int overrides_prepare(const PolicyFlags *flags, Settings *settings, Error *error);
int overrides_apply(const PolicyFlags *flags, const Action *action, Settings *settings,
                    Error *error);

/* The reverse: the flags that a recorded run was given. */
PolicyFlags overrides_recall(Arena *arena, const Confinement *recorded);

/*
 * Call it once every other layer is in place. A value that merely is the default is tightened to
 * fit, unless `only_check`. Any other is refused, so that nobody runs under a surprise.
 */
int requirements_enforce(const Layers *layers, Settings *settings, bool only_check, Error *error);
