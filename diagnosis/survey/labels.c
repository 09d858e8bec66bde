/* Bazel's packages, and so the labels of source files. */
#include "bazel/client/workspace.h"
#include "bazel/names/label.h"
#include "diagnosis/survey/surveyor.h"

static bool is_package(Surveyor *surveyor, const char *folder, size_t length)
{
    bool added;
    TableEntry *entry =
        table_insert_bytes(surveyor->scratch, &surveyor->packages, folder, length, &added);
    if (added)
        entry->number = workspace_build_file(surveyor->scratch, entry->key) != NULL;
    return entry->number;
}

static size_t parent_length(const char *path, size_t length)
{
    const char *slash = memrchr(path, '/', length);
    return slash ? slash - path : 0;
}

const char *survey_label(Surveyor *surveyor, const char *name, const char *real)
{
    Arena *arena = surveyor->scratch;
    if (!*name || exec_path_within_configuration(name))
        return "";
    /* BUILD files are found from a link's place in the tree, and not from where it leads. */
    if (surveyor->survey->n_linked_folders)
        real = path_join(arena, surveyor->record->action->exec_root, name);
    const char *repository = "", *external = exec_path_within_external(name);
    if (external) {
        size_t length = strcspn(external, "/");
        if (!external[length])
            return "";
        repository = arena_bytes(arena, external, length);
        name = external + length + 1;
    }
    for (size_t length = strlen(name), real_length = strlen(real); length;) {
        length = parent_length(name, length);
        real_length = parent_length(real, real_length);
        if (is_package(surveyor, real, real_length ?: 1))
            return label_format(surveyor->arena,
                                &(Label){repository, arena_bytes(arena, name, length),
                                         name + length + (length > 0)});
    }
    return "";
}
