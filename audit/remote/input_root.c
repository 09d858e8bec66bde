#include "audit/remote/input_root.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/table.h"
#include "diagnosis/access.h"
#include "proto/codec/message.h"

enum {
    MOST_LISTED_WHOLE = 500 /* inputs, which take about 7 kB */
};

/* Bazel names the working directory after the workspace, and reaches the others by "../". */
static bool has_siblings(Arena *arena, const char *root, const Trace *trace)
{
    static const char *const usual_names[] = {"_main", "__main__"};
    bool climbs = false;
    for (size_t i = 0; i < trace->n_accesses && !climbs; i++) {
        const char *rest = path_beneath(trace->accesses[i]->requested, root);
        rest = rest ? string_after(rest, "../") : NULL;
        climbs = rest && *rest != '.' && access_found(trace->accesses[i]);
    }
    if (!climbs && !STRING_AMONG(path_name(root), usual_names))
        return false;
    const char *parent = path_parent(arena, root);
    Strings names = folder_names(arena, AT_FDCWD, parent);
    FOR_EACH (const char *name, names)
        if (!file_is_folder(path_join(arena, parent, name)))
            return false;
    return names.count && !string_equal(parent, "/");
}

void input_root_add_siblings(Arena *arena, Action *action, const Trace *trace)
{
    const char *root = action->exec_root, *parent = path_parent(arena, root);
    if (!has_siblings(arena, root, trace))
        return;
    Table seen = {0};
    FOR_EACH_OF (const Access *access, trace, accesses) {
        const char *path = path_normalize(arena, access->requested);
        if (access->error || !path_beneath(path, parent) || path_beneath(path, root) ||
            !(access_made_name(access) || access_read(access)) || !table_add(arena, &seen, path) ||
            access_made_name(access))
            continue;
        Input *input = message_new(arena, &input__descriptor);
        input->path = path_join(arena, "..", path_beneath(path, parent));
        input->origin_case = INPUT__ORIGIN_SOURCE;
        input->source = access_path(access);
        FIELD_ADD(arena, action, inputs, input);
    }
}

/* By exec path. `number` says whether it was listed. */
static Table touched_paths(Arena *arena, const Record *record)
{
    const char *root = record->presentation->exec_root;
    Table touched = {0};
    FOR_EACH_OF (const Access *access, record->trace, accesses) {
        const char *requested = path_normalize(arena, access->requested);
        FOR_EACH (const char *name, STRINGS(requested, access_path(access))) {
            const char *path = path_beneath(name, root);
            if (path)
                table_insert(arena, &touched, path, NULL)->number |= access_listed(access);
            while (path && *path && table_add(arena, &touched, path = path_parent(arena, path)))
                continue;
        }
    }
    return touched;
}

/*
 * Whether the input is the first to show that a path exists which the action touched, or saw in a
 * listing. The inputs are sorted, so `previous`, the last one kept, has shown the folders in
 * common.
 */
static bool bears_witness(const Table *touched, const char *path, const char *previous)
{
    size_t shown = path_common_length(path, previous);
    const TableEntry *folder = table_find(touched, "");
    for (const char *end = path; folder; end++) {
        end = strchrnul(end, '/');
        const TableEntry *entry = table_find_bytes(touched, path, end - path);
        if ((entry || folder->number) && (size_t)(end - path) >= shown)
            return true;
        folder = *end ? entry : NULL;
    }
    return false;
}

void input_root_drop_untouched(Arena *arena, Record *record)
{
    Action *action = record->action;
    if (action->n_inputs <= MOST_LISTED_WHOLE)
        return;
    Table touched = touched_paths(arena, record);
    size_t kept = 0;
    for (size_t i = 0; i < action->n_inputs; i++) {
        const char *path = action->inputs[i]->path;
        if (string_after(path, "../") ||
            bears_witness(&touched, path, kept ? action->inputs[kept - 1]->path : ""))
            action->inputs[kept++] = action->inputs[i];
    }
    action->n_inputs = kept;
}
