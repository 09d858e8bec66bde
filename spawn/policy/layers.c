#include "spawn/policy/layers.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "base/caller.h"
#include "base/file.h"
#include "spawn/policy/calls.h"

Layers layers_new(Arena *arena, const char *workspace)
{
    return (Layers){
        .arena = arena,
        .home = caller.home,
        .workspace = workspace,
        .mistakes = {.arena = arena},
        .files = {.arena = arena},
        .rules = message_new(arena, &rules__descriptor),
    };
}

Strings policy_locations(Arena *arena, const char *workspace)
{
    const char *user = caller.config_folder
                           ? path_join(arena, caller.config_folder, "spinney/" POLICY_FILE_NAME)
                           : "";
    Strings files = {0};
    strings_add(arena, &files, POLICY_SYSTEM_FILE);
    strings_add(arena, &files, path_normalize(arena, user));
    strings_add(arena, &files, path_join(arena, workspace, POLICY_FILE_NAME));
    return files;
}

/* Whether a failure to open one of the usual files means that there is none. */
static bool is_absent(const char *path, const char *layer)
{
    int cause = errno;
    bool named = lstat(path, &(struct stat){0}) == 0; /* a link to nothing is a mistake */
    errno = cause;
    /* $HOME is often another user's, after sudo or in a container. */
    return !named && (cause == ENOENT || cause == ENOTDIR ||
                      (cause == EACCES && string_equal(layer, LAYER_USER)));
}

static int load_file(Layers *layers, const char *path, const char *layer, Error *error)
{
    Arena *arena = layers->arena;
    bool asked_for = string_equal(layer, LAYER_FLAG);
    /* --policy may be a pipe, but a pipe in one of the usual places must not hold us up. */
    SCOPED_FD int fd = TEMP_FAILURE_RETRY(
        open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | (asked_for ? 0 : O_NONBLOCK)));
    if (fd < 0 && !asked_for && is_absent(path, layer))
        return 0;
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return error_errno(error, "open the policy file %s", path);
    if (!asked_for && !S_ISREG(status.st_mode))
        return error_set(error, EINVAL, "the policy file %s is not a regular file", path);

    const char *real = path_resolve(arena, path);
    size_t count = layers->files.top.count;
    settings_put(&layers->files, "policy_files", real, layer, asked_for ? "--policy" : path);
    if (layers->files.top.count == count)
        return 0; /* it is also the file of an earlier layer */

    Text text;
    if (fd_read_all(arena, fd, path, SYNTAX_LARGEST_FILE, &text, error) < 0)
        return -1;
    layers->digest = XXH3_64bits_withSeed(text.bytes, text.length, layers->digest);
    return calls_load(layers, path, layer, text.bytes, text.length, error);
}

static void add_toolchain_roots(Layers *layers, const char *profile, const char *applies_to)
{
    Arena *arena = layers->arena;
    Settings settings = settings_new(arena);
    profile_apply(layers, profile, NULL, &settings);
    const Confinement *confinement = settings_confine(&settings);
    ProfileRoots *roots = message_new(arena, &profile_roots__descriptor);
    roots->profile = applies_to;
    FIELD_SET(roots, roots, STRINGS_OF(confinement, toolchain_roots));
    FIELD_ADD(arena, layers->rules, toolchain_roots, roots);
}

/* A stored Record is judged with the roots that its action would get today. */
static void gather_toolchain_roots(Layers *layers)
{
    bool any = false;
    FOR_EACH (const Profile *profile, layers->profiles)
        FOR_EACH (const Setting *setting, profile->settings)
            any |= string_equal(setting->name, "toolchain_roots");
    if (!any)
        return;
    const char *for_actions = "bazel";
    FOR_EACH (const ProfileUse *use, layers->uses)
        if (string_equal(use->argument->name, "action_profile"))
            for_actions = use->argument->value.string;
    add_toolchain_roots(layers, for_actions, "");
    FOR_EACH (const Profile *profile, layers->profiles)
        add_toolchain_roots(layers, profile->name, profile->name);
}

Layers *layers_load(Arena *arena, const char *workspace, const char *extra, Error *error)
{
    static const char *const names[] = {LAYER_SYSTEM, LAYER_USER, LAYER_WORKSPACE, LAYER_FLAG};
    Layers *layers = ARENA_NEW(arena, Layers);
    *layers = layers_new(arena, workspace);
    Strings files = policy_locations(arena, workspace);
    if (extra && !(extra = path_absolute(arena, extra, error)))
        return NULL;
    if (extra)
        strings_add(arena, &files, extra);

    for (size_t i = 0; i < files.count && i < COUNT_OF(names); i++)
        if (load_file(layers, files.items[i], names[i], error) < 0)
            return NULL;
    if (layers_check(layers, error) < 0)
        return NULL;
    gather_toolchain_roots(layers);
    return layers;
}
