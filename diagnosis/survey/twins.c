/* What the failed lookups in the forest would have found in the real tree. */
#include "diagnosis/survey/surveyor.h"

TwinEntry survey_twin(Surveyor *surveyor, const char *exec_path)
{
    Layout *layout = &surveyor->layout;
    TwinFolder *folder =
        twin_folder(layout, &surveyor->twin_folders, exec_path, path_parent_length(exec_path));
    TwinEntry entry = twin_folder_find(surveyor->scratch, folder, path_name(exec_path));
    if (!folder->place_count && exec_path_is_runfiles(folder->path)) {
        const TwinFolder *repository = survey_twin_folder(surveyor, exec_path);
        if (repository->place_count && *repository->places[0].name)
            entry = repository->places[0];
    }
    /* An earlier build left the action's own outputs in the shared execroot. */
    if (entry.type && (layout_is_output(layout, exec_path) || layout_input_over(layout, exec_path)))
        return (TwinEntry){0};
    return entry;
}

Twin *survey_new_twin(Surveyor *surveyor, const char *path, TwinEntry entry)
{
    Twin *twin = message_new(surveyor->arena, &twin__descriptor);
    twin->path = path;
    twin->name = string_equal(entry.name, path) ? path : arena_string(surveyor->arena, entry.name);
    twin->folder = entry.type == ACCESS__TYPE__FOLDER;
    twin->label = twin->folder ? "" : survey_label(surveyor, entry.name, entry.real);
    return twin;
}

Neighbour *survey_add_neighbour(Surveyor *surveyor, const FolderVisit *visit, TwinEntry entry)
{
    Neighbour *neighbour = message_new(surveyor->arena, &neighbour__descriptor);
    neighbour->access = visit->index;
    neighbour->name = arena_string(surveyor->arena, entry.name);
    neighbour->folder = entry.type == ACCESS__TYPE__FOLDER;
    neighbour->label = neighbour->folder ? "" : survey_label(surveyor, entry.name, entry.real);
    SURVEY_ADD(surveyor, neighbours, neighbour);
    return neighbour;
}

static void add_visit(Surveyor *surveyor, uint32_t index, const char *folder, bool beside_copy)
{
    LIST_ADD(surveyor->scratch, &surveyor->visits,
             (FolderVisit){index, surveyor->record->trace->accesses[index], folder, beside_copy});
}

/* `path` is what the access missed, and `exec_path` what that stands for. */
static bool try_twin(Surveyor *surveyor, uint32_t index, const char *path, const char *exec_path)
{
    TwinEntry entry = survey_twin(surveyor, exec_path);
    bool beside_copy = path != exec_path, is_folder = entry.type == ACCESS__TYPE__FOLDER;
    if (is_folder)
        add_visit(surveyor, index, exec_path, beside_copy);
    /* A missed folder in bazel-out is no finding: search paths are full of them. */
    if (entry.type && !(is_folder && path_beneath(entry.name, BAZEL_OUT)) &&
        table_add(surveyor->scratch, &surveyor->twin_paths, path)) {
        Twin *twin = survey_new_twin(surveyor, path, entry);
        twin->beside_copy = beside_copy;
        SURVEY_ADD(surveyor, twins, twin);
    }
    return entry.type;
}

static void take_miss(Surveyor *surveyor, uint32_t index, const Access *access)
{
    const char *exec_path = layout_target(&surveyor->layout, access);
    if (exec_path && (try_twin(surveyor, index, exec_path, exec_path) ||
                      !survey_may_have_original(surveyor, exec_path)))
        return;
    FOR_EACH (const char *original, survey_originals(surveyor, access_path(access)))
        if (try_twin(surveyor, index, exec_path ?: access_path(access), original))
            return;
}

static void take_listing(Surveyor *surveyor, uint32_t index, const Access *access)
{
    const char *exec_path = layout_target(&surveyor->layout, access);
    if (exec_path)
        add_visit(surveyor, index, exec_path, false);
    if (!surveyor->failed)
        return;
    /* survey_originals takes an entry, so any name in the folder stands for the folder. */
    const char *entry = path_join(surveyor->scratch, access_path(access), "name");
    FOR_EACH (const char *original, survey_originals(surveyor, entry))
        add_visit(surveyor, index, path_parent(surveyor->scratch, original), true);
}

void survey_twins(Surveyor *surveyor)
{
    const Trace *trace = surveyor->record->trace;
    for (size_t i = 0; i < trace->n_accesses; i++) {
        if (access_missed(trace->accesses[i]))
            take_miss(surveyor, i, trace->accesses[i]);
        else if (access_listed(trace->accesses[i]))
            take_listing(surveyor, i, trace->accesses[i]);
    }
}
