/* A policy file, in the layer that may hold every call, and then a command judged by it. */
#include "diagnosis/knowledge/knowledge.h"
#include "spawn/policy/calls.h"
#include "spawn/policy/command/ruling.h"
#include "spawn/policy/match.h"
#include "tests/fuzz/fuzz.h"

static void use_knowledge(Arena *arena, const Rules *rules)
{
    Knowledge knowledge = knowledge_new(arena, rules);
    const Tool *tool = knowledge_of_program(&knowledge, "schemac-2");
    knowledge_advice(tool->home_files, tool->n_home_files, "~/.schemac/config");
    KNOWN_PATH(knowledge_of_all(&knowledge), by_products, "a/b.schema.cache");
    knowledge_recognise(&knowledge, "/opt/schemac/lib/prelude.schema");
    knowledge_varying_fix(arena, rules, "schemac-2", "clock");
}

static void use(Arena *arena, const Layers *layers)
{
    Strings command = {(const char *[]){"bash", "-c", "git status && bazel build //..."}, 3};
    ruling_judge(arena, layers->rules, &command, layers->workspace);

    Strings paths = {(const char *[]){"/usr/include/stdio.h", "~/.cache/x", "pkg/a.txt"}, 3};
    for (size_t i = 0; i < layers->rules->n_path_rules; i++) {
        path_rule_covers(layers->rules->path_rules[i], &paths);
        path_rule_concerns(arena, layers->rules->path_rules[i], "@repo//pkg/sub:name", "Genrule");
    }

    if (layers->rules->n_tools)
        use_knowledge(arena, layers->rules);

    if (layers->profiles.count == 0)
        return;
    Settings settings = settings_new(arena);
    profile_apply(layers, layers->profiles.items[0].name, NULL, &settings);
    if (requirements_enforce(layers, &settings, false, &(Error){0}) == 0)
        settings_confine(&settings);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_ARENA Arena arena = {0};
    Error error;
    Layers layers = layers_new(&arena, "/workspace");
    if (calls_load(&layers, "/workspace/spinney.rules", LAYER_SYSTEM, (const char *)data, size,
                   &error) == 0 &&
        layers_check(&layers, &error) == 0)
        use(&arena, &layers);
    return 0;
}
