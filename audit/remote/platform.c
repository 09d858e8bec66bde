#include "audit/remote/platform.h"

#include <strings.h>

#include "base/string_list.h"
#include "proto/action.h"

/* As @platforms, the Remote Execution API and container registries spell them. */
static const char *const spellings[][4] = {
    {"x86_64", "x86-64", "amd64", "k8"},
    {"aarch64", "arm64", "arm-a64", "arm64v8"},
};

static bool is_architecture(const char *name, const char *own)
{
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        for (size_t j = 0; string_equal(spellings[i][0], own) && j < COUNT_OF(spellings[i]); j++)
            if (strcasecmp(name, spellings[i][j]) == 0)
                return true;
    return string_equal(name, own);
}

/* The value of one of @platforms' settings, whose repository is "platforms" or "platforms+". */
static const char *constraint_of(const RemotePlatform *platform, const char *package)
{
    FOR_EACH_OF (const char *label, platform, constraints) {
        const char *rest = string_after(label + strspn(label, "@"), "platforms");
        const char *value = rest ? string_after(rest + strspn(rest, "+~"), package) : NULL;
        if (value)
            return value;
    }
    return NULL;
}

static const char *property_of(const Action *action, const char *name)
{
    FOR_EACH_OF (const Action__PlatformEntry *property, action, platform)
        if (strcasecmp(property->key, name) == 0 && *property->value)
            return property->value;
    return NULL;
}

/* The executor goes by the properties. The constraints may only be those of Bazel's own host. */
const char *remote_platform_obstacle(Arena *arena, const RemotePlatform *platform,
                                     const Action *action, const char *architecture)
{
    const char *system = property_of(action, "OSFamily") ?: constraint_of(platform, "//os:");
    const char *processor = property_of(action, "ISA") ?: property_of(action, "Arch");
    processor = processor ?: constraint_of(platform, "//cpu:");
    if (system && strcasecmp(system, "linux") != 0)
        return arena_printf(arena, "its worker's system is %s", system);
    if (processor && !is_architecture(processor, architecture))
        return arena_printf(arena, "its worker's architecture is %s", processor);
    if (platform->keeps_workers && action_supports_workers(action))
        return "it may run in a persistent worker there";
    return NULL;
}

const char *remote_platform_name(Arena *arena, const RemotePlatform *platform, const Action *action)
{
    const char *image = property_of(action, "container-image");
    const char *label = *platform->label ? platform->label : "the default platform";
    return image ? arena_printf(arena, "%s (%s)", label, image) : label;
}
