#include "diagnosis/rules/unused.h"

#include "diagnosis/access.h"
#include "diagnosis/knowledge/knowledge.h"
#include "diagnosis/rules/use.h"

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
    for (size_t i = 0; i < record->action->n_inputs; i++) {
        const Input *input = record->action->inputs[i];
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
    for (size_t i = 0; !target->unknown && i < target->paths.count; i++) {
        const TableEntry *path = &target->paths.entries[i];
        strings_add(arena, path->number ? &usage.used : &usage.unused, path->key);
    }
    return usage;
}
