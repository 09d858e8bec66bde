#include "forest/inputs.h"

#include "base/path.h"
#include "base/string_list.h"

/*
 * Paths share long prefixes, and comparing two means reading both from memory. So they are sorted
 * by eight bytes at a time, held beside the pointer, and only equal groups go on to the next eight.
 */
typedef struct {
    uint64_t key;
    Input *input;
} Keyed;

static uint64_t key_at(const char *bytes)
{
    uint64_t key = 0;
    for (int shift = 56; shift >= 0 && *bytes; shift -= 8)
        key |= (uint64_t)path_rank(*bytes++) << shift;
    return key;
}

static void sort_by_key(Keyed *items, size_t count, Keyed *spare)
{
    if (count < 2)
        return;
    size_t half = count / 2;
    sort_by_key(items, half, spare);
    sort_by_key(items + half, count - half, spare);
    if (items[half - 1].key <= items[half].key)
        return;
    memcpy(spare, items, half * sizeof(*items));
    for (size_t left = 0, right = half, out = 0; left < half; out++) {
        if (right < count && items[right].key < spare[left].key)
            items[out] = items[right++];
        else
            items[out] = spare[left++];
    }
}

/* All of the paths have the same first `offset` bytes, and none of them ends before that. */
static void sort_from(Keyed *items, size_t count, size_t offset, Keyed *spare)
{
    bool ordered = true;
    for (size_t i = 0; i < count; i++) {
        items[i].key = key_at(items[i].input->path + offset);
        ordered &= i == 0 || items[i - 1].key <= items[i].key;
    }
    if (!ordered)
        sort_by_key(items, count, spare);
    for (size_t start = 0, end; start < count; start = end) {
        uint64_t key = items[start].key;
        for (end = start + 1; end < count && items[end].key == key;)
            end++;
        if (end - start > 1 && (key & 0xff))
            sort_from(items + start, end - start, offset + sizeof(key), spare);
    }
}

static bool is_sorted(const Inputs *inputs)
{
    for (size_t i = 1; i < inputs->count; i++)
        if (path_compare(inputs->items[i - 1]->path, inputs->items[i]->path) > 0)
            return false;
    return true;
}

void inputs_sort(Arena *arena, Inputs *inputs)
{
    if (is_sorted(inputs))
        return;
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Keyed *items = ARENA_ARRAY(&scratch, Keyed, inputs->count);
    for (size_t i = 0; i < inputs->count; i++)
        items[i].input = inputs->items[i];
    sort_from(items, inputs->count, 0, ARENA_ARRAY(&scratch, Keyed, inputs->count / 2));
    for (size_t i = 0; i < inputs->count; i++)
        inputs->items[i] = items[i].input;
}

Input *inputs_at_or_beneath(const Inputs *inputs, const char *path)
{
    size_t index = inputs_lower_bound(inputs->items, inputs->count, path);
    Input *next = index < inputs->count ? inputs->items[index] : NULL;
    return next && path_beneath(next->path, path) ? next : NULL;
}

Input *inputs_at(const Inputs *inputs, const char *path)
{
    Input *input = inputs_at_or_beneath(inputs, path);
    return input && string_equal(input->path, path) ? input : NULL;
}

Action *action_with_sorted_inputs(Arena *arena, const Action *action)
{
    Action *copy = ARENA_NEW(arena, Action);
    *copy = *action;
    copy->inputs = ARENA_ARRAY(arena, Input *, action->n_inputs);
    for (size_t i = 0; i < action->n_inputs; i++)
        copy->inputs[i] = action->inputs[i];
    inputs_sort(arena, &(Inputs){copy->inputs, copy->n_inputs});
    return copy;
}
