/* Before a build: which of the results that Bazel takes for up to date are not. */
#include <inttypes.h>

#include "audit/job/request.h"
#include "audit/keeper/steps.h"
#include "proto/codec/message.h"
#include "proto/store/record_file.h"

const ObservedInput *first_outdated(Keeper *keeper, const IndexedSpawn *spawn, bool twins)
{
    Index *index = keeper->index;
    for (FactCursor at = {.spawn = spawn}; index_next_fact(&at);) {
        Fact fact = index->facts[at.number]; /* answering may move the facts */
        if (observed_input_counts(&fact.question->input) != twins &&
            index_answer(index, fact.question, false) != fact.state)
            return &fact.question->input;
    }
    return NULL;
}

/* Makes the diagnosis again from the Record. Says whether that could be done. */
static bool judge_again(Keeper *keeper, Arena *arena, IndexedSpawn *spawn)
{
    Index *index = keeper->index;
    const Action *action = key_parts_load_action(index, arena, spawn->parts);
    SpawnPolicy policy;
    if (!action || profile_key_of(arena, &keeper->profiles, action, &policy, &(Error){0}) < 0)
        return false;
    ProtobufCBinaryData frame = index_get_frame(index, arena, spawn->record);
    const Record *record = judge_unpack(keeper, arena, frame, action, &policy);
    if (!record)
        return false;
    const Diagnosis *diagnosis = judge_record(arena, record, &policy);
    spawn->diagnosis = diagnosis ? index_put_message(index, 0, &diagnosis->base) : 0;
    spawn->judged_by = judged_by(keeper, policy.resolved.digest, spawn);

    ObservedInputs facts = index_facts_of(index, arena, spawn);
    FOR_EACH (ObservedInput *fact, facts)
        if (!observed_input_counts(fact))
            fact->state = index_answer(index, index_question(index, fact), false);
    index_set_facts(index, arena, spawn, &facts);
    index_put_spawn(index, spawn);
    return true;
}

static bool would_fail_gate(Keeper *keeper, Arena *arena, const IndexedSpawn *given)
{
    IndexedSpawn spawn = *given;
    uint64_t policy = keeper->profiles.usual.resolved.digest;
    bool was_traced = spawn.judged_by != 0;
    if (was_traced &&
        (spawn.judged_by != judged_by(keeper, policy, &spawn) ||
         first_outdated(keeper, &spawn, true)) &&
        !judge_again(keeper, arena, &spawn))
        return true;
    Diagnosis *diagnosis = index_diagnosis(keeper->index, arena, &spawn);
    return (spawn.diagnosis && !diagnosis) || judge_objection(keeper, arena, &spawn, diagnosis);
}

/* An audit reports from its folder, so a Record there must exist, and have today's twins. */
static bool lacks_record(Keeper *keeper, Arena *arena, const IndexedSpawn *spawn)
{
    if (!spawn->judged_by)
        return false;
    const KeyParts *parts = key_parts_load(keeper->index, arena, spawn->parts);
    if (!parts || first_outdated(keeper, spawn, true))
        return true;
    uint64_t key = record_action_key(parts->action);
    return access(record_path(arena, keeper->options->records, spawn->label, key), F_OK) < 0;
}

static bool has_other_profile(Keeper *keeper, Arena *arena, const IndexedSpawn *spawn)
{
    const ProfileKeys *keys = &keeper->profiles;
    if (spawn->unconfined)
        return spawn->profile != keys->default_key;
    if (!profile_keys_vary(keys))
        return spawn->profile != keys->usual.key;
    const KeyParts *parts = key_parts_load(keeper->index, arena, spawn->parts);
    SpawnPolicy policy;
    return !parts || profile_key_of(arena, keys, parts->action, &policy, &(Error){0}) < 0 ||
           policy.key != spawn->profile;
}

/* Other flags may let Spinney trace what it could not before. */
static bool could_be_traced(const Keeper *keeper, const IndexedSpawn *spawn)
{
    if (spawn->standing == INDEXED_SPAWN__STANDING__UNTRACEABLE)
        return spawn->strategies != keeper->strategies;
    return spawn->standing == INDEXED_SPAWN__STANDING__UNCHECKED;
}

static bool must_run_again(Keeper *keeper, const IndexedSpawn *spawn)
{
    SCOPED_ARENA Arena scratch = arena_like(keeper->arena);
    if (keeper->settings->observed_inputs &&
        (spawn->standing == INDEXED_SPAWN__STANDING__DOUBTFUL ||
         has_other_profile(keeper, &scratch, spawn) || first_outdated(keeper, spawn, false)))
        return true;
    if (keeper_is_strict(keeper) && keeper->settings->enabled && could_be_traced(keeper, spawn))
        return true;
    if (keeper->audits)
        return keeper->options->records && lacks_record(keeper, &scratch, spawn);
    return keeper->gate.fails && would_fail_gate(keeper, &scratch, spawn);
}

/* An action without an identity failed, or its build was killed before the index heard the end. */
static bool must_be_forgotten(Keeper *keeper, const IndexedAction *action)
{
    if (!action->identity)
        return true;
    FOR_EACH (const IndexedSpawn *spawn, action->spawns)
        if (must_run_again(keeper, spawn))
            return true;
    return false;
}

bool has_observed_inputs(const Index *index, const IndexedSpawn *spawn)
{
    for (FactCursor at = {.spawn = spawn}; index_next_fact(&at);)
        if (observed_input_counts(&index->facts[at.number].question->input))
            return true;
    return false;
}

/* If such an action was built again without Spinney, nothing says what those inputs then were. */
static bool must_keep_identity(const Index *index, const IndexedAction *action)
{
    FOR_EACH (const IndexedSpawn *spawn, action->spawns)
        if (has_observed_inputs(index, spawn))
            return true;
    return false;
}

/* Bazel's action cache may have results that the index has never heard of. */
static void ask_for_check(Keeper *keeper, Arena *arena, KeeperReply *reply)
{
    const Index *index = keeper->index;
    reply->forget_unsettled = keeper->settings->enabled &&
                              (keeper_is_strict(keeper) || !keeper->profiles.usual.is_default);
    Text settled = text_new(arena);
    FOR_EACH_ENTRY (entry, &index->actions) {
        const IndexedAction *action = entry->value;
        if (!action->identity || *action->primary_output == '@')
            continue;
        if (reply->forget_unsettled) {
            text_add_bytes(&settled, &action->identity, sizeof(action->identity));
        } else if (must_keep_identity(index, action)) {
            SettledAction *bound = message_new(arena, &settled_action__descriptor);
            bound->primary_output = action->primary_output;
            bound->identity = action->identity;
            FIELD_ADD(arena, reply, bound, bound);
        }
    }
    reply->settled = text_as_data(settled);
}

void review_actions(Keeper *keeper, Arena *arena, KeeperReply *reply)
{
    const Index *index = keeper->index;
    const BuildSettings *settings = keeper->settings;
    reply->mode =
        arena_printf(arena, "%d %d %d %" PRIx64, settings->enabled, settings->observed_inputs,
                     keeper_is_strict(keeper), keeper->profiles.usual.key);
    reply->forget_all = index->log.lost;
    if (reply->forget_all)
        return;
    FOR_EACH_ENTRY (entry, &index->actions) {
        const IndexedAction *action = entry->value;
        if (*action->primary_output == '@')
            continue;
        if (must_be_forgotten(keeper, action))
            FIELD_ADD(arena, reply, forget, action->primary_output);
        else if (settings->observed_inputs)
            LIST_ADD(keeper->arena, &keeper->trusted, action);
    }
    if (settings->observed_inputs && !string_equal(reply->mode, settings->last_mode))
        ask_for_check(keeper, arena, reply);
}

static bool may_be_generated(const ObservedInput *input)
{
    bool through_link =
        input->place == OBSERVED_INPUT__PLACE__WORKSPACE && string_after(input->path, "bazel-");
    return through_link || input->place == OBSERVED_INPUT__PLACE__OUTPUT_BASE;
}

/* Says whether there were any. */
static bool reopen_generated(Index *index)
{
    bool any = false;
    FOR_EACH_ENTRY (entry, &index->questions) {
        Question *question = entry->value;
        if (may_be_generated(&question->input)) {
            question->is_current = false;
            any = true;
        }
    }
    return any;
}

/* Bazel knows of no order between a file's maker and an action that reads it undeclared. */
void review_regenerated(Keeper *keeper, Arena *arena, KeeperReply *reply)
{
    if (!reopen_generated(keeper->index))
        return;
    Table told = {0};
    FOR_EACH (const IndexedAction *action, keeper->trusted) {
        for (size_t j = 0; action->build != keeper->index->build && j < action->spawns.count; j++) {
            const IndexedSpawn *spawn = action->spawns.items[j];
            const ObservedInput *input = first_outdated(keeper, spawn, false);
            const char *path = input ? state_display(arena, input) : NULL;
            if (path && table_add(arena, &told, path))
                notices_warn(arena, reply->reply,
                             "this build changed the undeclared %s, so what used it "
                             "is out of date until the next build, such as %s",
                             path, spawn->label);
        }
    }
}
