/* Bazel's view of the tree: packages and external repositories. */
#include <fcntl.h>

#include "base/folder.h"
#include "base/path.h"
#include "bazel/client/workspace.h"
#include "bazel/names/exec_root.h"
#include "bazel/names/label.h"
#include "diagnosis/survey/surveyor.h"
#include "proto/codec/message.h"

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

static bool holds_touched(const Survey *survey, const char *root)
{
    for (size_t i = 0; i < survey->n_touched; i++) {
        const Touched *touched = survey->touched[i];
        if (path_beneath(touched->path, root) || path_beneath(touched->file, root))
            return true;
    }
    return false;
}

void survey_repositories(Surveyor *surveyor)
{
    Arena *arena = surveyor->arena;
    const Action *action = surveyor->record->action;
    Survey *survey = surveyor->survey;
    const char *external = path_join(arena, action->exec_root, BAZEL_EXTERNAL);
    const char *fetched = path_join(arena, action->output_base, BAZEL_EXTERNAL);
    Strings names;
    Error absent; /* most workspaces have no such folder */
    if (folder_list(arena, AT_FDCWD, external, &names, &absent) < 0)
        return;
    for (size_t i = 0; i < names.count; i++) {
        const char *root = path_resolve(arena, path_join(arena, external, names.items[i]));
        if (string_equal(root, path_join(arena, fetched, names.items[i])) ||
            !holds_touched(survey, root))
            continue;
        Repository *repository = message_new(arena, &repository__descriptor);
        repository->name = names.items[i];
        repository->root = root;
        ARENA_PUSH(arena, survey->repositories, survey->n_repositories, repository);
    }
    surveyor->layout = layout_of(arena, surveyor->record);
}
