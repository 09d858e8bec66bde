#include "diagnosis/knowledge/knowledge.h"

#include <pthread.h>

#include "spawn/policy/calls.h"
#include "spawn/policy/command/script.h"

/* The policy language has the list of shells, since it must take their scripts apart. */
#define SHELL_TOOL "shell"

/* A key is the sorted names of some programs, joined by slashes, and this one cannot be. */
#define KEY_OF_ALL "//"

typedef struct {
    const char *name, *text;
} BuiltInFile;

static const BuiltInFile *const folders[BUILT_IN_FOLDERS] = {
    [BUILT_IN_TOOLS] =
        (const BuiltInFile[]){
#include "diagnosis/knowledge/tools.inc"
            {0}},
    [BUILT_IN_RULE_KINDS] =
        (const BuiltInFile[]){
#include "diagnosis/knowledge/rule_kinds.inc"
            {0}},
    [BUILT_IN_VARYING] =
        (const BuiltInFile[]){
#include "diagnosis/knowledge/varying.inc"
            {0}},
};

const Rules *built_in_parse(Arena *arena, BuiltInFolder folder, Error *error)
{
    Layers layers = layers_new(arena, "");
    for (const BuiltInFile *file = folders[folder]; file->name; file++)
        if (calls_load(&layers, file->name, LAYER_BUILT_IN, file->text, strlen(file->text), error) <
            0)
            return NULL;
    return layers.rules;
}

/* A folder is parsed when it is first needed, and kept for the life of the process. */
static const Rules *built_in_knowledge(const Arena *model, BuiltInFolder folder)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static Arena arenas[BUILT_IN_FOLDERS];
    static const Rules *parsed[BUILT_IN_FOLDERS];

    pthread_mutex_lock(&lock);
    if (!parsed[folder]) {
        arenas[folder] = arena_like(model);
        parsed[folder] = built_in_parse(&arenas[folder], folder, &(Error){0});
    }
    const Rules *rules = parsed[folder];
    pthread_mutex_unlock(&lock);
    if (!rules)
        abort();
    return rules;
}

static bool is_default(Field *field, const void *value)
{
    if (field->type == PROTOBUF_C_TYPE_BOOL)
        return !*(const protobuf_c_boolean *)value;
    return field->label != PROTOBUF_C_LABEL_REPEATED && !**(const char *const *)value;
}

static void merge(Arena *arena, ProtobufCMessage *into, const ProtobufCMessage *from)
{
    FOR_EACH_OF (Field *field, from->descriptor, fields) {
        const void *values;
        size_t count = field_values(from, field, &values), size = field_value_size(field);
        for (size_t i = 0; i < count && !is_default(field, values); i++)
            memcpy(field_slot(arena, into, field), (const char *)values + i * size, size);
    }
}

static void add_calls(Knowledge *knowledge, const Rules *rules)
{
    for (size_t i = 0; rules && i < rules->n_tools; i++)
        LIST_ADD(knowledge->arena, &knowledge->calls, rules->tools[i]);
}

static ToolCalls calls_of(Knowledge *knowledge)
{
    if (!knowledge->calls.count) {
        add_calls(knowledge, built_in_knowledge(knowledge->arena, BUILT_IN_TOOLS));
        add_calls(knowledge, knowledge->rules);
    }
    return knowledge->calls;
}

static bool names_any(const Tool *call, Strings programs)
{
    FOR_EACH (const char *program, programs)
        if (string_equal(call->name, program) || KNOWN_NAME(call, programs, program) ||
            (string_equal(call->name, SHELL_TOOL) && script_is_shell(program)))
            return true;
    return false;
}

/* Merges all calls of each tool that one of the programs belongs to. NULL stands for every tool. */
static const Tool *merge_calls(Knowledge *knowledge, const Strings *programs)
{
    static const Tool unknown = TOOL__INIT;
    Strings names = {0};
    FOR_EACH (const Tool *call, calls_of(knowledge))
        if (!programs || names_any(call, *programs))
            strings_add(knowledge->arena, &names, call->name);
    if (!names.count)
        return &unknown;
    Tool *tool = message_new(knowledge->arena, &tool__descriptor);
    FOR_EACH (const Tool *call, calls_of(knowledge))
        if (strings_contain(names, call->name))
            merge(knowledge->arena, &tool->base, &call->base);
    return tool;
}

/* Unless the policy adds tools, the whole process shares the answers: each action asks often. */
static const Tool *look_up(Knowledge *knowledge, const char *key, const Strings *programs)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static Arena arena;
    static Knowledge shared = {.arena = &arena};
    const Tool *tool;
    if (knowledge->rules && knowledge->rules->n_tools) {
        tool = merge_calls(knowledge, programs);
    } else {
        pthread_mutex_lock(&lock);
        arena.exhausted = knowledge->arena->exhausted;
        tool = table_get(&shared.programs, key) ?: merge_calls(&shared, programs);
        table_put(&arena, &shared.programs, key, tool);
        pthread_mutex_unlock(&lock);
    }
    table_put(knowledge->arena, &knowledge->programs, key, tool);
    return tool;
}

const Tool *knowledge_of_programs(Knowledge *knowledge, const Strings *programs)
{
    const char *key = strings_join(knowledge->arena, *programs, "/");
    return table_get(&knowledge->programs, key) ?: look_up(knowledge, key, programs);
}

const Tool *knowledge_of_program(Knowledge *knowledge, const char *name)
{
    return table_get(&knowledge->programs, name)
               ?: knowledge_of_programs(knowledge, &(Strings){&name, 1});
}

const char *knowledge_recognise(Knowledge *knowledge, const char *path)
{
    FOR_EACH (const Tool *call, calls_of(knowledge))
        if (KNOWN_PATH(call, recognised_by, path))
            return call->name;
    return NULL;
}

const Tool *knowledge_of_all(Knowledge *knowledge)
{
    return knowledge->all = knowledge->all ?: look_up(knowledge, KEY_OF_ALL, NULL);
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
    const Tool *tool = merge_calls(&knowledge, &STRINGS(program));
    return KNOWN_ADVICE(tool, varies, cause);
}

RuleKinds knowledge_rule_kinds(Arena *arena, const Rules *rules)
{
    const Rules *layers[] = {built_in_knowledge(arena, BUILT_IN_RULE_KINDS), rules};
    RuleKinds kinds = {0};
    for (size_t i = 0; i < COUNT_OF(layers) && layers[i]; i++)
        FOR_EACH_OF (RuleKind *kind, layers[i], rule_kinds)
            LIST_ADD(arena, &kinds, kind);
    return kinds;
}
