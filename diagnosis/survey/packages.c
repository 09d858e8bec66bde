/* Bazel's view of the tree: packages and external repositories. */
#include <fcntl.h>
#include <sys/stat.h>

#include "base/folder.h"
#include "base/path.h"
#include "diagnosis/survey/surveyor.h"
#include "proto/message.h"

static bool has_build_file(Arena *arena, const char *folder)
{
    static const char *const names[] = {"BUILD.bazel", "BUILD"};
    struct stat status;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (stat(path_join(arena, folder, names[i]), &status) == 0 && S_ISREG(status.st_mode))
            return true;
    return false;
}

static bool is_package(Surveyor *surveyor, const char *folder)
{
    bool added;
    TableEntry *entry = table_insert(surveyor->arena, &surveyor->packages, folder, &added);
    if (added)
        entry->number = has_build_file(surveyor->arena, folder);
    return entry->number;
}

const char *survey_label(Surveyor *surveyor, const char *name, const char *real)
{
    Arena *arena = surveyor->arena;
    if (!*name || name_within_configuration(name))
        return "";
    const char *repository = "", *external = string_after(name, "external/");
    if (external) {
        size_t length = strcspn(external, "/");
        if (!external[length])
            return "";
        /* Only a canonical name has these characters. */
        bool canonical = strcspn(external, "~+") < length;
        repository = arena_printf(arena, "@%s%.*s", canonical ? "@" : "", (int)length, external);
        name = external + length + 1;
    }
    for (const char *package = name; *package;) {
        package = path_parent(arena, package);
        real = path_parent(arena, real);
        if (is_package(surveyor, real))
            return arena_printf(arena, "%s//%s:%s", repository, package,
                                path_beneath(name, package) ?: name);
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
    const char *external = path_join(arena, action->exec_root, "external");
    const char *fetched = path_join(arena, action->output_base, "external");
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
