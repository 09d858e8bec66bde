/* The half of layout.h that says which input or output stands at a path. */
#include <limits.h>
#include <stdlib.h>

#include "base/path.h"
#include "diagnosis/knowledge/names.h"
#include "diagnosis/layout.h"
#include "proto/action.h"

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
        size_t next = lower_bound(inputs, count, exec_path);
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

static Input *const *sorted_members(const Layout *layout)
{
    const Presentation *presentation = layout->record->presentation;
    SortedMembers *members = layout->members;
    if (members->count == presentation->n_members)
        return members->items;
    members->items = ARENA_ARRAY(layout->arena, Input *, presentation->n_members);
    bool sorted = true;
    for (size_t i = 0; i < presentation->n_members; i++) {
        members->items[members->count++] = presentation->members[i];
        sorted =
            sorted && (i == 0 || compare_inputs(&members->items[i - 1], &members->items[i]) < 0);
    }
    if (!sorted)
        qsort(members->items, members->count, sizeof(Input *), compare_inputs);
    return members->items;
}

const Input *layout_input(const Layout *layout, const char *exec_path)
{
    const Input *input = layout_input_over(layout, exec_path);
    if (!input || string_equal(input->path, exec_path))
        return input;
    return find_input(sorted_members(layout), layout->record->presentation->n_members, exec_path);
}

Input *const *layout_inputs_beneath(const Layout *layout, const char *folder, size_t *count)
{
    const Record *record = layout->record;
    bool in_directory = layout_input_over(layout, folder);
    Input *const *inputs = in_directory ? sorted_members(layout) : record->action->inputs;
    *count = in_directory ? record->presentation->n_members : record->action->n_inputs;
    if (!*folder || !*count)
        return inputs;
    /* In path_compare's order "/" is the smallest byte, so "FOLDER\\x01" follows all of FOLDER. */
    size_t first = lower_bound(inputs, *count, arena_printf(layout->arena, "%s/", folder));
    *count = lower_bound(inputs, *count, arena_printf(layout->arena, "%s\x01", folder)) - first;
    return inputs + first;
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
