#include "spawn/policy/requirements.h"

#include "base/path.h"
#include "proto/codec/message.h"

typedef struct {
    Arena *arena;
    const Requirement *requirement;
    Settings *settings;
    bool only_check;
} Enforcer;

static int refuse(const Enforcer *enforcer, const Setting *setting, const char *demand,
                  Error *error)
{
    const char *why = enforcer->requirement->justification;
    return error_set(error, EPERM,
                     "%s %s (%s: %s) is refused: the system's policy requires %s (%s)%s%s",
                     setting->name, setting->value, setting->layer, setting->source, demand,
                     enforcer->requirement->source, why ? ": " : "", why ?: "");
}

static bool was_asked_for(const Setting *setting)
{
    return !string_equal(setting->layer, LAYER_BUILT_IN) &&
           !string_equal(setting->layer, LAYER_SYSTEM) &&
           !string_equal(setting->source, SOURCE_DEFAULT_NETWORK) &&
           !string_equal(setting->source, SOURCE_BLOCK_NETWORK);
}

static int demand_value(const Enforcer *enforcer, const char *name, const char *unwanted,
                        const char *demand, Error *error)
{
    const Setting *setting = settings_get(enforcer->settings, name);
    return string_equal(setting->value, unwanted) ? refuse(enforcer, setting, demand, error) : 0;
}

static int require_network(const Enforcer *enforcer, const Setting *term, Error *error)
{
    /* The enum runs from the loosest to the strictest. */
    const ProtobufCEnumDescriptor *order = &confinement__network__descriptor;
    const Setting *network = settings_get(enforcer->settings, "network");
    if (message_enum_value(order, network->value) >= message_enum_value(order, term->value))
        return 0;
    if (was_asked_for(network) || enforcer->only_check)
        return refuse(enforcer, network, arena_printf(enforcer->arena, "network %s", term->value),
                      error);
    settings_put(enforcer->settings, "network", term->value, term->layer, term->source);
    return 0;
}

static int require_confined(const Enforcer *enforcer, Error *error)
{
    static const char demand[] = "a confined profile";
    const Setting *root = settings_deciding(enforcer->settings, "/");
    if (root && string_equal(root->name, "writable"))
        return refuse(enforcer, root, demand, error);
    if (demand_value(enforcer, "host", "writable", demand, error) < 0)
        return -1;
    return demand_value(enforcer, "share_processes", "true", demand, error);
}

/* The host's path that a Setting shows, with its links resolved; or NULL if it shows none. */
static const char *shown_by(const Enforcer *enforcer, const Setting *setting, bool *writable)
{
    const char *path = setting->value;
    *writable = string_equal(setting->name, "writable");
    if (string_equal(setting->name, "binds")) {
        const Bind *bind = bind_parse(enforcer->arena, setting->value);
        *writable = settings_bind_is_writable(enforcer->settings, bind);
        path = bind->source;
    } else if (*writable) {
        /* Beneath a bind, it opens up the bind's source, if that has such a path. */
        const char *through = settings_host_path(enforcer->settings, path);
        path = access(through, F_OK) == 0 ? through : path;
    } else if (!string_equal(setting->name, "readable") &&
               !string_equal(setting->name, "toolchain_roots")) {
        return NULL;
    }
    return path_resolve(enforcer->arena, path);
}

/* Hides a path or makes it read-only. A Setting that opens it, or a part of it, is refused. */
static int require_path(const Enforcer *enforcer, const Setting *term, Error *error)
{
    Settings *settings = enforcer->settings;
    bool hide = string_equal(term->name, "hidden");
    const char *path = path_resolve(enforcer->arena, term->value);
    const char *demand =
        arena_printf(enforcer->arena, "%s to be %s", term->value, hide ? "hidden" : "read-only");
    FOR_EACH_ENTRY (entry, &settings->top) {
        const Setting *setting = entry->value;
        bool writable;
        const char *shown = shown_by(enforcer, setting, &writable);
        if (!shown || !(hide || writable))
            continue;
        /* A bind of a folder above the path would show it at a place that is not covered. */
        bool carries = string_equal(setting->name, "binds") && path_beneath(path, shown);
        bool yields = !was_asked_for(setting) && string_equal(setting->value, path);
        if (carries || (path_beneath(shown, path) && !yields))
            return refuse(enforcer, setting, demand, error);
    }
    const Setting *cover = settings_deciding(settings, path) ?: settings_get(settings, "host");
    bool open =
        hide ? !string_equal(cover->name, "hidden") : settings_allow_writing(settings, path);
    if (open && enforcer->only_check)
        return refuse(enforcer, cover, demand, error);
    if (open)
        settings_put(settings, hide ? "hidden" : "readable", path, term->layer, term->source);
    return 0;
}

static int require_writable_within(const Enforcer *enforcer, Error *error)
{
    Strings folders = {0};
    FOR_EACH (const Setting *term, enforcer->requirement->terms)
        if (string_equal(term->name, "writable_within"))
            strings_add(enforcer->arena, &folders, path_resolve(enforcer->arena, term->value));
    const char *demand =
        arena_printf(enforcer->arena, "writable paths to lie within [%s]",
                     strings_join(enforcer->arena, folders.items, folders.count, ", "));
    /* /dev/shm is always allowed, since the profile `bazel` makes it writable. */
    strings_add(enforcer->arena, &folders, path_resolve(enforcer->arena, "/dev/shm"));

    FOR_EACH_ENTRY (entry, &enforcer->settings->top) {
        const Setting *setting = entry->value;
        bool writable;
        const char *shown = shown_by(enforcer, setting, &writable);
        if (writable && !path_is_beneath_any(shown, folders.items, folders.count))
            return refuse(enforcer, setting, demand, error);
    }
    return demand_value(enforcer, "host", "writable", demand, error);
}

static int require_term(const Enforcer *enforcer, const Setting *term, Error *error)
{
    if (string_equal(term->name, "network"))
        return require_network(enforcer, term, error);
    if (string_equal(term->name, "confined"))
        return string_equal(term->value, "true") ? require_confined(enforcer, error) : 0;
    return string_equal(term->name, "writable_within") ? 0 : require_path(enforcer, term, error);
}

int requirements_enforce(const Requirements *requirements, Settings *settings, Error *error)
{
    for (size_t i = 0; i < requirements->count; i++) {
        const Requirement *requirement = &requirements->items[i];
        Enforcer enforcer = {settings->arena, requirement, settings, requirements->only_check};
        if (demand_value(&enforcer, "backend", "landlock", "what only namespaces enforce", error) <
            0)
            return -1;
        FOR_EACH (const Setting *term, requirement->terms)
            if (require_term(&enforcer, term, error) < 0)
                return -1;
        if (requirement->limits_writable && require_writable_within(&enforcer, error) < 0)
            return -1;
    }
    return 0;
}
