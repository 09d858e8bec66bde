/* What the system's file demands of every run. */
#include "proto/codec/message.h"
#include "spawn/policy/layers.h"

typedef struct {
    Arena *arena;
    Settings *settings;
    bool only_check;
    const Requirement *requirement;
    const char *refusal; /* the first, or NULL */
} Enforcer;

static void refuse(Enforcer *enforcer, const Setting *setting, const char *demand)
{
    const char *why = enforcer->requirement->justification;
    if (!enforcer->refusal)
        enforcer->refusal = arena_printf(
            enforcer->arena, "%s %s (%s: %s) is refused: the system's policy requires %s (%s)%s%s",
            setting->name, setting->value, setting->layer, setting->source, demand,
            enforcer->requirement->source, why ? ": " : "", why ?: "");
}

static void refuse_value(Enforcer *enforcer, const char *name, const char *value,
                         const char *demand)
{
    const Setting *setting = settings_get(enforcer->settings, name);
    if (string_equal(setting->value, value))
        refuse(enforcer, setting, demand);
}

static bool was_asked_for(const Setting *setting)
{
    return !string_equal(setting->layer, LAYER_BUILT_IN) &&
           !string_equal(setting->layer, LAYER_SYSTEM) &&
           !string_equal(setting->source, SOURCE_DEFAULT_NETWORK) &&
           !string_equal(setting->source, SOURCE_BLOCK_NETWORK);
}

static void require_network(Enforcer *enforcer, const Setting *term)
{
    /* The enum runs from the loosest to the strictest. */
    const ProtobufCEnumDescriptor *order = &confinement__network__descriptor;
    const Setting *network = settings_get(enforcer->settings, "network");
    if (message_enum_value(order, network->value) >= message_enum_value(order, term->value))
        return;
    if (was_asked_for(network) || enforcer->only_check)
        refuse(enforcer, network, arena_printf(enforcer->arena, "network %s", term->value));
    else
        settings_put_copy(enforcer->settings, term);
}

static void require_confined(Enforcer *enforcer)
{
    static const char demand[] = "a confined profile";
    const Setting *root = settings_deciding(enforcer->settings, "/");
    if (root && string_equal(root->name, "writable"))
        refuse(enforcer, root, demand);
    refuse_value(enforcer, "host", "writable", demand);
    refuse_value(enforcer, "share_processes", "true", demand);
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
static void require_path(Enforcer *enforcer, const Setting *term)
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
            refuse(enforcer, setting, demand);
    }
    const Setting *cover = settings_deciding(settings, path) ?: settings_get(settings, "host");
    bool open =
        hide ? !string_equal(cover->name, "hidden") : settings_allow_writing(settings, path);
    if (open && enforcer->only_check)
        refuse(enforcer, cover, demand);
    else if (open)
        settings_put(settings, hide ? "hidden" : "readable", path, term->layer, term->source);
}

static void require_writable_within(Enforcer *enforcer)
{
    Strings folders = {0};
    FOR_EACH (const Setting *term, enforcer->requirement->terms)
        if (string_equal(term->name, "writable_within"))
            strings_add(enforcer->arena, &folders, path_resolve(enforcer->arena, term->value));
    const char *demand = arena_printf(enforcer->arena, "writable paths to lie within [%s]",
                                      strings_join(enforcer->arena, folders, ", "));
    /* /dev/shm is always allowed, since the profile `bazel` makes it writable. */
    strings_add(enforcer->arena, &folders, path_resolve(enforcer->arena, "/dev/shm"));

    FOR_EACH_ENTRY (entry, &enforcer->settings->top) {
        const Setting *setting = entry->value;
        bool writable;
        const char *shown = shown_by(enforcer, setting, &writable);
        if (writable && !path_is_beneath_any(shown, folders))
            refuse(enforcer, setting, demand);
    }
    refuse_value(enforcer, "host", "writable", demand);
}

int requirements_enforce(const Layers *layers, Settings *settings, bool only_check, Error *error)
{
    Enforcer enforcer = {.arena = settings->arena, .settings = settings, .only_check = only_check};
    FOR_EACH (const Requirement *requirement, layers->requirements) {
        enforcer.requirement = requirement;
        refuse_value(&enforcer, "backend", "landlock", "what only namespaces enforce");
        FOR_EACH (const Setting *term, requirement->terms) {
            if (string_equal(term->name, "network"))
                require_network(&enforcer, term);
            else if (string_equal(term->name, "confined") && string_equal(term->value, "true"))
                require_confined(&enforcer);
            else if (string_equal(term->name, "hidden") || string_equal(term->name, "read_only"))
                require_path(&enforcer, term);
        }
        if (requirement->limits_writable)
            require_writable_within(&enforcer);
    }
    return enforcer.refusal ? error_set(error, EPERM, "%s", enforcer.refusal) : 0;
}
