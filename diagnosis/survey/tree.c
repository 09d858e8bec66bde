/* The parts of the tree that lie elsewhere: repositories, and folders that its links lead to. */
#include <fcntl.h>
#include <limits.h>

#include "base/folder.h"
#include "diagnosis/survey/surveyor.h"

typedef struct {
    Surveyor *surveyor;
    Arena *arena;
    const Action *action;
    RealPaths paths;
    Table holders; /* the paths in question, and every folder above them */
    Table names;   /* from each name in the tree that has been resolved to its real path */
    Table parents; /* the names of folders that have a link out of the tree in them */
} TreeSurvey;

Repository *survey_new_root(Arena *arena, const char *name, const char *root)
{
    Repository *repository = message_new(arena, &repository__descriptor);
    repository->name = name;
    repository->root = root;
    return repository;
}

static void add_repositories(TreeSurvey *tree)
{
    Arena *arena = tree->arena;
    const char *external = path_join(arena, tree->action->exec_root, BAZEL_EXTERNAL);
    const char *fetched = path_join(arena, tree->action->output_base, BAZEL_EXTERNAL);
    FOR_EACH (const char *name, folder_names(arena, AT_FDCWD, external)) {
        const char *root = real_path(&tree->paths, "/", path_join(arena, external, name));
        if (!string_equal(root, path_join(arena, fetched, name)) &&
            table_find(&tree->holders, root))
            SURVEY_ADD(tree->surveyor, repositories, survey_new_root(arena, name, root));
    }
}

static bool is_outside(const TreeSurvey *tree, const char *real)
{
    Zone zone = layout_zone(&tree->surveyor->layout, real);
    return (zone == ZONE_HOME || zone == ZONE_HOST) && !path_is_of_system(real);
}

/* Resolves a name of the tree, and notes each folder on the way from which a link leads out. */
static const char *follow_name(TreeSurvey *tree, const char *name)
{
    Arena *arena = tree->arena;
    const char *real = *name ? table_get(&tree->names, name) : tree->action->exec_root;
    if (real)
        return real;
    const char *parent = path_parent(arena, name);
    const char *folder = follow_name(tree, parent);
    real = real_path(&tree->paths, folder, path_name(name));
    if (!string_equal(real, path_join(arena, folder, path_name(name))) && is_outside(tree, real))
        table_add(arena, &tree->parents, parent);
    table_put(arena, &tree->names, name, real);
    return real;
}

static void follow_spelling(TreeSurvey *tree, const char *name)
{
    if (name && *name != '/' && strlen(name) < PATH_MAX && !path_goes_up(name))
        follow_name(tree, name);
}

/* Links are sought at the tree's top, and along the way to each input and each used path. */
static void find_parents(TreeSurvey *tree)
{
    const Layout *layout = &tree->surveyor->layout;
    table_add(tree->arena, &tree->parents, "");
    FOR_EACH_OF (const Input *input, tree->action, inputs)
        follow_spelling(tree, layout_source_name(layout, input));
    FOR_EACH_OF (const Access *access, tree->surveyor->record->trace, accesses)
        if (layout_passed_link(layout, access))
            follow_spelling(tree, layout_locate(layout, access->requested).name);
}

/* A link to the home folder, or to a folder above the workspace, does not make all that sources. */
static bool is_too_wide(const TreeSurvey *tree, const char *root)
{
    return path_beneath(tree->surveyor->record->home, root) ||
           path_beneath(tree->action->workspace, root) ||
           path_beneath(tree->action->exec_root, root);
}

static void add_linked_folders(TreeSurvey *tree, const char *parent)
{
    Arena *arena = tree->arena;
    const char *folder = follow_name(tree, parent);
    FOR_EACH (const char *name, folder_names(arena, AT_FDCWD, folder)) {
        const char *root = real_path(&tree->paths, folder, name);
        bool link = !string_equal(root, path_join(arena, folder, name));
        if (link && table_find(&tree->holders, root) && is_outside(tree, root) &&
            !is_too_wide(tree, root))
            SURVEY_ADD(tree->surveyor, linked_folders,
                       survey_new_root(arena, path_join(arena, parent, name), root));
    }
}

void survey_widen_tree(Surveyor *surveyor, Strings paths)
{
    Arena *arena = surveyor->arena;
    TreeSurvey tree = {surveyor, arena, surveyor->record->action, .paths.arena = arena};
    SCOPED_ARENA Arena scratch = arena_like(arena);
    FOR_EACH (const char *path, paths)
        paths_add_upwards(&scratch, &tree.holders, path);
    add_repositories(&tree);
    surveyor->layout = layout_of(arena, surveyor->record);

    bool outside = false;
    FOR_EACH (const char *path, paths)
        outside = outside || is_outside(&tree, path);
    if (!outside)
        return;
    find_parents(&tree);
    FOR_EACH_ENTRY (entry, &tree.parents)
        add_linked_folders(&tree, entry->key);
    surveyor->layout = layout_of(arena, surveyor->record);
}
