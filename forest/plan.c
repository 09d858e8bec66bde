#include "forest/plan.h"

#include <limits.h>

#include "base/path.h"
#include "base/table.h"

/* Refuses a path that is empty, absolute, too long or has "..". Folds "." and extra slashes. */
static int exec_path_settle(Arena *arena, const char **path, Error *error)
{
    const char *given = *path;
    if (strlen(given) >= PATH_MAX)
        return error_set(error, ENAMETOOLONG, "is longer than %d bytes", PATH_MAX - 1);
    if (*given == '/')
        return error_set(error, EINVAL, "\"%s\" is absolute, not relative to the execroot", given);

    bool normal = true;
    for (const char *name = given, *end;; name = end + 1) {
        end = strchrnul(name, '/');
        if (end - name == 2 && name[0] == '.' && name[1] == '.')
            return error_set(error, EINVAL, "\"%s\" has \"..\" in it%s", given,
                             name == given ? " (Bazel's sibling repository layout is not supported)"
                                           : "");
        if (end - name > NAME_MAX)
            return error_set(error, ENAMETOOLONG, "has a name of over %d bytes in it", NAME_MAX);
        normal &= end > name && !(end - name == 1 && *name == '.');
        if (!*end)
            break;
    }
    const char *settled = normal ? given : path_normalize(arena, given);
    if (!*settled)
        return error_set(error, EINVAL, *given ? "names the execroot itself" : "is empty");
    *path = settled;
    return 0;
}

/* Where the spec has it, for messages. */
static size_t index_of(const Action *action, const Input *input)
{
    size_t i = 0;
    while (i < action->n_inputs && action->inputs[i] != input)
        i++;
    return i;
}

static int check_input(Arena *arena, Input *input, size_t index, Error *error)
{
    if (exec_path_settle(arena, &input->path, error) < 0)
        return error_wrap(error, "inputs[%zu].path", index);
    if (input->directory && !input_source(input))
        return error_set(error, EINVAL,
                         "inputs[%zu].directory: cannot go with content or symlinkTarget", index);
    if (input->origin_case == INPUT__ORIGIN_SYMLINK_TARGET &&
        (!*input->symlink_target || strlen(input->symlink_target) >= PATH_MAX))
        return error_set(error, EINVAL, "inputs[%zu].symlinkTarget: is %s", index,
                         *input->symlink_target ? "too long" : "empty");
    if (input->origin_case == INPUT__ORIGIN_SOURCE && strlen(input->source) >= PATH_MAX)
        return error_set(error, ENAMETOOLONG, "inputs[%zu].source: is too long", index);
    return 0;
}

static bool same_origin(Arena *arena, const Action *action, const Input *a, const Input *b)
{
    const char *a_source = input_source(a), *b_source = input_source(b);
    if (a_source && b_source)
        return a->directory == b->directory &&
               (string_equal(a_source, b_source) ||
                string_equal(path_normalize(arena, path_join(arena, action->exec_root, a_source)),
                             path_normalize(arena, path_join(arena, action->exec_root, b_source))));
    if (a->origin_case != b->origin_case)
        return false;
    if (a->origin_case == INPUT__ORIGIN_SYMLINK_TARGET)
        return string_equal(a->symlink_target, b->symlink_target);
    return a->content.len == b->content.len &&
           (!a->content.len || !memcmp(a->content.data, b->content.data, a->content.len));
}

/* In sorted inputs, whatever clashes with one comes directly after it. */
static int drop_repeats(Arena *arena, const Action *action, Inputs *inputs, Error *error)
{
    size_t kept = 0;
    FOR_EACH (Input *input, *inputs) {
        Input *before = kept ? inputs->items[kept - 1] : NULL;
        const char *rest = before ? path_beneath(input->path, before->path) : NULL;
        if (!rest || (*rest && before->directory))
            inputs->items[kept++] = input;
        else if (*rest)
            return error_set(error, ENOTDIR,
                             "inputs[%zu].path: \"%s\" lies beneath the input \"%s\", which is not "
                             "a directory",
                             index_of(action, input), input->path, before->path);
        else if (same_origin(arena, action, before, input))
            before->tool |= input->tool;
        else
            return error_set(error, EEXIST,
                             "inputs[%zu].path: \"%s\" conflicts with inputs[%zu], a duplicate "
                             "with another origin",
                             index_of(action, input), input->path, index_of(action, before));
    }
    inputs->count = kept;
    return 0;
}

/* An input that the spec lists by itself takes the place of a member at or above its path. */
static int find_members(Arena *arena, const Inputs *declared, Plan *plan, Error *error)
{
    FOR_EACH (const Input *input, *declared) {
        Inputs found = {0};
        if (input->directory &&
            scan_directory_input(arena, plan->action->exec_root, input, &found, error) < 0)
            return error_wrap(error, "inputs[%zu].directory", index_of(plan->action, input));
        FOR_EACH (Input *member, found)
            if (!inputs_at_or_beneath(declared, member->path))
                LIST_ADD(arena, &plan->members, member);
    }
    return 0;
}

/* Directory inputs may overlap. Of two members that clash, the first stays. */
static void add_members(Arena *arena, const Inputs *declared, Plan *plan)
{
    plan->entries = *declared;
    if (!plan->members.count)
        return;
    Inputs all = plan->members;
    FOR_EACH (Input *input, *declared)
        LIST_ADD(arena, &all, input);
    inputs_sort(arena, &all);

    plan->entries = (Inputs){all.items, 0};
    plan->members = (Inputs){0};
    const Input *before = NULL;
    for (size_t i = 0, next_declared = 0; i < all.count; i++) {
        Input *entry = all.items[i];
        const char *rest = before ? path_beneath(entry->path, before->path) : NULL;
        if (next_declared < declared->count && entry == declared->items[next_declared])
            next_declared++;
        else if (rest && (!*rest || !before->directory))
            continue;
        else
            LIST_ADD(arena, &plan->members, entry);
        before = plan->entries.items[plan->entries.count++] = entry;
    }
}

static int check_against_inputs(Arena *arena, const Plan *plan, const char *path, Error *error)
{
    const Input *input = inputs_at_or_beneath(&plan->entries, path);
    if (input && string_equal(input->path, path))
        return error_set(error, EEXIST, "\"%s\" is also an input", path);
    if (input)
        return error_set(error, EEXIST, "\"%s\" holds the input \"%s\"", path, input->path);
    char *above = arena_string(arena, path);
    for (char *slash; !input && (slash = strrchr(above, '/'));) {
        *slash = '\0';
        input = inputs_at_or_beneath(&plan->entries, above);
    }
    if (input && !input->directory && string_equal(input->path, above))
        return error_set(error, ENOTDIR,
                         "\"%s\" lies beneath the input \"%s\", which is not a directory", path,
                         above);
    return 0;
}

/* Bazel's tests have optional outputs within one another, none of them marked as a folder. */
static int check_against_outputs(Arena *arena, const Table *outputs, const Output *output,
                                 Error *error)
{
    const Output *twin = table_get(outputs, output->path);
    if (twin->directory != output->directory || twin->symlink != output->symlink)
        return error_set(error, EEXIST, "\"%s\" conflicts with a duplicate of another kind",
                         output->path);
    char *above = arena_string(arena, output->path);
    for (char *slash; (slash = strrchr(above, '/'));) {
        *slash = '\0';
        const Output *outer = table_get(outputs, above);
        if (outer && !outer->directory && !outer->optional)
            return error_set(error, ENOTDIR,
                             "\"%s\" lies beneath the output \"%s\", which is not a directory",
                             output->path, above);
    }
    return 0;
}

/* Delivering such an output would destroy the file that a renamed input stands for. */
static int check_against_sources(Arena *arena, const Plan *plan, Error *error)
{
    const Action *action = plan->action;
    Table destinations = {0};
    for (size_t i = 0; i < action->n_outputs; i++)
        table_insert(arena, &destinations, output_destination(action->outputs[i]), NULL)->number =
            i;

    for (size_t i = 0; destinations.count && i < plan->entries.count; i++) {
        const Input *input = plan->entries.items[i];
        if (input->origin_case != INPUT__ORIGIN_SOURCE)
            continue;
        const char *source = path_beneath(input->source, action->exec_root) ?: input->source;
        if (*source == '.' || strstr(source, "/.") || strstr(source, "//"))
            source = path_normalize(arena, source);
        const TableEntry *clash = table_find_upwards(&destinations, source, strlen(source));
        if (clash)
            return error_set(error, EEXIST,
                             "outputs[%zu].path: \"%s\" %s the source of the input \"%s\"",
                             clash->number, clash->key,
                             string_equal(clash->key, source) ? "is" : "holds", input->path);
    }
    return 0;
}

static int plan_outputs(Arena *arena, Plan *plan, Error *error)
{
    const Action *action = plan->action;
    Table outputs = {0};
    for (size_t i = 0; i < action->n_outputs; i++) {
        Output *output = action->outputs[i];
        if (exec_path_settle(arena, &output->path, error) < 0)
            return error_wrap(error, "outputs[%zu].path", i);
        if (*output->destination && exec_path_settle(arena, &output->destination, error) < 0)
            return error_wrap(error, "outputs[%zu].destination", i);
        if (output->directory && output->symlink)
            return error_set(error, EINVAL, "outputs[%zu].directory: cannot go with symlink", i);
        table_put(arena, &outputs, output->path, output);
    }
    for (size_t i = 0; i < action->n_outputs; i++) {
        const Output *output = action->outputs[i];
        if (check_against_inputs(arena, plan, output->path, error) < 0 ||
            check_against_outputs(arena, &outputs, output, error) < 0)
            return error_wrap(error, "outputs[%zu].path", i);
        if (*output->destination &&
            check_against_inputs(arena, plan, output->destination, error) < 0)
            return error_wrap(error, "outputs[%zu].destination", i);
        strings_add(arena, &plan->work_folders,
                    output->directory ? output->path : path_parent(arena, output->path));
    }
    return check_against_sources(arena, plan, error);
}

/* Bazel's test set-up expects a relative TEST_TMPDIR to exist. Any other is not ours to make. */
static void plan_test_folder(Arena *arena, Plan *plan)
{
    const char *path = action_getenv(plan->action, "TEST_TMPDIR");
    Error unsuitable;
    if (path && exec_path_settle(arena, &path, &unsuitable) == 0 &&
        check_against_inputs(arena, plan, path, &unsuitable) == 0)
        strings_add(arena, &plan->work_folders, path);
}

int plan_make(Arena *arena, Action *action, Plan *out, Error *error)
{
    for (size_t i = 0; i < action->n_inputs; i++)
        if (check_input(arena, action->inputs[i], i, error) < 0)
            return -1;

    Plan plan = {.action = action};
    Inputs declared = {action_with_sorted_inputs(arena, action)->inputs, action->n_inputs};
    if (drop_repeats(arena, action, &declared, error) < 0 ||
        find_members(arena, &declared, &plan, error) < 0)
        return -1;
    add_members(arena, &declared, &plan);
    if (plan_outputs(arena, &plan, error) < 0)
        return -1;
    plan_test_folder(arena, &plan);
    strings_sort_unique(&plan.work_folders);

    FIELD_SET(action, inputs, declared);
    *out = plan;
    return 0;
}
