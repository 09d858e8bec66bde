#include "spawn/policy/drop_in.h"

#include "base/path.h"

static bool is_bound(const SandboxCall *call, const char *path)
{
    FOR_EACH (const char *target, call->bind_targets)
        if (path_beneath(path, target))
            return true;
    return false;
}

/*
 * Bazel mounts in order, and shows what lies under /tmp by first mounting it into the folder that
 * then becomes /tmp. Settings have no order, so such a bind gets the place where it ends up.
 */
static const char *final_target(Arena *arena, const SandboxCall *call, size_t index)
{
    const char *target = call->bind_targets.items[index];
    for (size_t i = index + 1; i < call->bind_sources.count; i++) {
        const char *rest = path_beneath(target, call->bind_sources.items[i]);
        if (rest && *rest)
            target = path_join(arena, call->bind_targets.items[i], rest);
    }
    return target;
}

static void put_paths(const SandboxCall *call, Settings *settings)
{
    Arena *arena = settings->arena;
    if (!call->root)
        settings_put(settings, "writable", call->directory, LAYER_FLAG, "-W");
    /* Under -h, a path of the host that no -M shows is not there to be written. */
    FOR_EACH (const char *path, call->writable)
        if (!settings_get(settings, path) && (!call->root || is_bound(call, path)))
            settings_put(settings, "writable", path, LAYER_FLAG, "-w");
    FOR_EACH (const char *folder, call->tmpfs)
        settings_put(settings, "tmpfs", folder, LAYER_FLAG, "-e");
    for (size_t i = 0; i < call->bind_sources.count; i++)
        settings_put(settings, "binds",
                     bind_format(arena, call->bind_sources.items[i], final_target(arena, call, i)),
                     LAYER_FLAG, "-M");
}

Settings drop_in_settings(Arena *arena, const SandboxCall *call)
{
    const struct {
        bool given;
        const char *flag, *name, *value;
    } switches[] = {
        {call->root, "-h", "host", "absent"},
        {call->no_network, "-n", "network", "none"},
        {call->loopback, "-N", "network", "loopback"},
        {call->fake_root, "-R", "identity", "root"},
        {call->fake_username, "-U", "identity", "nobody"},
        {call->fake_hostname, "-H", "fake_hostname", "true"},
        {call->pseudoterminal, "-P", "pseudoterminal", "true"},
    };
    Settings settings = settings_new(arena);
    settings_put(&settings, "working_directory", call->directory, LAYER_FLAG, "-W");
    settings_put(&settings, "keep_capabilities", "true", LAYER_FLAG, "linux-sandbox");
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        if (switches[i].given)
            settings_put(&settings, switches[i].name, switches[i].value, LAYER_FLAG,
                         switches[i].flag);
    put_paths(call, &settings);
    return settings;
}

Settings drop_in_settings_anew(Arena *arena, const Confinement *recorded, const char *sandbox)
{
    Settings settings = settings_new(arena);
    bool private_tmp = false;
    FOR_EACH_OF (const Bind *bind, recorded, binds)
        private_tmp |= path_beneath(bind->source, sandbox) && string_equal(bind->target, "/tmp");
    if (private_tmp)
        settings_put(&settings, "private_tmp", "true", LAYER_FLAG, "-M");
    /* Bazel's hermetic sandbox holds real files. */
    if (recorded->host == CONFINEMENT__HOST__ABSENT)
        settings_put(&settings, "stage", "files", LAYER_FLAG, "-h");

    FOR_EACH_OF (const Setting *old, recorded, settings) {
        const char *path =
            string_equal(old->name, "binds") ? bind_parse(arena, old->value)->source : old->value;
        if (string_equal(old->layer, LAYER_FLAG) && setting_type(old->name) &&
            !path_beneath(path, sandbox) && !(private_tmp && string_equal(path, "/tmp")))
            settings_put_copy(&settings, old);
    }
    return settings;
}

void drop_in_complete(const SandboxCall *call, Confinement *confinement)
{
    FIELD_SET(confinement, cgroups, call->cgroups);
    /* Here not even /tmp is writable without -w. */
    FOR_EACH_OF (Bind *bind, confinement, binds)
        if (string_equal(bind->target, "/tmp"))
            bind->writable &= strings_contain(call->writable, "/tmp");
}
