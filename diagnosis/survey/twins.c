/* What the failed lookups in the forest would have found in the real tree. */
#include "base/path.h"
#include "bazel/names/exec_root.h"
#include "diagnosis/access.h"
#include "diagnosis/survey/surveyor.h"
#include "proto/codec/message.h"

TwinEntry survey_twin(Surveyor *surveyor, const char *exec_path)
{
    const char *name = path_name(exec_path);
    size_t folder_length = name == exec_path ? 0 : name - exec_path - 1;
    TwinFolder *folder =
        twin_folder(&surveyor->layout, &surveyor->twin_folders, exec_path, folder_length);
    TwinEntry entry = twin_folder_find(surveyor->scratch, folder, name);
    if (!folder->place_count && exec_path_is_runfiles(folder->path)) {
        const TwinFolder *repository = survey_twin_folder(surveyor, exec_path);
        if (repository->place_count && *repository->places[0].name)
            entry = (TwinEntry){ACCESS__TYPE__FOLDER, repository->places[0].name,
                                repository->places[0].real};
    }
    /* An earlier build left the action's own outputs in the shared execroot. */
    if (entry.type && (layout_is_output(&surveyor->layout, exec_path) ||
                       layout_input_over(&surveyor->layout, exec_path)))
        return (TwinEntry){0};
    return entry;
}

Twin *survey_new_twin(Surveyor *surveyor, const char *path, const TwinEntry *entry)
{
    Twin *twin = message_new(surveyor->arena, &twin__descriptor);
    twin->path = path;
    twin->name =
        string_equal(entry->name, path) ? path : arena_string(surveyor->arena, entry->name);
    twin->folder = entry->type == ACCESS__TYPE__FOLDER;
    twin->label = twin->folder ? "" : survey_label(surveyor, entry->name, entry->real);
    return twin;
}

Neighbour *survey_add_neighbour(Surveyor *surveyor, uint32_t access, const TwinEntry *entry)
{
    Survey *survey = surveyor->survey;
    Neighbour *neighbour = message_new(surveyor->arena, &neighbour__descriptor);
    neighbour->access = access;
    neighbour->name = arena_string(surveyor->arena, entry->name);
    neighbour->folder = entry->type == ACCESS__TYPE__FOLDER;
    neighbour->label = neighbour->folder ? "" : survey_label(surveyor, entry->name, entry->real);
    FIELD_ADD(surveyor->arena, survey, neighbours, neighbour);
    return neighbour;
}

typedef struct {
    Surveyor *surveyor;
    FolderVisits visits;
    Table seen; /* the paths that have a Twin */
} TwinSearch;

static void add_visit(TwinSearch *search, uint32_t access, const char *folder, bool beside_copy)
{
    LIST_ADD(search->surveyor->arena, &search->visits, (FolderVisit){access, folder, beside_copy});
}

static void add_twin(TwinSearch *search, const char *path, const TwinEntry *entry, bool beside_copy)
{
    Surveyor *surveyor = search->surveyor;
    bool folder = entry->type == ACCESS__TYPE__FOLDER;
    /* A missed folder in bazel-out is no finding: search paths are full of them. */
    if ((folder && path_beneath(entry->name, BAZEL_OUT)) ||
        !table_add(surveyor->scratch, &search->seen, path))
        return;
    Twin *twin = survey_new_twin(surveyor, path, entry);
    twin->beside_copy = beside_copy;
    FIELD_ADD(surveyor->arena, surveyor->survey, twins, twin);
}

/* `path` is what the access missed, and `exec_path` what that stands for. */
static bool try_twin(TwinSearch *search, uint32_t access, const char *path, const char *exec_path)
{
    TwinEntry entry = survey_twin(search->surveyor, exec_path);
    bool beside_copy = path != exec_path;
    if (entry.type == ACCESS__TYPE__FOLDER)
        add_visit(search, access, exec_path, beside_copy);
    if (entry.type)
        add_twin(search, path, &entry, beside_copy);
    return entry.type;
}

static void take_miss(TwinSearch *search, uint32_t index, const Access *access)
{
    Surveyor *surveyor = search->surveyor;
    const char *exec_path = layout_target(&surveyor->layout, access);
    if (exec_path && try_twin(search, index, exec_path, exec_path))
        return;
    if (exec_path && !survey_may_have_original(surveyor, exec_path))
        return;
    FOR_EACH (const char *original, survey_originals(surveyor, access_path(access)))
        if (try_twin(search, index, exec_path ?: access_path(access), original))
            return;
}

static void take_listing(TwinSearch *search, uint32_t index, const Access *access)
{
    Surveyor *surveyor = search->surveyor;
    const char *exec_path = layout_target(&surveyor->layout, access);
    if (exec_path)
        add_visit(search, index, exec_path, false);
    if (record_succeeded(surveyor->record))
        return;
    /* survey_originals takes an entry, so any name in the folder stands for the folder. */
    Strings originals =
        survey_originals(surveyor, path_join(surveyor->arena, access_path(access), "name"));
    FOR_EACH (const char *original, originals)
        add_visit(search, index, path_parent(surveyor->arena, original), true);
}

FolderVisits survey_twins(Surveyor *surveyor)
{
    const Trace *trace = surveyor->record->trace;
    TwinSearch search = {.surveyor = surveyor};
    for (size_t i = 0; i < trace->n_accesses; i++) {
        const Access *access = trace->accesses[i];
        if (access_missed(access))
            take_miss(&search, i, access);
        else if (access_listed(access))
            take_listing(&search, i, access);
    }
    return search.visits;
}
