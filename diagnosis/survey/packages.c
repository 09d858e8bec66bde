/* Bazel's packages, and so the labels of source files. */
#include "base/path.h"
#include "bazel/client/workspace.h"
#include "bazel/names/exec_root.h"
#include "bazel/names/label.h"
#include "diagnosis/survey/surveyor.h"

static bool is_package(Surveyor *surveyor, const char *folder)
{
    bool added;
    TableEntry *entry = table_insert(surveyor->arena, &surveyor->packages, folder, &added);
    if (added)
        entry->number = workspace_build_file(surveyor->arena, folder) != NULL;
    return entry->number;
}

const char *survey_label(Surveyor *surveyor, const char *name, const char *real)
{
    Arena *arena = surveyor->arena;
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
    for (const char *package = name; *package;) {
        package = path_parent(arena, package);
        real = path_parent(arena, real);
        if (is_package(surveyor, real))
            return label_format(arena,
                                &(Label){repository, package, path_beneath(name, package) ?: name});
    }
    return "";
}
