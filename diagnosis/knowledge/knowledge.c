#include "diagnosis/knowledge/knowledge.h"

#include "diagnosis/knowledge/built_in.h"
#include "proto/codec/field.h"
#include "proto/codec/message.h"
#include "spawn/policy/command/script.h"

/* The policy language has the list of shells, since it must take their scripts apart. */
#define SHELL_TOOL "shell"

static bool is_default(Field *field, const void *value)
{
    if (field->type == PROTOBUF_C_TYPE_BOOL)
        return !*(const protobuf_c_boolean *)value;
    return field->label != PROTOBUF_C_LABEL_REPEATED && !**(const char *const *)value;
}

static void merge(Arena *arena, ProtobufCMessage *into, const ProtobufCMessage *from)
{
    for (size_t i = 0; i < from->descriptor->n_fields; i++) {
        Field *field = &from->descriptor->fields[i];
        const void *values;
        size_t count = field_values(from, field, &values);
        size_t size = field_value_size(field);
        for (size_t j = 0; j < count; j++) {
            const char *value = (const char *)values + j * size;
            if (!is_default(field, value))
                memcpy(field_slot(arena, into, field), value, size);
        }
    }
}

static void add_calls(Knowledge *knowledge, const Rules *rules)
{
    for (size_t i = 0; rules && i < rules->n_tools; i++)
        ARENA_PUSH(knowledge->arena, knowledge->calls, knowledge->call_count, rules->tools[i]);
}

static void load(Knowledge *knowledge)
{
    if (knowledge->calls)
        return;
    add_calls(knowledge, built_in_knowledge(knowledge->arena, BUILT_IN_TOOLS));
    add_calls(knowledge, knowledge->rules);
}

static bool names_program(const Tool *call, const char *program)
{
    if (string_equal(call->name, SHELL_TOOL) && script_is_shell(program))
        return true;
    return string_equal(call->name, program) || KNOWN_NAME(call, programs, program);
}

static Tool *merge_tools(Knowledge *knowledge, const Strings *programs)
{
    Arena *arena = knowledge->arena;
    load(knowledge);
    Strings names = {0};
    for (size_t i = 0; i < knowledge->call_count; i++)
        for (size_t j = 0; j < programs->count; j++)
            if (names_program(knowledge->calls[i], programs->items[j]))
                strings_add(arena, &names, knowledge->calls[i]->name);

    Tool *tool = message_new(arena, &tool__descriptor);
    for (size_t i = 0; i < knowledge->call_count; i++)
        if (strings_contain(names.items, names.count, knowledge->calls[i]->name))
            merge(arena, &tool->base, &knowledge->calls[i]->base);
    return tool;
}

const Tool *knowledge_of_programs(Knowledge *knowledge, const Strings *names)
{
    Arena *arena = knowledge->arena;
    const char *key = strings_join(arena, names->items, names->count, "/");
    TableEntry *entry = table_insert(arena, &knowledge->programs, key, NULL);
    if (!entry->value)
        entry->value = merge_tools(knowledge, names);
    return entry->value;
}

const Tool *knowledge_of_program(Knowledge *knowledge, const char *name)
{
    return table_get(&knowledge->programs, name)
               ?: knowledge_of_programs(knowledge, &(Strings){&name, 1});
}

const char *knowledge_recognise(Knowledge *knowledge, const char *path)
{
    load(knowledge);
    for (size_t i = 0; i < knowledge->call_count; i++)
        if (KNOWN_PATH(knowledge->calls[i], recognised_by, path))
            return knowledge->calls[i]->name;
    return NULL;
}

const Tool *knowledge_of_all(Knowledge *knowledge)
{
    if (knowledge->all)
        return knowledge->all;
    load(knowledge);
    Tool *all = message_new(knowledge->arena, &tool__descriptor);
    for (size_t i = 0; i < knowledge->call_count; i++)
        merge(knowledge->arena, &all->base, &knowledge->calls[i]->base);
    knowledge->all = all;
    return all;
}

const char *knowledge_advice(Advice *const *pairs, size_t count, const char *path)
{
    for (size_t i = count; i-- > 0;)
        if (glob_matches(pairs[i]->subject, path))
            return pairs[i]->text;
    return NULL;
}

const char *knowledge_varying_fix(Arena *arena, const Rules *rules, const char *program,
                                  const char *cause)
{
    Knowledge knowledge = knowledge_new(arena, rules);
    add_calls(&knowledge, built_in_knowledge(arena, BUILT_IN_TOOLS));
    add_calls(&knowledge, built_in_knowledge(arena, BUILT_IN_VARYING));
    add_calls(&knowledge, rules);
    const Tool *tool = knowledge_of_program(&knowledge, program);
    return knowledge_advice(tool->varies, tool->n_varies, cause);
}

RuleKinds knowledge_rule_kinds(Arena *arena, const Rules *rules)
{
    const Rules *layers[] = {built_in_knowledge(arena, BUILT_IN_RULE_KINDS), rules};
    RuleKinds kinds = {0};
    for (size_t i = 0; i < COUNT_OF(layers) && layers[i]; i++)
        for (size_t j = 0; j < layers[i]->n_rule_kinds; j++)
            ARENA_PUSH(arena, kinds.items, kinds.count, layers[i]->rule_kinds[j]);
    return kinds;
}
