#include "spawn/policy/settings.h"

#include "base/path.h"
#include "proto/codec/field.h"
#include "proto/codec/message.h"
#include "spawn/policy/mount_table.h"

const SettingType setting_types[] = {
    {"profile", SETTING_TEXT, false},          {"working_directory", SETTING_TEXT, false},
    {"backend", SETTING_CHOICE, false},        {"host", SETTING_CHOICE, false},
    {"network", SETTING_CHOICE, true},         {"identity", SETTING_CHOICE, false},
    {"stage", SETTING_CHOICE, true},           {"private_tmp", SETTING_SWITCH, true},
    {"share_processes", SETTING_SWITCH, true}, {"fake_hostname", SETTING_SWITCH, true},
    {"pseudoterminal", SETTING_SWITCH, true},  {"keep_capabilities", SETTING_SWITCH, true},
    {"hide_workspace", SETTING_SWITCH, true},  {"fixed_exec_root", SETTING_SWITCH, true},
    {"writable", SETTING_ACCESS, true},        {"tmpfs", SETTING_ACCESS, true},
    {"readable", SETTING_ACCESS, true},        {"hidden", SETTING_ACCESS, true},
    {"toolchain_roots", SETTING_PATH, true},   {"binds", SETTING_BIND, false},
    {"policy_files", SETTING_PATH, false},     {0},
};

const SettingType *setting_type(const char *name)
{
    for (const SettingType *type = setting_types; type->name; type++)
        if (string_equal(type->name, name))
            return type;
    return NULL;
}

bool setting_is_list(const char *name)
{
    const SettingType *type = setting_type(name);
    return type && type->kind >= SETTING_ACCESS;
}

const ProtobufCFieldDescriptor *setting_field(const char *name)
{
    return field_named(&confinement__descriptor, name);
}

Setting *setting_new(Arena *arena, const char *name, const char *value, const char *layer,
                     const char *source)
{
    Setting *setting = message_new(arena, &setting__descriptor);
    setting->name = name;
    setting->value = value;
    setting->layer = layer;
    setting->source = source;
    return setting;
}

void setting_override(Arena *arena, Setting *setting, Setting *old)
{
    setting->overrode = old->overrode;
    setting->n_overrode = old->n_overrode;
    old->overrode = NULL;
    old->n_overrode = 0;
    FIELD_ADD(arena, setting, overrode, old);
}

Bind *bind_parse(Arena *arena, const char *value)
{
    Text source = text_new(arena), target = text_new(arena), *side = &source;
    for (; *value; value++) {
        if (*value == ':' && side == &source) {
            side = &target;
            continue;
        }
        if (value[0] == '\\' && value[1] == ':')
            value++;
        text_add_char(side, *value);
    }
    Bind *bind = message_new(arena, &bind__descriptor);
    bind->source = source.bytes;
    bind->target = side->bytes;
    return bind;
}

static const char *escape_colons(Arena *arena, const char *path)
{
    return strings_join(arena, strings_split(arena, path, ':'), "\\:");
}

const char *bind_format(Arena *arena, const char *source, const char *target)
{
    return arena_printf(arena, "%s:%s", escape_colons(arena, source), escape_colons(arena, target));
}

Settings settings_new(Arena *arena)
{
    Settings settings = {.arena = arena, .real = ARENA_NEW(arena, Table)};
    for (const SettingType *type = setting_types; type->name; type++) {
        const char *value = NULL;
        if (type->kind == SETTING_SWITCH)
            value = "false";
        else if (type->kind == SETTING_CHOICE)
            value = message_enum_name(arena, setting_field(type->name)->descriptor, 0);
        if (value)
            settings_put(&settings, type->name, value, LAYER_BUILT_IN, "default");
    }
    return settings;
}

/* Two Settings with one key cannot both be in force. */
static const char *key_of(Arena *arena, const char *name, const char *value)
{
    switch (setting_type(name)->kind) {
    case SETTING_ACCESS:
        return value;
    case SETTING_PATH:
        return arena_printf(arena, "%s %s", name, value);
    case SETTING_BIND:
        return arena_printf(arena, "%s %s", name, bind_parse(arena, value)->target);
    default:
        return name;
    }
}

void settings_put(Settings *settings, const char *name, const char *value, const char *layer,
                  const char *source)
{
    Arena *arena = settings->arena;
    Setting *setting = setting_new(arena, name, value, layer, source);
    TableEntry *entry = table_insert(arena, &settings->top, key_of(arena, name, value), NULL);
    if (entry->value)
        setting_override(arena, setting, entry->value);
    entry->value = setting;
}

void settings_put_copy(Settings *settings, const Setting *setting)
{
    settings_put(settings, setting->name, setting->value, setting->layer, setting->source);
}

Settings settings_of(Arena *arena, const Confinement *confinement)
{
    Settings settings = settings_new(arena);
    FOR_EACH_OF (const Setting *setting, confinement, settings) {
        const SettingType *type = setting_type(setting->name);
        if (type && (type->kind != SETTING_ACCESS || *setting->value == '/') &&
            !string_equal(setting->layer, LAYER_BACKEND))
            settings_put_copy(&settings, setting);
    }
    return settings;
}

const Setting *settings_get(const Settings *settings, const char *name_or_path)
{
    return table_get(&settings->top, name_or_path);
}

const Setting *settings_deciding(const Settings *settings, const char *path)
{
    const Setting *deciding = NULL;
    size_t longest = 0;
    FOR_EACH_ENTRY (entry, &settings->top) {
        const Setting *setting = entry->value;
        if (*entry->key != '/')
            continue;
        TableEntry *known = table_insert(settings->arena, settings->real, setting->value, NULL);
        if (!known->value)
            known->value = (void *)path_resolve(settings->arena, setting->value);
        const char *folder = known->value;
        if (path_beneath(path, folder) && strlen(folder) >= longest) {
            deciding = setting;
            longest = strlen(folder);
        }
    }
    return deciding;
}

bool settings_allow_writing(const Settings *settings, const char *path)
{
    MountTable table = mount_table_expected(settings->arena, settings_confine(settings));
    return mount_table_may_write(&table, path) && !mount_table_is_scratch(&table, path);
}

bool settings_bind_is_writable(const Settings *settings, const Bind *bind)
{
    /* A writable folder above the target counts only if --writable named it, and not a profile. */
    for (const char *path = bind->target;; path = path_parent(settings->arena, path)) {
        const Setting *access = settings_get(settings, path);
        if (access)
            return string_equal(access->name, "writable") &&
                   (path == bind->target || string_equal(access->source, SOURCE_WRITABLE));
        /* As in Bazel, /tmp is writable whatever is mounted there. */
        if (string_equal(bind->target, "/tmp"))
            return true;
        if (strlen(path) <= 1)
            return false;
    }
}

const char *settings_host_path(const Settings *settings, const char *path)
{
    Arena *arena = settings->arena;
    for (const char *folder = path; strlen(folder) > 1; folder = path_parent(arena, folder)) {
        const Setting *bind = settings_get(settings, arena_printf(arena, "binds %s", folder));
        if (bind)
            return path_join(arena, bind_parse(arena, bind->value)->source,
                             path_beneath(path, folder));
    }
    return path;
}

/* A writable or readable path that is a bind's target only gives the bind's mode. */
static bool qualifies_a_bind(const Settings *settings, const Setting *setting)
{
    return (string_equal(setting->name, "writable") || string_equal(setting->name, "readable")) &&
           settings_get(settings, arena_printf(settings->arena, "binds %s", setting->value));
}

static void store(const Settings *settings, const Setting *setting, Confinement *confinement)
{
    Arena *arena = settings->arena;
    Field *field = setting_field(setting->name);
    if (string_equal(setting->name, "binds")) {
        Bind *bind = bind_parse(arena, setting->value);
        bind->writable = settings_bind_is_writable(settings, bind);
        FIELD_ADD(arena, confinement, binds, bind);
    } else if (field && !qualifies_a_bind(settings, setting)) {
        message_store_word(arena, &confinement->base, field, setting->value);
    }
}

Confinement *settings_confine(const Settings *settings)
{
    Confinement *confinement = message_new(settings->arena, &confinement__descriptor);
    for (const SettingType *type = setting_types; type->name; type++) {
        FOR_EACH_ENTRY (entry, &settings->top) {
            Setting *setting = entry->value;
            if (!string_equal(setting->name, type->name))
                continue;
            FIELD_ADD(settings->arena, confinement, settings, setting);
            store(settings, setting, confinement);
        }
    }
    return confinement;
}
