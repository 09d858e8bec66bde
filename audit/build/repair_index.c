#include "audit/build/repair_index.h"

#include <unistd.h>

#include "base/folder.h"
#include "base/path.h"
#include "bazel/names/exec_root.h"
#include "proto/store/record_file.h"
#include "proto/store/record_folder.h"

static bool is_test(const LoggedAction *action)
{
    return string_equal(action->mnemonic, "TestRunner");
}

static AuditIndex *read_index(Arena *arena, const char *folder, Error *error)
{
    AuditIndex *index;
    if (record_folder_read_index(arena, folder, &index, error) < 0)
        return NULL;
    return index ?: error_set_null(error, ENOENT, "%s has lost its index", folder);
}

const char *action_key(Arena *arena, const char *label, const char *first_output)
{
    return arena_printf(arena, "%s\n%s", label, first_output);
}

int built_actions_read(Arena *arena, const char *folder, BuiltActions *out, Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    const AuditIndex *index = read_index(&scratch, folder, error);
    if (!index)
        return -1;
    if (*index->log_failure)
        return error_set(error, 0, "cannot tell what an edit does to the outputs: %s",
                         index->log_failure);
    *out = (BuiltActions){0};
    FOR_EACH_OF (const LoggedAction *action, index, actions) {
        const char *key = action_key(&scratch, action->label, action->output);
        key = table_insert(arena, &out->actions, key, NULL)->key;
        for (size_t j = 0; j < action->n_outputs && !is_test(action); j++) {
            BuiltOutput *output = ARENA_NEW(arena, BuiltOutput);
            *output = (BuiltOutput){key, action->outputs[j]->digest};
            table_put(arena, &out->outputs, action->outputs[j]->path, output);
        }
    }
    return 0;
}

static int remove_output(Arena *arena, const char *exec_root, const char *path, Error *error)
{
    path = path_normalize(arena, path);
    if (!path_beneath(path, BAZEL_OUT)) /* The rest of the execroot leads to the user's files. */
        return 0;
    return folder_remove_path(arena, path_join(arena, exec_root, path), error);
}

static int forget(Arena *arena, const char *folder, const char *exec_root,
                  const LoggedAction *action, Error *error)
{
    const char *record = record_path(arena, folder, action->label, action->key);
    if (unlink(record) < 0 && errno != ENOENT)
        return error_errno(error, "remove %s", record);
    /* Bazel itself writes the file by which it knows that a test has run. */
    if (is_test(action)) {
        const char *logs = path_parent(arena, action->output);
        return remove_output(arena, exec_root, path_join(arena, logs, "test.cache_status"), error);
    }
    FOR_EACH_OF (const OutputDigest *output, action, outputs)
        if (remove_output(arena, exec_root, output->path, error) < 0)
            return -1;
    return 0;
}

int built_actions_forget_others(Arena *arena, const char *folder, const char *exec_root,
                                const BuiltActions *kept, Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    AuditIndex *index = read_index(&scratch, folder, error);
    if (!index)
        return -1;
    size_t count = 0;
    for (size_t i = 0; i < index->n_actions; i++) {
        LoggedAction *action = index->actions[i];
        if (table_find(&kept->actions, action_key(&scratch, action->label, action->output)))
            index->actions[count++] = action;
        else if (forget(&scratch, folder, exec_root, action, error) < 0)
            return -1;
    }
    if (count == index->n_actions)
        return 0;
    index->n_actions = count;
    return record_folder_write_index(&scratch, folder, index, error);
}

int repair_index_note_refused(Arena *arena, const char *folder, const Strings *refused,
                              Error *error)
{
    if (!refused->count)
        return 0;
    SCOPED_ARENA Arena scratch = arena_like(arena);
    AuditIndex *index = read_index(&scratch, folder, error);
    if (!index)
        return -1;
    if (!index->facts)
        return 0;
    index->facts->refused_candidates = refused->items;
    index->facts->n_refused_candidates = refused->count;
    return record_folder_write_index(&scratch, folder, index, error);
}
