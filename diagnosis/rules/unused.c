#include "diagnosis/rules/unused.h"

#include <stdlib.h>

#include "bazel/names/exec_root.h"
#include "diagnosis/access.h"
#include "diagnosis/knowledge/knowledge.h"
#include "diagnosis/rules/use.h"
#include "proto/action.h"

/* A set is an array of indices into UnusedIndex.paths, held as a key of UnusedIndex.sets. */
typedef struct {
    uint32_t declared, used; /* indices into UnusedIndex.sets */
} ActionSets;

typedef struct {
    ActionSets *actions;
    size_t count;
    bool unknown; /* an action failed or has gaps, and may need what the others do not */
} TargetSets;

static bool can_tell(const Record *record)
{
    return record_succeeded(record) && !record->trace->n_gaps;
}

/* Advice is of use only for what the target's author listed, and not for what Bazel adds. */
static bool is_advisable(const InputUse *use, const Tool *any, const Input *input)
{
    if (input->tool || input->origin_case == INPUT__ORIGIN_CONTENT ||
        exec_path_describes_runfiles(input->path))
        return false;
    return !KNOWN_PATH(any, implicit_inputs, layout_source_name(use->layout, input) ?: input->path);
}

static bool is_unused(const InputUse *use, const Tool *any, const Input *input)
{
    return !use_any(use, input) && is_advisable(use, any, input);
}

Strings unused_of_action(Arena *arena, const Record *record, const Rules *rules)
{
    Strings unused = {0};
    if (!can_tell(record))
        return unused;
    Layout layout = layout_of(arena, record);
    InputUse use = use_of(&layout);
    Knowledge knowledge = knowledge_new(arena, rules);
    for (size_t i = 0; i < record->action->n_inputs; i++)
        if (is_unused(&use, knowledge_of_all(&knowledge), record->action->inputs[i]))
            strings_add(arena, &unused, record->action->inputs[i]->path);
    return unused;
}

static uint32_t intern(Arena *arena, Table *table, const void *bytes, size_t length)
{
    const TableEntry *entry = table_insert_bytes(arena, table, bytes, length, NULL);
    return entry - table->entries;
}

UnusedCount unused_note(Arena *arena, UnusedIndex *index, const Record *record)
{
    const Action *action = record->action;
    TableEntry *entry = table_insert(arena, &index->targets, action->label, NULL);
    TargetSets *target = entry->value = entry->value ?: ARENA_NEW(arena, TargetSets);
    target->unknown |= !can_tell(record);
    UnusedCount count = {0};
    if (!can_tell(record) || !action->n_inputs)
        return count;
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Layout layout = layout_of(&scratch, record);
    InputUse use = use_of(&layout);
    Knowledge knowledge = knowledge_new(&scratch, index->rules);
    uint32_t *declared = ARENA_ARRAY(&scratch, uint32_t, action->n_inputs);
    uint32_t *used = ARENA_ARRAY(&scratch, uint32_t, action->n_inputs);
    size_t used_count = 0;
    for (size_t i = 0; i < action->n_inputs; i++) {
        const Input *input = action->inputs[i];
        declared[i] = intern(arena, &index->paths, input->path, strlen(input->path));
        bool listed = is_advisable(&use, knowledge_of_all(&knowledge), input);
        count.listed += listed;
        if (listed && !use_any(&use, input))
            count.unused++;
        else
            used[used_count++] = declared[i];
    }
    ActionSets sets = {
        intern(arena, &index->sets, declared, action->n_inputs * sizeof(*declared)),
        intern(arena, &index->sets, used, used_count * sizeof(*used)),
    };
    ARENA_PUSH(arena, target->actions, target->count, sets);
    return count;
}

/* Marks the set's paths that do not yet have `mark`, counts them, and keeps the first few. */
static size_t mark_set(Arena *arena, const UnusedIndex *index, uint32_t set, size_t *marks,
                       size_t mark, Strings *examples, size_t most_examples)
{
    const TableEntry *entry = &index->sets.entries[set];
    size_t count = 0;
    for (size_t at = 0; at < entry->length; at += sizeof(uint32_t)) {
        uint32_t path;
        memcpy(&path, entry->key + at, sizeof(path)); /* keys are not aligned */
        if (marks[path] == mark)
            continue;
        marks[path] = mark;
        count++;
        if (examples->count < most_examples)
            strings_add(arena, examples, index->paths.entries[path].key);
    }
    return count;
}

static int compare_targets(const void *left, const void *right)
{
    const UnusedOfTarget *a = left, *b = right;
    if (a->unused_count != b->unused_count)
        return a->unused_count > b->unused_count ? -1 : 1;
    return strcmp(a->label, b->label);
}

UnusedOfTarget *unused_of_targets(Arena *arena, const UnusedIndex *index, size_t most_examples,
                                  size_t *count)
{
    UnusedOfTarget *results = ARENA_ARRAY(arena, UnusedOfTarget, index->targets.count);
    size_t *marks = ARENA_ARRAY(arena, size_t, index->paths.count);
    *count = 0;
    for (size_t i = 0; i < index->targets.count; i++) {
        const TargetSets *target = index->targets.entries[i].value;
        UnusedOfTarget result = {.label = index->targets.entries[i].key};
        for (size_t j = 0; j < target->count; j++)
            result.input_count +=
                mark_set(arena, index, target->actions[j].used, marks, i + 1, &result.examples, 0);
        for (size_t j = 0; j < target->count; j++)
            result.unused_count += mark_set(arena, index, target->actions[j].declared, marks, i + 1,
                                            &result.examples, most_examples);
        result.input_count += result.unused_count;
        if (result.unused_count && !target->unknown)
            results[(*count)++] = result;
    }
    qsort(results, *count, sizeof(*results), compare_targets);
    return results;
}

void unused_list_paths(Arena *arena, const UnusedIndex *index, const char *label, Strings *used,
                       Strings *unused)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    const TargetSets *target = table_get(&index->targets, label);
    size_t *marks = ARENA_ARRAY(&scratch, size_t, index->paths.count);
    *used = *unused = (Strings){0};
    for (size_t i = 0; target && i < target->count; i++)
        mark_set(arena, index, target->actions[i].used, marks, 1, used, SIZE_MAX);
    for (size_t i = 0; target && i < target->count; i++)
        mark_set(arena, index, target->actions[i].declared, marks, 1, unused, SIZE_MAX);
}
