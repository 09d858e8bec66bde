#include "spawn/policy/layers.h"

#include <stdlib.h>

#include "base/path.h"
#include "proto/codec/message.h"

/* No variable moves it, so that nobody can step around its requirements that way. */
#define SYSTEM_FILE "/etc/spinney/" POLICY_FILE_NAME

/* Each is absolute, or NULL. */
static struct {
    const char *home;
    const char *config;
} user_folders;

static const char *if_absolute(const char *folder)
{
    return folder && *folder == '/' ? folder : NULL;
}

void layers_set_user_folders(const char *home, const char *config)
{
    user_folders.home = if_absolute(home);
    user_folders.config = if_absolute(config);
}

Layers layers_new(Arena *arena, const char *workspace)
{
    return (Layers){
        .arena = arena,
        .home = user_folders.home ?: if_absolute(getenv("HOME")),
        .workspace = workspace,
        .files = {.arena = arena},
        .rules = message_new(arena, &rules__descriptor),
    };
}

static const char *user_file(Arena *arena)
{
    const char *config = user_folders.config ?: if_absolute(getenv("XDG_CONFIG_HOME"));
    const char *home = user_folders.home ?: if_absolute(getenv("HOME"));
    if (!config && !home)
        return "";
    config = config ?: path_join(arena, home, ".config");
    return path_normalize(arena, path_join(arena, config, "spinney/" POLICY_FILE_NAME));
}

Strings layers_locations(Arena *arena, const char *workspace)
{
    Strings files = {0};
    strings_add(arena, &files, SYSTEM_FILE);
    strings_add(arena, &files, user_file(arena));
    strings_add(arena, &files, path_join(arena, workspace, POLICY_FILE_NAME));
    return files;
}

int layers_check(const Layers *layers, Error *error)
{
    if (profiles_check(layers->arena, &layers->profiles, error) < 0)
        return -1;
    for (size_t i = 0; i < layers->use_count; i++) {
        const Value *name = &layers->uses[i].name;
        if (profiles_know(layers->arena, &layers->profiles, name->string, error) < 0)
            return syntax_blame(error, name->position);
    }
    return 0;
}
