#include "diagnosis/rules/use.h"

#include "diagnosis/access.h"
#include "diagnosis/knowledge/names.h"

struct InputUse {
    const Layout *layout;
    Table followed; /* inputs whose file was reached: by source, or by exec path if it has none */
    Table seen;     /* the exec paths of inputs that were touched at all */
    Table listed;   /* folders, by exec path or by name in the tree */
};

static void note(InputUse *use, const char *exec_path, bool followed)
{
    Arena *arena = use->layout->arena;
    const Input *outer = exec_path ? layout_input_over(use->layout, exec_path) : NULL;
    if (!outer)
        return;
    table_add(arena, &use->seen, outer->path);
    const Input *input = outer->directory ? layout_input(use->layout, exec_path) : outer;
    if (followed && input)
        table_add(arena, &use->followed, layout_input_name(use->layout, input));
}

static void note_access(InputUse *use, const Access *access)
{
    const Layout *layout = use->layout;
    const char *target = layout_target(layout, access);
    if (*access->resolved) {
        const char *requested = layout_exec_path(layout, access->requested);
        if (requested && path_goes_up(requested))
            requested = path_normalize(layout->arena, requested);
        note(use, requested, !target || layout->traits->shares_exec_root);
        /* An executable may be a link to its script, which is then an input twice over. */
        if (requested && !target)
            table_add(layout->arena, &use->followed, layout_locate(layout, access->resolved).name);
    }
    note(use, target, access->type != ACCESS__TYPE__LINK && !access->no_follow);
    if (access_listed(access))
        table_add(layout->arena, &use->listed, layout_locate(layout, access_path(access)).name);
}

InputUse *use_of(const Layout *layout)
{
    const Record *record = layout->record;
    InputUse *use = ARENA_NEW(layout->arena, InputUse);
    use->layout = layout;
    FOR_EACH_OF (const Access *access, record->trace, accesses)
        if (access->error != ENOENT)
            note_access(use, access);

    for (size_t i = 0; record->survey && i < record->survey->n_touched; i++) {
        const Touched *touched = record->survey->touched[i];
        FOR_EACH_OF (const char *input, touched, inputs)
            note(use, input, true);
        /* The survey stops at the first input that explains a file, but runfiles repeat many. */
        if (touched->n_inputs)
            table_add(layout->arena, &use->followed,
                      layout_locate(layout, touched_file(touched)).name);
    }
    return use;
}

bool use_followed(const InputUse *use, const Input *input)
{
    return table_find(&use->followed, layout_input_name(use->layout, input));
}

static bool is_listed(const InputUse *use, const char *path)
{
    return table_find_bytes(&use->listed, path, path_parent_length(path));
}

/* Whether an input was followed, probed, or seen in a listing. */
static bool use_any(const InputUse *use, const Input *input)
{
    return use_followed(use, input) || table_find(&use->seen, input->path) ||
           is_listed(use, input->path) || is_listed(use, layout_input_name(use->layout, input));
}

static bool can_tell(const Record *record)
{
    return record_succeeded(record) && !record->trace->n_gaps;
}

/* Advice is of use only for what the target's author listed, and not for what Bazel adds. */
static bool is_advisable(const Layout *layout, const Tool *any, const Input *input)
{
    if (input->tool || input->origin_case == INPUT__ORIGIN_CONTENT ||
        exec_path_describes_runfiles(input->path))
        return false;
    return !KNOWN_PATH(any, implicit_inputs, layout_input_name(layout, input));
}

UnusedOfAction unused_of_action(Arena *arena, const Record *record, const Rules *rules)
{
    UnusedOfAction result = {0};
    if (!can_tell(record) || !record->action->n_inputs)
        return result;
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Layout layout = layout_of(&scratch, record);
    const InputUse *use = use_of(&layout);
    Knowledge knowledge = knowledge_new(&scratch, rules);
    FOR_EACH_OF (const Input *input, record->action, inputs) {
        if (!is_advisable(&layout, knowledge_of_all(&knowledge), input))
            continue;
        result.listed++;
        if (!use_any(use, input))
            strings_add(arena, &result.unused, input->path);
    }
    return result;
}

void unused_note(Arena *arena, TargetInputs *target, const Record *record,
                 const UnusedOfAction *action)
{
    target->label = target->label ?: arena_string(arena, record->action->label);
    target->unknown |= !can_tell(record);
    for (size_t i = 0, next = 0; !target->unknown && i < record->action->n_inputs; i++) {
        const char *path = record->action->inputs[i]->path;
        bool unused = next < action->unused.count && action->unused.items[next] == path;
        table_insert(arena, &target->paths, path, NULL)->number |= !unused;
        next += unused;
    }
}

InputUsage unused_of_target(Arena *arena, const TargetInputs *target)
{
    InputUsage usage = {.label = target->label};
    FOR_EACH_ENTRY (path, &target->paths)
        if (!target->unknown)
            strings_add(arena, path->number ? &usage.used : &usage.unused, path->key);
    return usage;
}
