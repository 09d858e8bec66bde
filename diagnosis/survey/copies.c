/* A file keeps its identity when it is copied or linked, so a miss beside the copy has a twin. */
#include "diagnosis/survey/surveyor.h"

enum {
    MOST_ORIGINALS = 16, /* for one folder of copies */
    MOST_SAMPLES = 32,   /* of a generated folder's inputs, to see whether they are copies */
};

/*
 * `copy` is absolute, and `original` an exec path. The copy's folder stands for the original's, and
 * so on upwards for as long as their names agree.
 */
static void add_copy(Surveyor *surveyor, const char *copy, const char *original)
{
    Arena *arena = surveyor->arena;
    const char *exec_path = layout_exec_path(&surveyor->layout, copy);
    if (exec_path && string_equal(exec_path, original))
        return;
    while (*original && string_equal(path_name(copy), path_name(original))) {
        copy = path_parent(arena, copy);
        original = path_parent(arena, original);
        Strings *originals = table_obtain(arena, surveyor->copied_folders, copy, sizeof(Strings));
        if (originals->count == MOST_ORIGINALS || strings_contain(*originals, original))
            return;
        strings_add(arena, originals, original);
    }
}

/* The exec path of the input that a new link leads to, by the forest or by the tree; or NULL. */
static const char *linked_input(Surveyor *surveyor, const Access *access)
{
    Arena *arena = surveyor->arena;
    if (access->operation != ACCESS__OPERATION__CREATE || !*access->other)
        return NULL;
    const char *folder = path_parent(arena, access_path(access));
    const char *target = path_normalize(arena, path_join(arena, folder, access->other));
    const char *name = layout_locate(&surveyor->layout, target).name;
    return layout_input_over(&surveyor->layout, name) ? name : NULL;
}

/* A file that was written under the name of an input that was read is taken for its copy. */
static void find_copies(Surveyor *surveyor)
{
    Arena *arena = surveyor->arena;
    const Trace *trace = surveyor->record->trace;
    surveyor->copied_folders = ARENA_NEW(arena, Table);
    Table written = {0}; /* from a name to the last path that has it */
    FOR_EACH_OF (const Access *access, trace, accesses) {
        if (!access_wrote(access) || access->type == ACCESS__TYPE__SPECIAL)
            continue;
        const char *path = access_path(access), *input = linked_input(surveyor, access);
        if (input)
            add_copy(surveyor, path, input);
        else
            table_put(arena, &written, path_name(path), path);
    }
    for (size_t i = 0; written.count && i < trace->n_accesses; i++) {
        const Access *access = trace->accesses[i];
        const char *copy =
            access_read(access) ? table_get(&written, path_name(access->requested)) : NULL;
        if (copy && layout_entrance(&surveyor->layout, access))
            add_copy(surveyor, copy, layout_exec_path(&surveyor->layout, access->requested));
    }
}

static bool has_source(Surveyor *surveyor, const char *generated)
{
    const char *source = exec_path_within_configuration(generated);
    if (!source)
        return false;
    TwinFolder *folder = survey_twin_folder(surveyor, path_parent(surveyor->arena, source));
    return twin_folder_find(surveyor->arena, folder, path_name(source)).type == ACCESS__TYPE__FILE;
}

/* Whether a generated folder has inputs in it that bear the names of sources, as copy_to_bin's. */
static bool holds_copies(Surveyor *surveyor, const char *folder)
{
    bool added;
    TableEntry *known = table_insert(surveyor->arena, &surveyor->holds_copies, folder, &added);
    if (!added)
        return known->number;
    size_t count;
    Input *const *inputs = layout_inputs_beneath(&surveyor->layout, folder, &count);
    for (size_t i = 0; i < count && i < MOST_SAMPLES && !known->number; i++)
        known->number = has_source(surveyor, inputs[i]->path);
    return known->number;
}

/* The source of which a generated path would be the copy, or NULL. */
static const char *source_beside(Surveyor *surveyor, const char *path)
{
    Location location = layout_locate(&surveyor->layout, path);
    bool in_reach = location.zone == ZONE_FOREST || location.zone == ZONE_TREE;
    const char *source = in_reach ? exec_path_within_configuration(location.name) : NULL;
    if (!source || exec_path_within_runfiles(source))
        return NULL;
    /* After a failure, also look higher up: the copy's folder may be absent as a whole. */
    const char *folder = location.name, *rest = source;
    do {
        folder = path_parent(surveyor->arena, folder);
        rest = path_parent(surveyor->arena, rest);
        if (holds_copies(surveyor, folder))
            return source;
    } while (*rest && surveyor->failed);
    return NULL;
}

bool survey_may_have_original(Surveyor *surveyor, const char *exec_path)
{
    if (!surveyor->copied_folders)
        find_copies(surveyor);
    return surveyor->copied_folders->count || exec_path_within_configuration(exec_path);
}

Strings survey_originals(Surveyor *surveyor, const char *path)
{
    Arena *arena = surveyor->arena;
    Strings originals = {0};
    if (!surveyor->copied_folders)
        find_copies(surveyor);
    if (path_goes_up(path))
        path = path_normalize(arena, path);

    const TableEntry *entry = NULL;
    if (surveyor->copied_folders->count)
        entry = table_find_upwards(surveyor->copied_folders, path, path_name(path) - path);
    const Strings *folders = entry ? entry->value : &(Strings){0};
    FOR_EACH (const char *folder, *folders)
        strings_add(arena, &originals,
                    path_join(arena, folder, path_beneath(path, entry->key) ?: ""));
    const char *source = source_beside(surveyor, path);
    if (source)
        strings_add(arena, &originals, source);
    return originals;
}
