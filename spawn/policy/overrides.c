/* The two layers above the policy files: an action's tags, and the caller's flags. */
#include "proto/action.h"
#include "proto/codec/message.h"
#include "spawn/policy/layers.h"

typedef enum {
    BEFORE_PROFILE, /* a built-in profile looks at it */
    BENEATH_TAGS,   /* a tag overrides it, as it does Bazel's own flag */
    ABOVE_TAGS,
    ELSEWHERE, /* policy.c applies it */
} FlagRank;

typedef struct {
    const char *flag, *setting;
    size_t offset;     /* of its member in PolicyFlags: a bool, a Strings or a string */
    const char *value; /* for a bool: the setting's value when that is true */
    FlagRank rank;
} FlagOverride;

#define AT(member) offsetof(PolicyFlags, member)

/* If two flags name one path, the later row wins, so the stricter flags come later. */
static const FlagOverride overrides[] = {
    {"--policy", "policy_files", AT(policy_file), NULL, ELSEWHERE},
    {"--profile", "profile", AT(profile), NULL, ELSEWHERE},
    {"-C", "working_directory", AT(directory), NULL, ELSEWHERE},
    {SOURCE_DEFAULT_NETWORK, "network", AT(default_network), NULL, BENEATH_TAGS},
    {"--fake-username", "identity", AT(fake_username), "nobody", BENEATH_TAGS},
    {"--fake-hostname", "fake_hostname", AT(fake_hostname), "true", ABOVE_TAGS},
    {"--pseudoterminal", "pseudoterminal", AT(pseudoterminal), "true", ABOVE_TAGS},
    {SOURCE_NETWORK, "network", AT(network), NULL, ABOVE_TAGS},
    {"--stage", "stage", AT(stage), NULL, ABOVE_TAGS},
    {"--backend", "backend", AT(backend), NULL, BEFORE_PROFILE},
    {SOURCE_WRITABLE, "writable", AT(writable), NULL, ABOVE_TAGS},
    {"--readable", "readable", AT(readable), NULL, ABOVE_TAGS},
    {"--tmpfs", "tmpfs", AT(tmpfs), NULL, ABOVE_TAGS},
    {"--hide", "hidden", AT(hidden), NULL, ABOVE_TAGS},
    {"--toolchain-root", "toolchain_roots", AT(toolchain_roots), NULL, ABOVE_TAGS},
    {"--bind", "binds", AT(binds), NULL, ABOVE_TAGS},
};

static bool takes_a_list(const FlagOverride *override)
{
    return override->rank != ELSEWHERE && setting_is_list(override->setting);
}

static const char *settle_bind(Settings *settings, const char *value, Error *error)
{
    Arena *arena = settings->arena;
    const Bind *bind = bind_parse(arena, value);
    if (!*bind->source || !*bind->target)
        return error_set_null(error, EINVAL, "--bind takes SOURCE or SOURCE:TARGET, not \"%s\"",
                              value);
    const char *source = path_absolute(arena, bind->source, error);
    const char *target = path_absolute(arena, bind->target, error);
    if (!source || !target)
        return NULL;
    if (string_equal(target, "/tmp"))
        settings_put(settings, "private_tmp", "false", LAYER_FLAG, "--bind");
    return bind_format(arena, source, target);
}

static int put(Settings *settings, const FlagOverride *override, const char *value, Error *error)
{
    const SettingType *type = setting_type(override->setting);
    if (type->kind == SETTING_CHOICE) {
        const ProtobufCEnumDescriptor *choices = setting_field(type->name)->descriptor;
        if (!strings_contain(message_enum_names(settings->arena, choices), value))
            return error_set(error, EINVAL, "%s does not take \"%s\"", override->flag, value);
    } else if (type->kind == SETTING_BIND) {
        value = settle_bind(settings, value, error);
    } else if (takes_a_list(override)) {
        value = path_absolute(settings->arena, value, error);
    }
    if (!value)
        return -1;
    settings_put(settings, override->setting, value, LAYER_FLAG, override->flag);
    return 0;
}

static int apply_flags(const PolicyFlags *flags, FlagRank rank, Settings *settings, Error *error)
{
    FOR_EACH_IN (const FlagOverride *override, overrides, COUNT_OF(overrides)) {
        if (override->rank != rank)
            continue;
        const void *member = (const char *)flags + override->offset;
        const char *one = NULL;
        Strings values = {&one, 1};
        if (takes_a_list(override))
            values = *(const Strings *)member;
        else if (!override->value)
            one = *(const char *const *)member;
        else if (*(const bool *)member)
            one = override->value;
        for (size_t i = 0; i < values.count && values.items[i]; i++)
            if (put(settings, override, values.items[i], error) < 0)
                return -1;
    }
    return 0;
}

int overrides_prepare(const PolicyFlags *flags, Settings *settings, Error *error)
{
    return apply_flags(flags, BEFORE_PROFILE, settings, error);
}

int overrides_apply(const PolicyFlags *flags, const Action *action, Settings *settings,
                    Error *error)
{
    if (apply_flags(flags, BENEATH_TAGS, settings, error) < 0)
        return -1;
    /* As in Bazel, block-network wins. It never brings a loopback device up. */
    bool blocked = action_has_tag(action, "block-network");
    if (blocked && !string_equal(settings_get(settings, "network")->value, "none"))
        settings_put(settings, "network", "loopback", LAYER_TAG, SOURCE_BLOCK_NETWORK);
    if (!blocked && action_has_tag(action, "requires-network"))
        settings_put(settings, "network", "shared", LAYER_TAG, "requires-network");
    if (action_has_tag(action, "requires-fakeroot"))
        settings_put(settings, "identity", "root", LAYER_TAG, "requires-fakeroot");
    return apply_flags(flags, ABOVE_TAGS, settings, error);
}

static void recall(Arena *arena, const Setting *setting, PolicyFlags *flags)
{
    FOR_EACH_IN (const FlagOverride *override, overrides, COUNT_OF(overrides)) {
        if (!string_equal(override->flag, setting->source) ||
            !string_equal(override->setting, setting->name))
            continue;
        void *member = (char *)flags + override->offset;
        if (takes_a_list(override))
            strings_add(arena, member, setting->value);
        else if (override->value)
            *(bool *)member = true;
        else
            *(const char **)member = setting->value;
    }
}

PolicyFlags overrides_recall(Arena *arena, const Confinement *recorded)
{
    PolicyFlags flags = {0};
    FOR_EACH_OF (const Setting *setting, recorded, settings) {
        FOR_EACH_OF (const Setting *earlier, setting, overrode)
            recall(arena, earlier, &flags);
        recall(arena, setting, &flags);
    }
    return flags;
}

bool policy_flags_ask_for_settings(const PolicyFlags *flags)
{
    return flags->profile || flags->stage || flags->backend || flags->network ||
           flags->default_network || flags->writable.count || flags->readable.count ||
           flags->hidden.count || flags->tmpfs.count || flags->binds.count ||
           flags->toolchain_roots.count || flags->fake_hostname || flags->fake_username ||
           flags->pseudoterminal;
}
