/* A policy file, in the layer that may hold every call, and then a command judged by it. */
#include <stdint.h>

#include "spawn/policy/calls.h"
#include "spawn/policy/command/ruling.h"
#include "spawn/policy/match.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void use(Arena *arena, const Layers *layers)
{
    Strings command = {(const char *[]){"bash", "-c", "git status && bazel build //..."}, 3};
    ruling_judge(arena, layers->rules, &command, layers->workspace);

    Strings paths = {(const char *[]){"/usr/include/stdio.h", "~/.cache/x", "pkg/a.txt"}, 3};
    for (size_t i = 0; i < layers->rules->n_path_rules; i++) {
        path_rule_covers(layers->rules->path_rules[i], &paths);
        path_rule_concerns(arena, layers->rules->path_rules[i], "@repo//pkg/sub:name", "Genrule");
    }

    if (layers->profiles.count == 0)
        return;
    Settings settings = settings_new(arena);
    profiles_apply(&layers->profiles, layers->profiles.defined[0]->name, NULL, layers->workspace,
                   &settings);
    if (requirements_enforce(&layers->requirements, &settings, &(Error){0}) == 0)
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
