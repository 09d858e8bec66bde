#include "proto/action.h"

#include <sys/stat.h>

#include "base/caller.h"
#include "base/path.h"
#include "base/string_list.h"
#include "proto/codec/message.h"

static int settle_folder(Arena *arena, const char *field, const char *start, const char **folder,
                         Error *error)
{
    const char *path = path_resolve(arena, path_join(arena, start, *folder));
    struct stat status;
    if (stat(path, &status) < 0)
        return error_errno(error, "%s: %s", field, path);
    if (!S_ISDIR(status.st_mode))
        return error_set(error, ENOTDIR, "%s: %s is not a folder", field, path);
    *folder = path;
    return 0;
}

static int check_command(const Action *action, Error *error)
{
    if (action->n_args == 0)
        return error_set(error, EINVAL, "args: is required, and names the command to run");
    if (!*action->args[0])
        return error_set(error, EINVAL, "args[0]: is empty");
    FOR_EACH_OF (const Action__EnvEntry *variable, action, env) {
        const char *name = variable->key;
        if (!*name || strchr(name, '='))
            return error_set(error, EINVAL, "env: \"%s\" cannot be a variable's name", name);
    }
    return 0;
}

int action_settle(Arena *arena, Action *action, const char *folder, Error *error)
{
    const char *start = path_absolute(arena, folder, error);
    if (!start || check_command(action, error) < 0 ||
        settle_folder(arena, "workspace", start, &action->workspace, error) < 0)
        return -1;

    if (!*action->exec_root)
        action->exec_root = action->workspace;
    else if (settle_folder(arena, "execRoot", start, &action->exec_root, error) < 0)
        return -1;

    if (*action->output_base)
        return settle_folder(arena, "outputBase", start, &action->output_base, error);
    const char *parent = path_parent(arena, action->exec_root);
    if (string_equal(path_name(parent), "execroot") && !string_equal(parent, "/execroot"))
        action->output_base = path_parent(arena, parent);
    return 0;
}

bool action_has_tag(const Action *action, const char *tag)
{
    FOR_EACH_OF (const Action__ExecutionInfoEntry *entry, action, execution_info)
        if (string_equal(entry->key, tag))
            return true;
    return false;
}

/* In a protobuf map, the last entry of a name counts. */
static Action__EnvEntry *find_variable(const Action *action, const char *name)
{
    for (size_t i = action->n_env; i-- > 0;)
        if (string_equal(action->env[i]->key, name))
            return action->env[i];
    return NULL;
}

bool action_supports_workers(const Action *action)
{
    FOR_EACH_OF (const Action__ExecutionInfoEntry *tag, action, execution_info)
        if (strings_contain(STRINGS("supports-workers", "supports-multiplex-workers"), tag->key) &&
            string_equal(tag->value, "1"))
            return true;
    return false;
}

const char *action_getenv(const Action *action, const char *name)
{
    const Action__EnvEntry *entry = find_variable(action, name);
    return entry ? entry->value : NULL;
}

void action_setenv(Arena *arena, Action *action, const char *name, const char *value)
{
    Action__EnvEntry *entry = find_variable(action, name);
    if (!entry) {
        entry = message_new(arena, &action__env_entry__descriptor);
        entry->key = name;
        FIELD_ADD(arena, action, env, entry);
    }
    entry->value = value;
}

void action_inherit_environment(Arena *arena, Action *action)
{
    for (const char *const *variable = caller.variables; variable && *variable; variable++) {
        const char *equals = strchr(*variable, '=');
        if (equals && equals > *variable)
            action_setenv(arena, action, arena_bytes(arena, *variable, equals - *variable),
                          equals + 1);
    }
}

size_t inputs_lower_bound(Input *const *inputs, size_t count, const char *path)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (path_compare(inputs[middle]->path, path) < 0)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}
