/* Named sets of settings: the built-in ones, and those of policy files, which extend them. */
#pragma once

#include "base/error.h"
#include "spawn/policy/settings.h"
#include "spawn/policy/syntax.h"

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

/* A zeroed one has only the built-in profiles. */
typedef struct {
    Profile **defined;
    size_t count;
} Profiles;

/* Fails unless the name is a profile's, offering the nearest. */
int profiles_know(Arena *arena, const Profiles *profiles, const char *name, Error *error);

/* Checks that every profile leads back to a built-in one. */
int profiles_check(Arena *arena, const Profiles *profiles, Error *error);

/*
 * Lays a known profile's settings on top, after those of the profiles that it extends.
 * `directory` is the working directory of a command that runs in place; for an action it is NULL.
 */
void profiles_apply(const Profiles *profiles, const char *name, const char *directory,
                    const char *workspace, Settings *settings);
