/* The survey of a command that a repository rule or a module extension ran. */
#include <fcntl.h>
#include <sys/stat.h>

#include "base/folder.h"
#include "base/walk.h"
#include "diagnosis/survey/surveyor.h"

/* The repositories that are links to a folder elsewhere, as a local_repository is. */
static void add_linked_repositories(Arena *arena, Record *record)
{
    Survey *survey = record->survey;
    const char *external = path_join(arena, record->action->output_base, BAZEL_EXTERNAL);
    FOR_EACH (const char *name, folder_names(arena, AT_FDCWD, external)) {
        const char *link = path_join(arena, external, name);
        const char *root = path_resolve(arena, link);
        if (!string_equal(root, link) && !string_equal(root, record->action->workspace) &&
            !path_is_of_system(root))
            FIELD_ADD(arena, survey, repositories, survey_new_root(arena, name, root));
    }
}

static void add_touched(Surveyor *surveyor, const char *path)
{
    Arena *arena = surveyor->arena;
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return;
    const char *source = path_of_python_source(arena, path);
    const char *file = source && access(source, F_OK) == 0 ? path_resolve(arena, source) : path;
    Location location = layout_locate(&surveyor->layout, file);
    if (location.zone == ZONE_TREE)
        survey_add_touched(surveyor, path, file, (Strings){0})->label =
            survey_label(surveyor, location.name, file);
}

/* Bazel follows the links in a watched tree, and so watches whatever they lead to as well. */
static void watch_link_targets(Arena *arena, Fetch *fetch)
{
    Table targets = {0};
    FOR_EACH_OF (const char *tree, fetch, watched_trees) {
        SCOPED_ARENA Arena scratch = arena_like(arena);
        FOR_EACH (const char *link, walk_find(&scratch, tree, DT_LNK)) {
            const char *target = path_resolve(arena, path_join(&scratch, tree, link));
            if (!path_beneath(target, tree) && table_add(arena, &targets, target))
                FIELD_ADD(arena, fetch, watched_trees, target);
        }
    }
}

void survey_fetch(Arena *arena, Record *record)
{
    record->survey = message_new(arena, &survey__descriptor);
    add_linked_repositories(arena, record);
    Surveyor surveyor = surveyor_of(arena, arena, record, &(SurveyOptions){0});
    Table seen = {0};
    FOR_EACH_OF (const Access *access, record->trace, accesses) {
        const char *path = access_path(access);
        if (access_read(access) && layout_zone(&surveyor.layout, path) == ZONE_TREE &&
            table_add(arena, &seen, path))
            add_touched(&surveyor, path);
    }
    if (record->survey->n_touched)
        watch_link_targets(arena, record->action->fetch);
}
