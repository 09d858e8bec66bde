#include "spawn/policy/overrides.h"

#include "base/path.h"
#include "proto/action.h"

static int put_choice(Settings *settings, const char *name, const char *value, const char *flag,
                      Error *error)
{
    if (!value)
        return 0;
    Strings choices = setting_choices(settings->arena, setting_type(name));
    if (!strings_contain(choices.items, choices.count, value))
        return error_set(error, EINVAL, "%s does not take \"%s\"", flag, value);
    settings_put(settings, name, value, LAYER_FLAG, flag);
    return 0;
}

static int put_paths(Settings *settings, const char *name, const Strings *paths, const char *flag,
                     Error *error)
{
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = path_absolute(settings->arena, paths->items[i], error);
        if (!path)
            return -1;
        settings_put(settings, name, path, LAYER_FLAG, flag);
    }
    return 0;
}

static int put_binds(Settings *settings, const Strings *binds, Error *error)
{
    Arena *arena = settings->arena;
    for (size_t i = 0; i < binds->count; i++) {
        const Bind *bind = bind_parse(arena, binds->items[i]);
        if (!*bind->source || !*bind->target)
            return error_set(error, EINVAL, "--bind takes SOURCE or SOURCE:TARGET, not \"%s\"",
                             binds->items[i]);
        const char *source = path_absolute(arena, bind->source, error);
        const char *target = path_absolute(arena, bind->target, error);
        if (!source || !target)
            return -1;
        settings_put(settings, "binds", bind_format(arena, source, target), LAYER_FLAG, "--bind");
        if (string_equal(target, "/tmp"))
            settings_put(settings, "private_tmp", "false", LAYER_FLAG, "--bind");
    }
    return 0;
}

static void apply_tags(const Action *action, Settings *settings)
{
    /* As in Bazel, requires-network wins. A tag that blocks never brings a loopback device up. */
    if (action_has_tag(action, "block-network") &&
        !string_equal(settings_get(settings, "network")->value, "none"))
        settings_put(settings, "network", "loopback", LAYER_TAG, "block-network");
    if (action_has_tag(action, "requires-network"))
        settings_put(settings, "network", "shared", LAYER_TAG, "requires-network");
    if (action_has_tag(action, "requires-fakeroot"))
        settings_put(settings, "identity", "root", LAYER_TAG, "requires-fakeroot");
}

int overrides_apply(const PolicyFlags *flags, const Action *action, Settings *settings,
                    Error *error)
{
    /* These two flags stand beneath the tags, as Bazel's own do. */
    if (put_choice(settings, "network", flags->default_network, SOURCE_DEFAULT_NETWORK, error) < 0)
        return -1;
    if (flags->fake_username)
        settings_put(settings, "identity", "nobody", LAYER_FLAG, "--fake-username");
    apply_tags(action, settings);

    if (flags->fake_hostname)
        settings_put(settings, "fake_hostname", "true", LAYER_FLAG, "--fake-hostname");
    if (flags->pseudoterminal)
        settings_put(settings, "pseudoterminal", "true", LAYER_FLAG, "--pseudoterminal");
    /* Of two flags that name one path, the one that leaves more of the host alone comes later. */
    if (put_choice(settings, "network", flags->network, "--network", error) < 0 ||
        put_choice(settings, "stage", flags->stage, "--stage", error) < 0 ||
        put_choice(settings, "backend", flags->backend, "--backend", error) < 0 ||
        put_paths(settings, "writable", &flags->writable, "--writable", error) < 0 ||
        put_paths(settings, "readable", &flags->readable, "--readable", error) < 0 ||
        put_paths(settings, "tmpfs", &flags->tmpfs, "--tmpfs", error) < 0 ||
        put_paths(settings, "hidden", &flags->hidden, "--hide", error) < 0 ||
        put_paths(settings, "toolchain_roots", &flags->toolchain_roots, "--toolchain-root", error) <
            0)
        return -1;
    return put_binds(settings, &flags->binds, error);
}
