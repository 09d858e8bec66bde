/* What the failed lookups in the forest would have found in the real tree. */
#include "base/path.h"
#include "bazel/names/exec_root.h"
#include "diagnosis/access.h"
#include "diagnosis/survey/surveyor.h"
#include "proto/codec/message.h"

TwinFolder *survey_twin_folder(Surveyor *surveyor, const char *exec_path)
{
    return twin_folder(&surveyor->layout, &surveyor->twin_folders, exec_path, strlen(exec_path));
}

TwinEntry survey_twin(Surveyor *surveyor, const char *exec_path)
{
    const char *name = path_name(exec_path);
    TwinFolder *folder = twin_folder(&surveyor->layout, &surveyor->twin_folders, exec_path,
                                     name - exec_path - (name > exec_path));
    TwinEntry entry = twin_folder_find(surveyor->arena, folder, name);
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

static void add_twin(Surveyor *surveyor, const char *exec_path, const TwinEntry *entry)
{
    Twin *twin = message_new(surveyor->arena, &twin__descriptor);
    twin->path = exec_path;
    twin->name = entry->name;
    twin->label = survey_label(surveyor, entry->name, entry->real);
    ARENA_PUSH(surveyor->arena, surveyor->survey->twins, surveyor->survey->n_twins, twin);
}

Neighbour *survey_add_neighbour(Surveyor *surveyor, uint32_t access, const TwinEntry *entry)
{
    Survey *survey = surveyor->survey;
    Neighbour *neighbour = message_new(surveyor->arena, &neighbour__descriptor);
    neighbour->access = access;
    neighbour->name = entry->name;
    neighbour->folder = entry->type == ACCESS__TYPE__FOLDER;
    neighbour->label = neighbour->folder ? "" : survey_label(surveyor, entry->name, entry->real);
    ARENA_PUSH(surveyor->arena, survey->neighbours, survey->n_neighbours, neighbour);
    return neighbour;
}

FolderVisits survey_twins(Surveyor *surveyor)
{
    const Trace *trace = surveyor->record->trace;
    FolderVisits visits = {0};
    Table seen = {0};
    for (size_t i = 0; i < trace->n_accesses; i++) {
        const Access *access = trace->accesses[i];
        bool listed = access_listed(access);
        const char *path =
            listed || access_missed(access) ? layout_target(&surveyor->layout, access) : NULL;
        if (!path)
            continue;
        TwinEntry entry =
            listed ? (TwinEntry){ACCESS__TYPE__FOLDER, NULL, NULL} : survey_twin(surveyor, path);
        if (entry.type == ACCESS__TYPE__FILE && table_add(surveyor->arena, &seen, path))
            add_twin(surveyor, path, &entry);
        else if (entry.type == ACCESS__TYPE__FOLDER)
            ARENA_PUSH(surveyor->arena, visits.accesses, visits.count, i);
    }
    return visits;
}
