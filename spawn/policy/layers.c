#include "spawn/policy/layers.h"

#include "base/caller.h"
#include "base/path.h"
#include "proto/codec/message.h"

/* No variable moves it, so that nobody can step around its requirements that way. */
#define SYSTEM_FILE "/etc/spinney/" POLICY_FILE_NAME

Layers layers_new(Arena *arena, const char *workspace)
{
    return (Layers){
        .arena = arena,
        .home = caller.home,
        .workspace = workspace,
        .files = {.arena = arena},
        .rules = message_new(arena, &rules__descriptor),
    };
}

static const char *user_file(Arena *arena)
{
    if (!caller.config_folder)
        return "";
    return path_normalize(arena,
                          path_join(arena, caller.config_folder, "spinney/" POLICY_FILE_NAME));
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
