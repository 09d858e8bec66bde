/*
 * Settings, laid over one another. Every layer speaks in Settings: a name, a value as text, and
 * where it came from. The Confinement is made from those that are left on top.
 */
#pragma once

#include "base/table.h"
#include "proto/confinement.pb-c.h"

#define LAYER_BUILT_IN "built in"
#define LAYER_SYSTEM "system"
#define LAYER_USER "user"
#define LAYER_WORKSPACE "workspace"
#define LAYER_TAG "tag"
#define LAYER_FLAG "flag"
/* What was really enforced, in place of what was asked for. Its source says why. */
#define LAYER_BACKEND "backend"

/* The sources that change what a Setting means. Records hold them, so they cannot be reworded. */
#define SOURCE_NETWORK "--network"
#define SOURCE_DEFAULT_NETWORK "--default-network"
#define SOURCE_WRITABLE "--writable"
#define SOURCE_BLOCK_NETWORK "block-network"

typedef enum {
    SETTING_TEXT,
    SETTING_CHOICE,
    SETTING_SWITCH, /* "true" or "false" */
    SETTING_ACCESS, /* a member of a list of paths; a path stands in only one such list */
    SETTING_PATH,   /* a member of any other list of paths */
    SETTING_BIND,   /* "SOURCE:TARGET", where "\:" is a colon */
} SettingKind;

typedef struct {
    const char *name;
    SettingKind kind;
    bool in_files; /* profile() takes it */
} SettingType;

/* In the order in which they are shown, and then one without a name. */
extern const SettingType setting_types[];

const SettingType *setting_type(const char *name);
bool setting_is_list(const char *name);

/* The Confinement's field of that name, or NULL for a setting that is only shown. */
const ProtobufCFieldDescriptor *setting_field(const char *name);

Setting *setting_new(Arena *arena, const char *name, const char *value, const char *layer,
                     const char *source);

/* Makes `setting` remember `old`, and all that `old` had overridden. */
void setting_override(Arena *arena, Setting *setting, Setting *old);

typedef LIST(Setting *) SettingList;

/* The two forms of a bind. Without a target, a path is shown at its own place. */
Bind *bind_parse(Arena *arena, const char *value);
const char *bind_format(Arena *arena, const char *source, const char *target);

typedef struct {
    Arena *arena;
    Table top;   /* the Setting in force for each name, path or bind target */
    Table *real; /* each path that has been resolved, since a trace asks about many */
} Settings;

/* Every setting that has a default, at that default. */
Settings settings_new(Arena *arena);

/* The Settings from which a Confinement was made, without those that this release does not know. */
Settings settings_of(Arena *arena, const Confinement *confinement);

/* Lays a Setting with a valid name and value on top. It remembers what it overrode. */
void settings_put(Settings *settings, const char *name, const char *value, const char *layer,
                  const char *source);
void settings_put_copy(Settings *settings, const Setting *setting);

/* The Setting in force under a name that is no list, or under a SETTING_ACCESS path; or NULL. */
const Setting *settings_get(const Settings *settings, const char *name_or_path);

/* The SETTING_ACCESS entry that decides about a resolved path, or NULL if none covers it. */
const Setting *settings_deciding(const Settings *settings, const char *path);

/*
 * Whether the command could write to the host at a resolved path. This is for settling a policy;
 * about a run that has happened, ask its MountTable.
 */
bool settings_allow_writing(const Settings *settings, const char *path);

/* Whether the command can write through this bind. */
bool settings_bind_is_writable(const Settings *settings, const Bind *bind);

/* The host's path that the command finds at `path`, given the binds. */
const char *settings_host_path(const Settings *settings, const char *path);

Confinement *settings_confine(const Settings *settings);
