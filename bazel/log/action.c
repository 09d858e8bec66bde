#include "bazel/log/action.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/path.h"
#include "bazel/log/digest.h"
#include "bazel/names/exec_root.h"
#include "proto/action.h"
#include "proto/codec/message.h"

bool logged_maps_paths(const LoggedSpawn *spawn)
{
    FOR_EACH_OF (const char *arg, spawn, command_args)
        if (strstr(arg, BAZEL_OUT "/cfg/"))
            return true;
    return false;
}

/*
 * Where an exec path's file is today, or NULL. Each build removes the execroot's links to the
 * sources that it does not need, so those are also looked for at their origin.
 */
static const char *locate(Arena *arena, const Action *action, const char *name)
{
    if (file_exists_in(arena, action->exec_root, name))
        return name;
    const char *home = exec_path_within_external(name) ? action->output_base : action->workspace;
    const char *source = path_join(arena, home, name);
    return !exec_path_within_configuration(name) && file_exists_in(arena, action->exec_root, source)
               ? source
               : NULL;
}

/*
 * The binary and JSON logs give only a runfile's place in its tree, which may not be on disk. Its
 * file is then looked for among the outputs of the tree's configuration, and among the sources.
 */
static const char *locate_input(Arena *arena, const Action *action, const char *path)
{
    const char *name = exec_path_within_runfiles(path);
    if (!name || file_exists_in(arena, action->exec_root, path))
        return locate(arena, action, path);
    const char *owner = arena_bytes(arena, path, name - path - strlen(BAZEL_RUNFILES "/"));
    if (string_equal(name, "_repo_mapping"))
        return locate(arena, action, arena_printf(arena, "%s.repo_mapping", owner));
    const char *in_main = path_beneath(name, path_name(action->exec_root));
    name = in_main ?: exec_path_of_repository(arena, name);
    const char *within = exec_path_within_configuration(owner) ?: owner;
    const char *generated = arena_printf(arena, "%.*s%s", (int)(within - owner), owner, name);
    return locate(arena, action, generated) ?: locate(arena, action, name);
}

static bool is_empty_file(const LoggedFile *file)
{
    return !file->folder && (!file->digest || file->digest->size_bytes == 0);
}

/* The file gets the source at which it was found, or none. */
static Input *input_of(Arena *arena, const Action *action, LoggedFile *file)
{
    Input *input = message_new(arena, &input__descriptor);
    input->path = file->path;
    input->tool = file->is_tool;
    const char *name = *file->source ? file->source : file->path;
    file->source = "";
    if (*file->symlink_target_path) {
        input->origin_case = INPUT__ORIGIN_SYMLINK_TARGET;
        input->symlink_target = file->symlink_target_path;
        return input;
    }

    const char *found = locate_input(arena, action, name);
    if (!found && is_empty_file(file)) {
        input->origin_case = INPUT__ORIGIN_CONTENT;
        return input;
    }
    input->origin_case = INPUT__ORIGIN_SOURCE;
    input->source = file->source = found ?: name;
    return input;
}

/* Tells from what the spawn made whether an output is a file, a folder or a link. */
static void settle_output(Arena *arena, const Action *action, const LoggedSpawn *spawn,
                          Output *output)
{
    FOR_EACH_OF (const LoggedFile *made, spawn, actual_outputs) {
        const char *rest = path_beneath(made->path, output->path);
        if (rest) {
            output->optional = false;
            output->directory = *rest || made->folder;
            output->symlink = !*rest && *made->symlink_target_path;
            return;
        }
    }
    /* It was not made, or it is an empty folder, which only a compact log shows. */
    output->directory = file_is_folder(path_join(arena, action->exec_root, output->path));
}

static void map_paths(Arena *arena, Action *action)
{
    FOR_EACH_OF (Input *input, action, inputs)
        input->path = exec_path_mapped(arena, input->path);
    FOR_EACH_OF (Output *output, action, outputs) {
        output->destination = output->path;
        output->path = exec_path_mapped(arena, output->path);
    }
}

void logged_outline_action(Arena *arena, const LoggedSpawn *spawn, Action *action)
{
    action->label = spawn->target_label;
    action->mnemonic = spawn->mnemonic;
    FIELD_SET(action, args, STRINGS_OF(spawn, command_args));
    action->timeout_millis = spawn->timeout_millis > 0 ? spawn->timeout_millis : 0;
    FOR_EACH_OF (const LoggedVariable *variable, spawn, environment_variables)
        action_setenv(arena, action, variable->name, variable->value);
    action->n_inputs = action->n_outputs = 0;
    FOR_EACH_OF (const char *path, spawn, listed_outputs) {
        Output *output = message_new(arena, &output__descriptor);
        output->path = path;
        output->optional = true;
        FIELD_ADD(arena, action, outputs, output);
    }
}

/* As Input.digest. */
static uint64_t short_digest(const LoggedDigest *digest)
{
    char first[2 * sizeof(uint64_t) + 1];
    snprintf(first, sizeof(first), "%.16s", digest ? digest->hash : "");
    return __builtin_bswap64(strtoull(first, NULL, 16));
}

void logged_key_action(Arena *arena, const LoggedSpawn *spawn, Action *action)
{
    logged_outline_action(arena, spawn, action);
    for (size_t i = 0; spawn->platform && i < spawn->platform->n_properties; i++) {
        Action__PlatformEntry *property = message_new(arena, &action__platform_entry__descriptor);
        property->key = spawn->platform->properties[i]->name;
        property->value = spawn->platform->properties[i]->value;
        FIELD_ADD(arena, action, platform, property);
    }
    FOR_EACH_OF (const LoggedFile *file, spawn, inputs) {
        if (file->folder)
            continue;
        Input *input = message_new(arena, &input__descriptor);
        input->path = file->path;
        input->digest = short_digest(file->digest);
        bool is_link = *file->symlink_target_path;
        input->origin_case = is_link ? INPUT__ORIGIN_SYMLINK_TARGET : INPUT__ORIGIN_SOURCE;
        input->source = is_link ? file->symlink_target_path : file->source;
        FIELD_ADD(arena, action, inputs, input);
    }
}

void logged_fill_action(Arena *arena, LoggedSpawn *spawn, Action *action)
{
    logged_outline_action(arena, spawn, action);
    for (size_t i = 0; i < spawn->n_inputs; i++) {
        LoggedFile *file = spawn->inputs[i];
        /* A folder is staged through its files, which follow it. */
        bool has_files = file->folder && i + 1 < spawn->n_inputs &&
                         path_beneath(spawn->inputs[i + 1]->path, file->path);
        if (!has_files)
            FIELD_ADD(arena, action, inputs, input_of(arena, action, file));
    }
    FOR_EACH_OF (Output *output, action, outputs)
        settle_output(arena, action, spawn, output);
    if (logged_maps_paths(spawn))
        map_paths(arena, action);
}

Strings logged_changed_inputs(Arena *arena, const LoggedSpawn *spawn, const Action *action)
{
    Strings changes = {0};
    FOR_EACH_OF (const LoggedFile *file, spawn, inputs) {
        if (file->folder || !*file->source)
            continue;
        const char *change =
            digest_compare(arena, file, path_join(arena, action->exec_root, file->source));
        if (change)
            strings_addf(arena, &changes, "%s %s", file->path, change);
    }
    return changes;
}
