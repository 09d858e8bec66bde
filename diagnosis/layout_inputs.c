/* The half of layout.h that says which input or output stands at a path. */
#include <limits.h>

#include "base/path.h"
#include "diagnosis/knowledge/names.h"
#include "diagnosis/layout.h"
#include "proto/action.h"

/* The length of the deepest folder that holds both paths. */
static size_t common_folder(const char *a, const char *b)
{
    size_t length = 0;
    for (size_t i = 0; a[i] && a[i] == b[i]; i++)
        length = a[i] == '/' ? i : length;
    return length;
}

/*
 * In the inputs' order, a folder input comes before all that lies in it. If the input just before
 * the path does not hold it, only one at or above their common folder can.
 */
const Input *layout_input_over(const Layout *layout, const char *exec_path)
{
    Input *const *inputs = layout->record->action->inputs;
    size_t count = layout->record->action->n_inputs;
    char folder[PATH_MAX];
    while (*exec_path && *exec_path != '/') {
        size_t next = inputs_lower_bound(inputs, count, exec_path);
        if (next < count && string_equal(inputs[next]->path, exec_path))
            return inputs[next];
        if (next == 0)
            return NULL;
        if (path_beneath(exec_path, inputs[next - 1]->path))
            return inputs[next - 1];
        size_t length = common_folder(exec_path, inputs[next - 1]->path);
        if (length >= sizeof(folder))
            return NULL;
        memmove(folder, exec_path, length);
        folder[length] = '\0';
        exec_path = folder;
        count = next;
    }
    return NULL;
}

static int compare_inputs(const void *a, const void *b)
{
    return path_compare((*(Input *const *)a)->path, (*(Input *const *)b)->path);
}

static SortedInputs sorted_members(const Layout *layout)
{
    const Presentation *presentation = layout->record->presentation;
    SortedInputs *members = layout->members;
    bool sorted = true;
    for (size_t i = members->count; i < presentation->n_members; i++) {
        LIST_ADD(layout->arena, members, presentation->members[i]);
        sorted &= i == 0 || compare_inputs(&members->items[i - 1], &members->items[i]) < 0;
    }
    if (!sorted)
        LIST_SORT(*members, compare_inputs);
    return *members;
}

const Input *layout_input(const Layout *layout, const char *exec_path)
{
    const Input *input = layout_input_over(layout, exec_path);
    if (!input || string_equal(input->path, exec_path))
        return input;
    SortedInputs members = sorted_members(layout);
    size_t i = inputs_lower_bound(members.items, members.count, exec_path);
    return i < members.count && string_equal(members.items[i]->path, exec_path) ? members.items[i]
                                                                                : NULL;
}

Input *const *layout_inputs_beneath(const Layout *layout, const char *folder, size_t *count)
{
    const Action *action = layout->record->action;
    SortedInputs all = {action->inputs, action->n_inputs};
    if (layout_input_over(layout, folder))
        all = sorted_members(layout);
    *count = all.count;
    if (!*folder || !all.count)
        return all.items;
    /* In path_compare's order "/" is the smallest byte, so "FOLDER\\x01" follows all of FOLDER. */
    const char *start = arena_printf(layout->arena, "%s/", folder);
    const char *end = arena_printf(layout->arena, "%s\x01", folder);
    size_t first = inputs_lower_bound(all.items, all.count, start);
    *count = inputs_lower_bound(all.items, all.count, end) - first;
    return all.items + first;
}

const Input *layout_entrance(const Layout *layout, const Access *access)
{
    const char *exec_path = layout_exec_path(layout, access->requested);
    if (!exec_path || path_goes_up(exec_path) ||
        table_find_upwards(&layout->planted, exec_path, strlen(exec_path)))
        return NULL;
    const Input *input = layout_input_over(layout, exec_path);
    return input && input_source(input) ? input : NULL;
}

const char *layout_source_name(const Layout *layout, const Input *input)
{
    const char *source = input_source(input);
    return source && *source == '/' ? layout_locate(layout, source).name : source;
}

const Input *layout_route(const Layout *layout, const Access *access)
{
    const Input *input = layout_entrance(layout, access);
    if (!input || !*access->resolved)
        return input;
    const char *member = path_beneath(layout_exec_path(layout, access->requested), input->path);
    if (!member || !*member)
        return input;
    Location end = layout_locate(layout, access->resolved);
    bool stayed =
        end.zone == ZONE_FOREST || path_beneath(end.name, layout_source_name(layout, input));
    return stayed ? input : NULL;
}

bool layout_is_link(const Layout *layout, const Input *input)
{
    const char *source = input_source(input);
    if (!source || input->directory || !layout->traits->links)
        return false;
    /* A forest that somebody else made may hold real files, which are their own source. */
    const char *exec_root = layout->record->action->exec_root;
    return layout->traits->staged ||
           !layout_exec_path(layout, path_join(layout->arena, exec_root, source));
}

bool layout_is_output(const Layout *layout, const char *exec_path)
{
    return table_find_upwards(&layout->outputs, exec_path, strlen(exec_path));
}

bool layout_is_declared_link(const Layout *layout, const char *exec_path)
{
    const Output *output = table_get(&layout->outputs, exec_path);
    return output && output->symlink;
}
