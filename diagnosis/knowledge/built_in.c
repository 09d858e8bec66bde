#include "diagnosis/knowledge/built_in.h"

#include <pthread.h>
#include <stdlib.h>

#include "spawn/policy/calls.h"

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

const Rules *built_in_knowledge(const Arena *model, BuiltInFolder folder)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static Arena arenas[BUILT_IN_FOLDERS];
    static const Rules *parsed[BUILT_IN_FOLDERS];

    pthread_mutex_lock(&lock);
    if (!parsed[folder]) {
        Error error;
        arenas[folder] = arena_like(model);
        parsed[folder] = built_in_parse(&arenas[folder], folder, &error);
    }
    const Rules *rules = parsed[folder];
    pthread_mutex_unlock(&lock);
    if (!rules)
        abort();
    return rules;
}
