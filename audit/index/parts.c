#include "audit/index/parts.h"

#include "proto/action.h"

enum {
    USUAL_RUN = 32,
    LONGEST_RUN = 8 * USUAL_RUN,
};

/* A sum does not depend on the order, which Bazel's key does not either. */
static void add_to(XXH128_hash_t *sum, const char *string, uint64_t seed)
{
    XXH128_hash_t hash = XXH3_128bits_withSeed(string, strlen(string), seed);
    sum->low64 += hash.low64;
    sum->high64 += hash.high64;
}

/* Of an input that is no file of its own. */
static uint64_t hash_inline(const Input *input)
{
    if (input->origin_case == INPUT__ORIGIN_CONTENT)
        return XXH3_64bits(input->content.data, input->content.len);
    return input->origin_case == INPUT__ORIGIN_SYMLINK_TARGET
               ? string_hash(1, input->symlink_target)
               : 0;
}

static XXH128_hash_t hash_command(const Action *action)
{
    XXH128_hash_t sum = {action->timeout_millis, 0};
    for (size_t i = 0; i < action->n_args; i++)
        add_to(&sum, action->args[i], ~i);
    FOR_EACH_OF (const Action__EnvEntry *variable, action, env)
        if (!string_equal(variable->key, "TMPDIR")) /* which is the client's */
            add_to(&sum, variable->value, string_hash(2, variable->key));
    FOR_EACH_OF (const Action__PlatformEntry *property, action, platform)
        add_to(&sum, property->value, string_hash(3, property->key));
    FOR_EACH_OF (const Output *output, action, outputs)
        add_to(&sum, output->path, 4);
    return sum;
}

KeyHashes key_parts_hash(const Action *action)
{
    KeyHashes hashes = {.whole = hash_command(action)};
    FOR_EACH_OF (const Output *output, action, outputs)
        hashes.name += string_hash(0, output_destination(output));
    FOR_EACH_OF (const Input *input, action, inputs)
        add_to(&hashes.whole, input->path, hash_inline(input) ^ input->digest);
    return hashes;
}

XXH128_hash_t key_parts_hash_names(const Action *action)
{
    XXH128_hash_t sum = hash_command(action);
    FOR_EACH_OF (const Input *input, action, inputs)
        add_to(&sum, input->path, hash_inline(input));
    return sum;
}

/* A run or a group in the making. Its id covers all that is stored of it. */
typedef struct {
    InputRun run;
    uint64_t id;
} OpenRun;

static uint64_t close_run(Index *index, OpenRun *open)
{
    uint64_t id = open->id;
    if (!index_has_blob(index, id))
        index_put_message(index, id, &open->run.base);
    *open = (OpenRun){.run = INPUT_RUN__INIT};
    return id;
}

static void extend(OpenRun *open, uint64_t first, uint64_t second)
{
    const uint64_t numbers[] = {first, second};
    open->id = XXH3_64bits_withSeed(numbers, sizeof(numbers), open->id);
}

uint64_t key_parts_store(Index *index, const Action *action)
{
    SCOPED_ARENA Arena scratch = arena_like(index->arena);
    Action command = *action;
    command.n_inputs = 0;
    KeyParts parts = KEY_PARTS__INIT;
    parts.action = &command;

    OpenRun run = {.run = INPUT_RUN__INIT}, group = run;
    for (size_t i = 0; i < action->n_inputs; i++) {
        const Input *input = action->inputs[i];
        uint64_t name = string_hash(0, input->path);
        uint64_t rest = input->digest ^ hash_inline(input) ^ (input->tool + 2 * input->directory);
        extend(&run, name,
               input->origin_case == INPUT__ORIGIN_SOURCE ? string_hash(rest, input->source)
                                                          : rest);
        run.run.inputs = action->inputs + i - run.run.n_inputs++;

        bool is_last = i + 1 == action->n_inputs;
        if (!is_last && name % USUAL_RUN != 0 && run.run.n_inputs < LONGEST_RUN)
            continue;
        uint64_t id = close_run(index, &run);
        FIELD_ADD(&scratch, &group.run, runs, id);
        extend(&group, id, 0);
        if (is_last || name / USUAL_RUN % USUAL_RUN == 0 || group.run.n_runs == LONGEST_RUN)
            FIELD_ADD(&scratch, &parts, groups, close_run(index, &group));
    }
    return index_put_message(index, 0, &parts.base);
}

KeyParts *key_parts_load(Index *index, Arena *arena, uint64_t id)
{
    KeyParts *parts = index_get_message(index, arena, id, &key_parts__descriptor);
    return parts && parts->action ? parts : NULL;
}

bool key_parts_add_run(Index *index, Arena *arena, uint64_t id, InputRun *out)
{
    const InputRun *run = index_get_message(index, arena, id, &input_run__descriptor);
    for (size_t i = 0; run && i < run->n_inputs; i++)
        FIELD_ADD(arena, out, inputs, run->inputs[i]);
    return run != NULL;
}

bool key_parts_add_group(Index *index, Arena *arena, uint64_t id, InputRun *out)
{
    const InputRun *group = index_get_message(index, arena, id, &input_run__descriptor);
    for (size_t i = 0; group && i < group->n_runs; i++)
        if (!key_parts_add_run(index, arena, group->runs[i], out))
            return false;
    return group != NULL;
}

Action *key_parts_load_action(Index *index, Arena *arena, uint64_t id)
{
    KeyParts *parts = key_parts_load(index, arena, id);
    if (!parts)
        return NULL;
    InputRun all = INPUT_RUN__INIT;
    FOR_EACH_OF (uint64_t group, parts, groups)
        if (!key_parts_add_group(index, arena, group, &all))
            return NULL;
    parts->action->inputs = all.inputs;
    parts->action->n_inputs = all.n_inputs;
    return parts->action;
}
