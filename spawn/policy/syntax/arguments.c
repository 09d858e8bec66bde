#include "spawn/policy/syntax/arguments.h"

int choice_check(Arena *arena, const char *what, const char *word, const Strings *choices,
                 Position position, Error *error)
{
    if (strings_contain(choices->items, choices->count, word))
        return 0;
    const char *nearest = strings_nearest(choices->items, choices->count, word);
    if (nearest)
        return syntax_fail(error, position, "unknown %s \"%.200s\"; did you mean \"%s\"?", what,
                           word, nearest);
    return syntax_fail(error, position, "unknown %s \"%.200s\"; the choices are %s", what, word,
                       strings_join(arena, choices->items, choices->count, ", "));
}

const Value *argument_find(const PolicyCall *call, const char *name)
{
    for (size_t i = 0; i < call->count; i++)
        if (string_equal(call->arguments[i].name, name))
            return &call->arguments[i].value;
    return NULL;
}

int value_expect(const Value *value, ValueKind kind, const char *what, Error *error)
{
    static const char *const kinds[] = {
        [VALUE_STRING] = "a string",
        [VALUE_BOOLEAN] = "True or False",
        [VALUE_LIST] = "a list",
    };
    if (value->kind == kind)
        return 0;
    return syntax_fail(error, value->position, "%s takes %s here, not %s", what, kinds[kind],
                       kinds[value->kind]);
}

int value_expect_strings(const Value *value, const char *what, Error *error)
{
    if (value_expect(value, VALUE_LIST, what, error) < 0)
        return -1;
    for (size_t i = 0; i < value->count; i++)
        if (value_expect(&value->items[i], VALUE_STRING, what, error) < 0)
            return -1;
    return 0;
}

Strings value_strings(Arena *arena, const Value *list)
{
    Strings strings = {0};
    for (size_t i = 0; i < list->count; i++)
        strings_add(arena, &strings, list->items[i].string);
    return strings;
}

int argument_string(const PolicyCall *call, const char *name, const char **out, Error *error)
{
    const Value *value = argument_find(call, name);
    if (!value)
        return 0;
    if (value_expect(value, VALUE_STRING, name, error) < 0)
        return -1;
    *out = value->string;
    return 0;
}

int argument_choice(Arena *arena, const PolicyCall *call, const char *name, const Strings *choices,
                    const char **out, Error *error)
{
    const Value *value = argument_find(call, name);
    if (!value)
        return 0;
    if (value_expect(value, VALUE_STRING, name, error) < 0 ||
        choice_check(arena, name, value->string, choices, value->position, error) < 0)
        return -1;
    *out = value->string;
    return 0;
}

const Value *argument_list(const PolicyCall *call, const char *name, Error *error)
{
    static const Value empty = {.kind = VALUE_LIST};
    const Value *value = argument_find(call, name) ?: &empty;
    return value_expect_strings(value, name, error) < 0 ? NULL : value;
}

const Value *argument_one_or_more(Arena *arena, const PolicyCall *call, const char *name,
                                  Error *error)
{
    const Value *value = argument_find(call, name);
    if (value && value->kind == VALUE_LIST && value->count == 0) {
        syntax_fail(error, value->position, "%s is empty, so the rule would match nothing", name);
        return NULL;
    }
    if (!value || value->kind != VALUE_STRING)
        return argument_list(call, name, error);
    Value *list = ARENA_NEW(arena, Value);
    *list = (Value){.kind = VALUE_LIST, .position = value->position};
    ARENA_PUSH(arena, list->items, list->count, *value);
    return list;
}

const char *position_source(Arena *arena, Position position)
{
    return arena_printf(arena, "%s:%u", position.file, position.line);
}
