/* Named sets of settings: the built-in ones, and those of policy files, which extend them. */
#include "spawn/policy/layers.h"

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
    {"bazel", "writable",
     .settings = {{"private_tmp", "true"},
                  {"writable", "/dev/shm"},
                  {"keep_capabilities", "true"}}},
    {"sealed", "writable",
     .settings = {{"private_tmp", "true"},
                  {"writable", "/dev/shm"},
                  {"keep_capabilities", "true"},
                  {"stage", "files"},
                  {"hide_workspace", "true"},
                  {"fixed_exec_root", "true"}}},
    {"hermetic", "writable",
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
                  {"readable", "/etc/ld.so.cache"}}},
    {"workspace-write", "writable", .writes_workspace = true,
     .settings = {{"network", "loopback"}, {"private_tmp", "true"}, {"tmpfs", "/dev/shm"}}},
    {"read-only", "readable",
     .settings = {{"network", "loopback"}, {"private_tmp", "true"}, {"tmpfs", "/dev/shm"}}},
    {"unconfined", .settings = {{"host", "writable"}, {"keep_capabilities", "true"}}},
};

static const BuiltIn *find_built_in(const char *name)
{
    FOR_EACH_IN (const BuiltIn *profile, built_ins, COUNT_OF(built_ins))
        if (string_equal(profile->name, name))
            return profile;
    return NULL;
}

/* The last definition of the name that says what it extends, or NULL. */
static const Profile *find_definition(const Layers *layers, const char *name)
{
    const Profile *last = NULL;
    FOR_EACH (const Profile *profile, layers->profiles)
        if (profile->extends && string_equal(profile->name, name))
            last = profile;
    return last;
}

const char *profile_unknown(const Layers *layers, const char *name)
{
    Arena *arena = layers->arena;
    if (find_built_in(name) || find_definition(layers, name))
        return NULL;
    Strings names = {0};
    FOR_EACH_IN (const BuiltIn *profile, built_ins, COUNT_OF(built_ins))
        strings_add(arena, &names, profile->name);
    FOR_EACH (const Profile *profile, layers->profiles)
        if (profile->extends)
            strings_add(arena, &names, profile->name);
    strings_sort_unique(&names);
    const char *nearest = strings_nearest(names, name);
    if (nearest)
        return arena_printf(arena, "unknown profile \"%s\"; did you mean \"%s\"?", name, nearest);
    return arena_printf(arena, "unknown profile \"%s\"; the profiles are %s", name,
                        strings_join(arena, names, ", "));
}

static void check_profile(Layers *layers, const Profile *profile)
{
    Mistakes *mistakes = &layers->mistakes;
    const char *unknown = profile_unknown(layers, profile->extends ?: profile->name);
    if (!profile->extends) {
        if (unknown)
            mistake_at(mistakes, profile->name_position,
                       "a new profile needs `extends`; without it, an existing one is amended: %s",
                       unknown);
        return;
    }
    if (find_built_in(profile->name))
        mistake_at(mistakes, profile->name_position,
                   "\"%s\" is built in; choose another name, or leave out `extends` to amend it",
                   profile->name);
    if (unknown)
        mistake_at(mistakes, profile->extends_position, "%s", unknown);

    Strings lineage = {0};
    for (const Profile *step = profile; step && !mistakes->first;
         step = find_definition(layers, step->extends)) {
        bool again = strings_contain(lineage, step->name);
        strings_add(layers->arena, &lineage, step->name);
        if (again)
            mistake_at(mistakes, profile->extends_position,
                       "profiles extend each other in a cycle: %s",
                       strings_join(layers->arena, lineage, " > "));
        if (lineage.count > LONGEST_LINEAGE)
            mistake_at(mistakes, profile->extends_position,
                       "profiles extend each other more than %d deep", LONGEST_LINEAGE);
    }
}

int layers_check(Layers *layers, Error *error)
{
    FOR_EACH (const Profile *profile, layers->profiles)
        if (!layers->mistakes.first)
            check_profile(layers, profile);
    FOR_EACH (const ProfileUse *use, layers->uses) {
        const Value *name = &use->argument->value;
        const char *unknown = layers->mistakes.first ? NULL : profile_unknown(layers, name->string);
        if (unknown)
            mistake_at(&layers->mistakes, name->position, "%s", unknown);
    }
    return layers_fail_if_mistaken(layers, error);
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

void profile_apply(const Layers *layers, const char *name, const char *directory,
                   Settings *settings)
{
    const Profile *definition = find_definition(layers, name);
    if (definition)
        profile_apply(layers, definition->extends, directory, settings);
    else
        apply_built_in(find_built_in(name), directory, layers->workspace, settings);

    FOR_EACH (const Profile *profile, layers->profiles)
        if (string_equal(profile->name, name))
            FOR_EACH (const Setting *setting, profile->settings)
                settings_put_copy(settings, setting);
}
