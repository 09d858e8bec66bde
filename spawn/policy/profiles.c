#include "spawn/policy/profiles.h"

enum {
    LONGEST_LINEAGE = 32
};

typedef struct {
    const char *name;
    const char *directory; /* the list in which a command in place finds its working directory */
    bool writes_workspace; /* also for an action */
    const char *settings[16][2];
} BuiltIn;

static const BuiltIn built_ins[] = {
    {
        .name = "bazel",
        .directory = "writable",
        .settings = {{"private_tmp", "true"},
                     {"writable", "/dev/shm"},
                     {"keep_capabilities", "true"}},
    },
    {
        .name = "sealed",
        .directory = "writable",
        .settings = {{"private_tmp", "true"},
                     {"writable", "/dev/shm"},
                     {"keep_capabilities", "true"},
                     {"stage", "files"},
                     {"hide_workspace", "true"},
                     {"fixed_exec_root", "true"}},
    },
    {
        .name = "hermetic",
        .directory = "writable",
        .settings = {{"host", "absent"},
                     {"network", "loopback"},
                     {"stage", "files"},
                     {"private_tmp", "true"},
                     {"readable", "/bin"},
                     {"readable", "/lib"},
                     {"readable", "/lib64"},
                     {"readable", "/usr/bin"},
                     {"readable", "/usr/lib"},
                     {"readable", "/usr/lib64"},
                     {"readable", "/usr/libexec/coreutils"},
                     {"readable", "/etc/alternatives"},
                     {"readable", "/etc/ld.so.cache"}},
    },
    {
        .name = "workspace-write",
        .directory = "writable",
        .writes_workspace = true,
        .settings = {{"network", "loopback"}, {"private_tmp", "true"}, {"tmpfs", "/dev/shm"}},
    },
    {
        .name = "read-only",
        .directory = "readable",
        .settings = {{"network", "loopback"}, {"private_tmp", "true"}, {"tmpfs", "/dev/shm"}},
    },
    {
        .name = "unconfined",
        .settings = {{"host", "writable"}, {"keep_capabilities", "true"}},
    },
};

static const BuiltIn *find_built_in(const char *name)
{
    FOR_EACH_IN (const BuiltIn *in, built_ins, COUNT_OF(built_ins))
        if (string_equal(in->name, name))
            return in;
    return NULL;
}

/* The last definition of the name that says what it extends, or NULL. */
static const Profile *find_definition(const Profiles *profiles, const char *name)
{
    for (size_t i = profiles->count; i-- > 0;)
        if (profiles->defined[i]->extends && string_equal(profiles->defined[i]->name, name))
            return profiles->defined[i];
    return NULL;
}

int profiles_know(Arena *arena, const Profiles *profiles, const char *name, Error *error)
{
    if (find_built_in(name) || find_definition(profiles, name))
        return 0;
    Strings names = {0};
    FOR_EACH_IN (const BuiltIn *in, built_ins, COUNT_OF(built_ins))
        strings_add(arena, &names, in->name);
    for (size_t i = 0; i < profiles->count; i++)
        if (profiles->defined[i]->extends)
            strings_add(arena, &names, profiles->defined[i]->name);
    strings_sort_unique(&names);
    const char *nearest = strings_nearest(names.items, names.count, name);
    if (nearest)
        return error_set(error, EINVAL, "unknown profile \"%s\"; did you mean \"%s\"?", name,
                         nearest);
    return error_set(error, EINVAL, "unknown profile \"%s\"; the profiles are %s", name,
                     strings_join(arena, names.items, names.count, ", "));
}

static int check_lineage(Arena *arena, const Profiles *profiles, const Profile *profile,
                         Error *error)
{
    Strings lineage = {0};
    for (const Profile *step = profile; step; step = find_definition(profiles, step->extends)) {
        bool again = strings_contain(lineage.items, lineage.count, step->name);
        strings_add(arena, &lineage, step->name);
        if (again)
            return syntax_fail(error, profile->extends_position,
                               "profiles extend each other in a cycle: %s",
                               strings_join(arena, lineage.items, lineage.count, " > "));
        if (lineage.count > LONGEST_LINEAGE)
            return syntax_fail(error, profile->extends_position,
                               "profiles extend each other more than %d deep", LONGEST_LINEAGE);
    }
    return 0;
}

static int check_profile(Arena *arena, const Profiles *profiles, const Profile *profile,
                         Error *error)
{
    if (!profile->extends) {
        if (profiles_know(arena, profiles, profile->name, error) == 0)
            return 0;
        error_prefix(error,
                     "a new profile needs `extends`; without it, an existing one is amended");
        return syntax_blame(error, profile->name_position);
    }
    if (find_built_in(profile->name))
        return syntax_fail(
            error, profile->name_position,
            "\"%s\" is built in; choose another name, or leave out `extends` to amend it",
            profile->name);
    if (profiles_know(arena, profiles, profile->extends, error) < 0)
        return syntax_blame(error, profile->extends_position);
    return check_lineage(arena, profiles, profile, error);
}

int profiles_check(Arena *arena, const Profiles *profiles, Error *error)
{
    for (size_t i = 0; i < profiles->count; i++)
        if (check_profile(arena, profiles, profiles->defined[i], error) < 0)
            return -1;
    return 0;
}

/* Some containers have no /dev/shm, and only the namespaces backend can mount. */
static bool can_be_had(const Settings *settings, const char *name, const char *value)
{
    bool tmpfs = string_equal(name, "tmpfs");
    if (tmpfs && !string_equal(settings_get(settings, "backend")->value, "namespaces"))
        return false;
    return !(tmpfs || string_equal(name, "writable")) || access(value, F_OK) == 0;
}

static void apply_built_in(const BuiltIn *profile, const char *directory, const char *workspace,
                           Settings *settings)
{
    const char *source = arena_printf(settings->arena, "profile \"%s\"", profile->name);
    if (!directory && profile->writes_workspace)
        directory = workspace;
    if (directory && profile->directory)
        settings_put(settings, profile->directory, directory, LAYER_BUILT_IN, source);
    for (size_t i = 0; profile->settings[i][0]; i++) {
        const char *name = profile->settings[i][0], *value = profile->settings[i][1];
        if (can_be_had(settings, name, value))
            settings_put(settings, name, value, LAYER_BUILT_IN, source);
    }
}

void profiles_apply(const Profiles *profiles, const char *name, const char *directory,
                    const char *workspace, Settings *settings)
{
    const Profile *definition = find_definition(profiles, name);
    if (definition)
        profiles_apply(profiles, definition->extends, directory, workspace, settings);
    else
        apply_built_in(find_built_in(name), directory, workspace, settings);

    FOR_EACH_IN (const Profile *profile, profiles->defined, profiles->count) {
        if (!string_equal(profile->name, name))
            continue;
        FOR_EACH (const Setting *setting, profile->settings)
            settings_put(settings, setting->name, setting->value, setting->layer, setting->source);
    }
}
