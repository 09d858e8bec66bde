#include "diagnosis/layout.h"

#include "diagnosis/access.h"
#include "diagnosis/knowledge/names.h"

bool path_is_of_system(const char *path)
{
    static const char *const system[] = {"/usr", "/lib",  "/lib32", "/lib64", "/libx32",
                                         "/bin", "/sbin", "/etc",   "/run"};
    return path_is_beneath_any(path, STRINGS_IN(system)) &&
           !path_is_beneath_any(path, STRINGS("/usr/local", "/usr/src", "/usr/home"));
}

static const Zone zone_of_kind[] = {
    [ROOT_SCRATCH] = ZONE_SCRATCH,    [ROOT_TREE] = ZONE_TREE, [ROOT_TOOLCHAIN] = ZONE_TOOLCHAIN,
    [ROOT_LINKED_FOLDER] = ZONE_TREE, [ROOT_HOME] = ZONE_HOME,
};

static void add_root(Layout *layout, const char *path, RootKind kind, const char *prefix)
{
    size_t length = strlen(path);
    if (length > 1) /* "/" would claim the whole host */
        LIST_ADD(layout->arena, &layout->roots, (LayoutRoot){path, length, kind, prefix});
}

static void add_tree(Layout *layout)
{
    const Action *action = layout->record->action;
    const Survey *survey = layout->record->survey;
    Arena *arena = layout->arena;
    add_root(layout, action->exec_root, ROOT_TREE, "");
    add_root(layout, action->workspace, ROOT_TREE, "");
    if (*action->output_base)
        add_root(layout, path_join(arena, action->output_base, BAZEL_EXTERNAL), ROOT_TREE,
                 BAZEL_EXTERNAL);
    if (!survey)
        return;
    FOR_EACH_OF (const Repository *each, survey, repositories)
        add_root(layout, each->root, ROOT_TREE, exec_path_of_repository(arena, each->name));
    FOR_EACH_OF (const Repository *each, survey, linked_folders)
        add_root(layout, each->root, ROOT_LINKED_FOLDER, each->name);
}

/* Bazel empties these folders for each test. Without a sandbox they lie in the tree. */
static void add_test_folders(Layout *layout)
{
    const char *exec_root = layout->record->presentation->exec_root;
    FOR_EACH (const char *variable, STRINGS("TEST_TMPDIR", "TEST_UNDECLARED_OUTPUTS_DIR",
                                            "TEST_UNDECLARED_OUTPUTS_ANNOTATIONS_DIR")) {
        const char *folder = action_getenv(layout->record->action, variable);
        if (folder && *folder)
            add_root(layout, path_join(layout->arena, exec_root, folder), ROOT_SCRATCH, NULL);
    }
}

static void add_mounts(Layout *layout)
{
    layout->mounts = mount_table_of(layout->arena, layout->record);
    FOR_EACH_ENTRY (entry, &layout->mounts.mounts) {
        const SandboxMount *mount = entry->value;
        if (mount->made_empty)
            strings_add(layout->arena, &layout->emptied, mount->target);
        if (mount->made_empty || mount->kind == SANDBOX_MOUNT__KIND__FOREST)
            continue;
        if (*mount->source && !string_equal(mount->source, mount->target))
            strings_add(layout->arena, &layout->moved, mount->target);
        if (mount->kind == SANDBOX_MOUNT__KIND__WRITABLE)
            strings_add(layout->arena, &layout->shared, mount->target);
    }
}

static void note_new_names(Layout *layout)
{
    FOR_EACH_OF (const Access *access, layout->record->trace, accesses) {
        if (!access_made_name(access))
            continue;
        table_add(layout->arena, &layout->made, access_path(access));
        bool may_lead_out =
            access->operation == ACCESS__OPERATION__CREATE && access->type != ACCESS__TYPE__FILE;
        const char *exec_path = may_lead_out ? layout_target(layout, access) : NULL;
        if (exec_path)
            table_add(layout->arena, &layout->planted, exec_path);
    }
}

Layout layout_of(Arena *arena, const Record *record)
{
    const Presentation *presentation = record->presentation;
    Layout layout = {
        .arena = arena,
        .record = record,
        .traits = presentation_traits(presentation),
        .members = ARENA_NEW(arena, SortedInputs),
    };
    if (layout.traits->declares_inputs)
        layout.forest =
            (LayoutRoot){presentation->exec_root, .length = strlen(presentation->exec_root)};
    add_root(&layout, presentation->sandbox, ROOT_SCRATCH, NULL);
    if (record_is_test(record))
        add_test_folders(&layout);
    add_tree(&layout);
    FOR_EACH_OF (const char *root, record->confinement, toolchain_roots)
        add_root(&layout, root, ROOT_TOOLCHAIN, NULL);
    /* A service account's home may be /bin or /usr/sbin. */
    if (!path_is_of_system(record->home))
        add_root(&layout, record->home, ROOT_HOME, "");
    add_mounts(&layout);
    FOR_EACH_OF (const Output *output, record->action, outputs)
        table_put(arena, &layout.outputs, output->path, output);
    if (record->trace)
        note_new_names(&layout);
    return layout;
}

void layout_add_toolchain_roots(Layout *layout, const Rules *rules)
{
    for (size_t i = 0; rules && i < rules->n_toolchain_roots; i++) {
        const ProfileRoots *roots = rules->toolchain_roots[i];
        if (*roots->profile && !string_equal(roots->profile, layout->record->confinement->profile))
            continue;
        FOR_EACH_OF (const char *root, roots, roots)
            add_root(layout, root, ROOT_TOOLCHAIN, NULL);
    }
}

static const char *beneath_root(const LayoutRoot *root, const char *path)
{
    if (root->length < 2 || !path[0] || path[1] != root->path[1] ||
        strncmp(path, root->path, root->length) != 0)
        return NULL;
    const char *rest = path + root->length;
    if (*rest == '/')
        return rest + 1;
    return *rest ? NULL : rest;
}

const char *layout_exec_path(const Layout *layout, const char *path)
{
    return beneath_root(&layout->forest, path);
}

const char *layout_target(const Layout *layout, const Access *access)
{
    const char *exec_path = layout_exec_path(layout, access_path(access));
    if (exec_path && path_goes_up(exec_path)) /* after a folder that is absent */
        return layout_exec_path(layout, path_normalize(layout->arena, access_path(access)));
    return exec_path;
}

static bool is_on_empty_mount(const Layout *layout, const char *path)
{
    return path_is_beneath_any(path, layout->emptied) &&
           mount_table_is_scratch(&layout->mounts, path);
}

const char *layout_host_path(const Layout *layout, const char *path)
{
    if (!path_is_beneath_any(path, layout->moved) || is_on_empty_mount(layout, path))
        return path;
    return mount_table_host_path(&layout->mounts, path) ?: path;
}

/* The kernel makes up what is read at these paths, and keeps nothing that is written. */
static bool is_of_kernel(const char *path)
{
    static const char *const places[] = {
        "/proc",       "/sys",         "/dev/null",   "/dev/zero",   "/dev/full",
        "/dev/random", "/dev/urandom", "/dev/tty",    "/dev/ptmx",   "/dev/pts",
        "/dev/fd",     "/dev/stdin",   "/dev/stdout", "/dev/stderr",
    };
    bool may_be = *path && path[1] && strchr("psd", path[1]);
    return may_be && (string_equal(path, "/dev") || path_is_beneath_any(path, STRINGS_IN(places)));
}

/* A repository may lie in the workspace or hold it, so among roots of a kind the deepest wins. */
static bool wins_over(const LayoutRoot *root, const LayoutRoot *other)
{
    return root->kind == other->kind ? root->length > other->length : root->kind < other->kind;
}

/* The name lacks its root's prefix, which is left in `*prefix`. */
static Location locate(const Layout *layout, const char *path, const char **prefix)
{
    const char *name = layout_exec_path(layout, path);
    *prefix = "";
    if (name && !layout->traits->shares_exec_root)
        return (Location){ZONE_FOREST, name};

    const char *on_host = layout_host_path(layout, path);
    const LayoutRoot *best = NULL;
    FOR_EACH (const LayoutRoot *root, layout->roots) {
        const char *rest = beneath_root(root, on_host);
        if (rest && (!best || wins_over(root, best))) {
            best = root;
            name = rest;
        }
    }
    if (best) {
        *prefix = best->prefix ?: "";
        return (Location){zone_of_kind[best->kind], best->prefix ? name : path};
    }
    bool scratch = is_of_kernel(path) || is_on_empty_mount(layout, path);
    return (Location){scratch ? ZONE_SCRATCH : ZONE_HOST, path};
}

Location layout_locate(const Layout *layout, const char *path)
{
    const char *prefix;
    Location location = locate(layout, path, &prefix);
    location.name = path_join(layout->arena, prefix, location.name);
    return location;
}

Zone layout_zone(const Layout *layout, const char *path)
{
    const char *prefix;
    return locate(layout, path, &prefix).zone;
}

const char *layout_display(const Layout *layout, const char *path)
{
    Location location = layout_locate(layout, path);
    if (location.zone == ZONE_HOME)
        return path_join(layout->arena, "~", location.name);
    if (*location.name != '/')
        return *location.name ? location.name : ".";
    const char *home = layout->record->home;
    const char *rest = strlen(home) > 1 ? path_beneath(path, home) : NULL;
    return rest ? path_join(layout->arena, "~", rest) : path;
}

bool layout_is_shared(const Layout *layout, const char *path)
{
    return path_is_beneath_any(path, layout->shared) &&
           mount_table_may_write(&layout->mounts, path) && !is_on_empty_mount(layout, path) &&
           layout_zone(layout, path) > ZONE_SCRATCH;
}

bool layout_is_new(const Layout *layout, const char *path)
{
    return table_find_upwards(&layout->made, path, strlen(path));
}

bool layout_passed_link(const Layout *layout, const Access *access)
{
    return *access->resolved && access_found(access) &&
           layout_zone(layout, access->requested) == ZONE_TREE;
}

bool layout_tested_mode(const Layout *layout, const Access *access)
{
    return access->error == EACCES && access->operation == ACCESS__OPERATION__STAT &&
           access->type == ACCESS__TYPE__FILE &&
           mount_table_find(&layout->mounts, access_path(access))->kind !=
               SANDBOX_MOUNT__KIND__HIDDEN;
}

bool layout_was_opened_up(const Layout *layout, const char *path)
{
    return layout_is_shared(layout, path) &&
           !string_equal(mount_table_find(&layout->mounts, path)->target, "/");
}
