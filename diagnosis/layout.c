#include "diagnosis/layout.h"

#include <stdlib.h>

#include "base/path.h"
#include "base/string_list.h"
#include "bazel/names/exec_root.h"
#include "diagnosis/access.h"
#include "diagnosis/knowledge/names.h"
#include "proto/action.h"

bool path_is_of_system(const char *path)
{
    static const char *const system[] = {"/usr", "/lib",  "/lib32", "/lib64", "/libx32",
                                         "/bin", "/sbin", "/etc",   "/run"};
    static const char *const local[] = {"/usr/local", "/usr/src", "/usr/home"};
    return path_is_beneath_any(path, system, COUNT_OF(system)) &&
           !path_is_beneath_any(path, local, COUNT_OF(local));
}

static void add_root(Layout *layout, const char *path, Zone zone, const char *prefix)
{
    size_t length = strlen(path);
    if (length > 1) /* "/" would claim the whole host */
        ARENA_PUSH(layout->arena, layout->roots, layout->root_count,
                   (LayoutRoot){path, length, zone, prefix});
}

static void add_tree(Layout *layout)
{
    const Action *action = layout->record->action;
    const Survey *survey = layout->record->survey;
    Arena *arena = layout->arena;
    add_root(layout, action->exec_root, ZONE_TREE, "");
    add_root(layout, action->workspace, ZONE_TREE, "");
    if (*action->output_base)
        add_root(layout, path_join(arena, action->output_base, BAZEL_EXTERNAL), ZONE_TREE,
                 "external");
    for (size_t i = 0; survey && i < survey->n_repositories; i++)
        add_root(layout, survey->repositories[i]->root, ZONE_TREE,
                 exec_path_of_repository(arena, survey->repositories[i]->name));
}

static void note_planted(Layout *layout)
{
    const Trace *trace = layout->record->trace;
    for (size_t i = 0; trace && i < trace->n_accesses; i++) {
        const Access *access = trace->accesses[i];
        bool may_lead_out = access->operation == ACCESS__OPERATION__CREATE && !access->error &&
                            access->type != ACCESS__TYPE__FILE;
        const char *exec_path = may_lead_out ? layout_target(layout, access) : NULL;
        if (exec_path)
            table_add(layout->arena, &layout->planted, exec_path);
    }
}

Layout layout_of(Arena *arena, const Record *record)
{
    static const char *const kernel[] = {"/proc", "/sys", "/dev"};
    const Confinement *confinement = record->confinement;
    const Presentation *presentation = record->presentation;
    Layout layout = {.arena = arena, .record = record};
    if (presentation->method != PRESENTATION__METHOD__IN_PLACE)
        layout.forest =
            (LayoutRoot){presentation->exec_root, strlen(presentation->exec_root), ZONE_FOREST, ""};

    add_root(&layout, presentation->sandbox, ZONE_SCRATCH, NULL);
    add_tree(&layout);
    for (size_t i = 0; i < confinement->n_toolchain_roots; i++)
        add_root(&layout, confinement->toolchain_roots[i], ZONE_TOOLCHAIN, NULL);
    /* A service account's home may be /bin or /usr/sbin. */
    if (!path_is_of_system(record->home))
        add_root(&layout, record->home, ZONE_HOME, "");

    /* These come last, since any of the above may lie in /tmp or /dev/shm. */
    for (size_t i = 0; i < COUNT_OF(kernel); i++)
        add_root(&layout, kernel[i], ZONE_SCRATCH, NULL);
    for (size_t i = 0; i < confinement->n_tmpfs; i++)
        add_root(&layout, confinement->tmpfs[i], ZONE_SCRATCH, NULL);
    for (size_t i = 0; i < confinement->n_binds; i++) /* as Bazel makes its private /tmp */
        if (path_beneath(confinement->binds[i]->source, presentation->sandbox))
            add_root(&layout, confinement->binds[i]->target, ZONE_SCRATCH, NULL);
    if (confinement->private_tmp)
        add_root(&layout, "/tmp", ZONE_SCRATCH, NULL);
    note_planted(&layout);
    return layout;
}

static const char *beneath_root(const LayoutRoot *root, const char *path)
{
    if (root->length < 2 || !path[0] || path[1] != root->path[1] ||
        strncmp(path, root->path, root->length) != 0)
        return NULL;
    const char *rest = path + root->length;
    return *rest == '/' ? rest + 1 : *rest ? NULL : rest;
}

const char *layout_exec_path(const Layout *layout, const char *path)
{
    return beneath_root(&layout->forest, path);
}

const char *layout_target(const Layout *layout, const Access *access)
{
    const char *exec_path = layout_exec_path(layout, access_path(access));
    if (exec_path && strstr(exec_path - 1, "/..")) /* after a folder that is absent */
        return layout_exec_path(layout, path_normalize(layout->arena, access_path(access)));
    return exec_path;
}

Location layout_locate(const Layout *layout, const char *path)
{
    const char *name = layout_exec_path(layout, path);
    if (name)
        return (Location){ZONE_FOREST, name};

    /* A repository may lie in the workspace or hold it, so within a zone the deepest root wins. */
    const LayoutRoot *best = NULL;
    for (const LayoutRoot *root = layout->roots; root < layout->roots + layout->root_count;
         root++) {
        if (best && root->zone != best->zone)
            break;
        const char *rest = beneath_root(root, path);
        if (rest && (!best || root->length > best->length)) {
            best = root;
            name = rest;
        }
    }
    if (!best)
        return (Location){ZONE_HOST, path};
    return (Location){best->zone,
                      best->prefix ? path_join(layout->arena, best->prefix, name) : path};
}

const char *layout_display(const Layout *layout, const char *path)
{
    Location location = layout_locate(layout, path);
    if (*location.name != '/' && location.zone != ZONE_HOME)
        return *location.name ? location.name : ".";
    const char *home = layout->record->home;
    const char *rest = strlen(home) > 1 ? path_beneath(path, home) : NULL;
    return rest ? path_join(layout->arena, "~", rest) : path;
}

/* The index of the first input that does not come before `path`. */
static size_t lower_bound(Input *const *inputs, size_t count, const char *path)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (path_compare(inputs[middle]->path, path) < 0)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static const Input *find_input(Input *const *inputs, size_t count, const char *path)
{
    size_t i = lower_bound(inputs, count, path);
    return i < count && string_equal(inputs[i]->path, path) ? inputs[i] : NULL;
}

const Input *layout_input_over(const Layout *layout, const char *exec_path)
{
    const Action *action = layout->record->action;
    for (; *exec_path && *exec_path != '/'; exec_path = path_parent(layout->arena, exec_path)) {
        const Input *input = find_input(action->inputs, action->n_inputs, exec_path);
        if (input)
            return input;
    }
    return NULL;
}

static int compare_inputs(const void *a, const void *b)
{
    return path_compare((*(Input *const *)a)->path, (*(Input *const *)b)->path);
}

static Input **sorted_members(Layout *layout)
{
    const Presentation *presentation = layout->record->presentation;
    if (layout->members)
        return layout->members;
    layout->members = ARENA_ARRAY(layout->arena, Input *, presentation->n_members);
    bool sorted = true;
    for (size_t i = 0; i < presentation->n_members; i++) {
        layout->members[i] = presentation->members[i];
        sorted =
            sorted && (i == 0 || compare_inputs(&layout->members[i - 1], &layout->members[i]) < 0);
    }
    if (!sorted)
        qsort(layout->members, presentation->n_members, sizeof(Input *), compare_inputs);
    return layout->members;
}

const Input *layout_input(Layout *layout, const char *exec_path)
{
    const Input *input = layout_input_over(layout, exec_path);
    if (!input || string_equal(input->path, exec_path))
        return input;
    return find_input(sorted_members(layout), layout->record->presentation->n_members, exec_path);
}

Input *const *layout_inputs_beneath(Layout *layout, const char *folder, size_t *count)
{
    const Record *record = layout->record;
    bool in_directory = layout_input_over(layout, folder);
    Input *const *inputs = in_directory ? sorted_members(layout) : record->action->inputs;
    *count = in_directory ? record->presentation->n_members : record->action->n_inputs;
    if (!*folder || !*count)
        return inputs;
    /* Nothing sorts between a folder's last entry and its name with the smallest byte added. */
    size_t first = lower_bound(inputs, *count, arena_printf(layout->arena, "%s/", folder));
    *count = lower_bound(inputs, *count, arena_printf(layout->arena, "%s\x01", folder)) - first;
    return inputs + first;
}

const Input *layout_route(const Layout *layout, const Access *access)
{
    const char *exec_path = layout_exec_path(layout, access->requested);
    if (!exec_path || strstr(exec_path, "/..") ||
        table_find_upwards(&layout->planted, exec_path, strlen(exec_path)))
        return NULL;
    const Input *input = layout_input_over(layout, exec_path);
    return input && input_source(input) ? input : NULL;
}

bool layout_led_to_host(const Layout *layout, const Access *access)
{
    return *access->resolved && access_read(access) &&
           layout_locate(layout, access->requested).zone == ZONE_TREE &&
           !strstr(access->requested, "/..") &&
           layout_locate(layout, access->resolved).zone == ZONE_HOST;
}

bool layout_is_link(const Layout *layout, const Input *input)
{
    const Record *record = layout->record;
    const char *source = input_source(input);
    if (!source || input->directory || record->presentation->method == PRESENTATION__METHOD__COPY)
        return false;
    /* An adopted forest may hold real files, which are their own source. */
    return record->presentation->method != PRESENTATION__METHOD__ADOPTED ||
           !layout_exec_path(layout, path_join(layout->arena, record->action->exec_root, source));
}

bool layout_is_output(const Layout *layout, const char *exec_path)
{
    const Action *action = layout->record->action;
    for (size_t i = 0; i < action->n_outputs; i++)
        if (path_beneath(exec_path, action->outputs[i]->path))
            return true;
    return false;
}
