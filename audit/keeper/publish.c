/* What goes into the cache with a result, and how a miss differs from what the cache has. */
#include "audit/keeper/entry.h"
#include "audit/keeper/steps.h"
#include "audit/why/changes.h"
#include "proto/codec/message.h"
#include "proto/store/frame.h"

enum {
    MOST_CHANGES = 200,
    MOST_FETCHED_GROUPS = 64,
};

static const char *group_key(Arena *arena, uint64_t id)
{
    return entry_key(arena, "inputs", (XXH128_hash_t){.high64 = id}, 0);
}

static void put(Arena *arena, KeeperReply *reply, const char *key, const ProtobufCMessage *value)
{
    CacheItem *item = message_new(arena, &cache_item__descriptor);
    item->key = key;
    item->value = evidence_encode(arena, value);
    if (item->value.len)
        FIELD_ADD(arena, reply, puts, item);
}

/* The ticket's Action as others may see it, with only these inputs. */
static Action *publish_with(Ticket *ticket, Input **inputs, size_t count)
{
    Action action = *ticket->action;
    action.inputs = inputs;
    action.n_inputs = count;
    return changes_publish(&ticket->arena, &action);
}

static void publish_group(Keeper *keeper, Ticket *ticket, uint64_t id, KeeperReply *reply)
{
    Arena *arena = &ticket->arena;
    InputRun group = INPUT_RUN__INIT;
    bool is_new;
    table_insert_number(keeper->arena, &keeper->published, id, &is_new);
    if (!is_new || !key_parts_add_group(keeper->index, arena, id, &group))
        return;
    group.inputs = publish_with(ticket, group.inputs, group.n_inputs)->inputs;
    put(arena, reply, group_key(arena, id), &group.base);
}

static KeyParts *publish_parts(Keeper *keeper, Ticket *ticket, KeeperReply *reply)
{
    const Action *action = ticket->action;
    bool is_short = action->n_inputs <= ENTRY_MOST_INLINE_INPUTS;
    KeyParts *parts =
        is_short ? NULL : key_parts_load(keeper->index, &ticket->arena, ticket->spawn.parts);
    parts = parts ?: message_new(&ticket->arena, &key_parts__descriptor);
    parts->action = publish_with(ticket, action->inputs, is_short ? action->n_inputs : 0);
    FOR_EACH_OF (uint64_t group, parts, groups)
        publish_group(keeper, ticket, group, reply);
    return parts;
}

/* Sums, so that the order of a trace does not matter. */
static uint64_t id_of(const ObservedInputs *inputs, const Diagnosis *diagnosis)
{
    uint64_t id = 0;
    FOR_EACH (const ObservedInput *input, *inputs)
        if (observed_input_counts(input))
            id += string_hash(input->place << 8 | input->aspect, input->path);
    for (size_t i = 0; diagnosis && i < diagnosis->n_findings; i++)
        id += string_hash(0, diagnosis->findings[i]->cause);
    return id;
}

static CachedRun *run_of(Ticket *ticket, const RunEvidence *evidence, const ObservedInputs *inputs)
{
    Arena *arena = &ticket->arena;
    CachedRun *run = message_new(arena, &cached_run__descriptor);
    run->id = id_of(inputs, evidence->diagnosis);
    run->record = evidence->record;
    run->diagnosis = evidence->diagnosis;
    run->judged_by = ticket->spawn.judged_by;
    run->key = ticket->spawn.key;
    run->micros = ticket->spawn.micros;
    FOR_EACH (const ObservedInput *input, *inputs) {
        ObservedInput *shared = observed_input_new(arena, input->place, input->aspect, input->path);
        /* A short secret could be guessed from its hash. */
        if (input->place != OBSERVED_INPUT__PLACE__HOME || input->state == STATE_ABSENT)
            shared->state = input->state;
        FIELD_ADD(arena, run, observed, shared);
    }
    return run;
}

/* Adds the run to an entry, and says where its result goes. Returns NULL if it can go nowhere. */
static CachedRun *publish_under(Ticket *ticket, const FoundEntry *found,
                                const RunEvidence *evidence, const ObservedInputs *inputs,
                                KeeperReply *reply)
{
    Arena *arena = &ticket->arena;
    CachedRun *run = run_of(ticket, evidence, inputs);
    Offer *offer = offer_for(ticket, found, run->id, inputs);
    if (!offer)
        return NULL;
    CacheEntry entry = CACHE_ENTRY__INIT;
    FIELD_ADD(arena, &entry, runs, run);
    for (size_t i = 0; found->entry && i < found->entry->n_runs; i++)
        if (found->entry->runs[i]->id != run->id && entry.n_runs < ENTRY_MOST_RUNS)
            FIELD_ADD(arena, &entry, runs, found->entry->runs[i]);
    put(arena, reply, found->key, &entry.base);
    FIELD_ADD(arena, reply, offers, offer);
    return run;
}

/* What another machine's miss is compared with. A hit needs none of it. */
static void publish_counterpart(Keeper *keeper, Ticket *ticket, const CachedRun *whole,
                                KeeperReply *reply)
{
    CachedRun run = CACHED_RUN__INIT;
    FIELD_SET(&run, observed, OBSERVED_OF(whole));
    CacheEntry entry = CACHE_ENTRY__INIT;
    entry.parts = publish_parts(keeper, ticket, reply);
    entry.profile = ticket->spawn.profile;
    FIELD_ADD(&ticket->arena, &entry, runs, &run);
    put(&ticket->arena, reply, entry_counterpart_key(&ticket->arena, ticket->action), &entry.base);
}

/* Whoever has no Spinney would go on using such a result after that file had changed. */
static bool uses_undeclared_source(const ObservedInputs *inputs)
{
    FOR_EACH (const ObservedInput *input, *inputs)
        if (!observed_input_is_of_host(input) && observed_input_counts(input) &&
            input->aspect != OBSERVED_INPUT__ASPECT__MODULES && input->state != STATE_ABSENT &&
            input->state != STATE_FOLDER)
            return true;
    return false;
}

void publish_run(Keeper *keeper, Ticket *ticket, const RunEvidence *evidence, KeeperReply *reply)
{
    Arena *arena = &ticket->arena;
    ObservedInputs inputs = OBSERVED_OF(evidence);
    const CachedRun *run = publish_under(ticket, &ticket->by_key, evidence, &inputs, reply);
    if (run)
        publish_counterpart(keeper, ticket, run, reply);
    if (ticket->policy.is_default && !uses_undeclared_source(&inputs))
        reply->plain_key = KEEPER_REPLY__PLAIN_KEY__WITH_MARK;
    if (!ticket->by_names.key || *evidence->doubt)
        return;

    ObservedInputs all =
        ticket_answer_all(keeper, ticket, (ObservedInputs){evidence->reads, evidence->n_reads});
    FOR_EACH (ObservedInput *input, inputs)
        LIST_ADD(arena, &all, input);
    publish_under(ticket, &ticket->by_names, evidence, &all, reply);
}

static bool has_group(const KeyParts *parts, uint64_t id)
{
    FOR_EACH_OF (uint64_t group, parts, groups)
        if (group == id)
            return true;
    return false;
}

/* Gives both sides the inputs of the groups that only they have. False if some cannot be had. */
static bool gather_inputs(Keeper *keeper, Ticket *ticket, const KeyParts *ours,
                          const KeeperRequest *request, InputRun *out)
{
    Arena *arena = &ticket->arena;
    const KeyParts *theirs = ticket->counterpart->parts;
    FOR_EACH_OF (uint64_t group, ours, groups)
        if (!has_group(theirs, group) && !key_parts_add_group(keeper->index, arena, group, out))
            return false;
    size_t lacking = 0;
    FOR_EACH_OF (uint64_t group, theirs, groups)
        lacking += !has_group(ours, group);
    for (size_t i = 0; lacking && i < request->n_items; i++, lacking--) {
        const InputRun *group =
            evidence_decode(arena, &input_run__descriptor, request->items[i]->value);
        if (!group)
            return false;
        FOR_EACH_OF (Input *input, group, inputs)
            FIELD_ADD(arena, theirs->action, inputs, input);
    }
    return lacking == 0;
}

static void compare(Keeper *keeper, Ticket *ticket, const KeyParts *ours,
                    const KeeperRequest *request, Changes *changes)
{
    Arena *arena = &ticket->arena;
    const CacheEntry *theirs = ticket->counterpart;
    InputRun own = INPUT_RUN__INIT;
    if (!gather_inputs(keeper, ticket, ours, request, &own)) {
        changes->basis = CHANGES__BASIS__PARTIAL;
        own.n_inputs = theirs->parts->action->n_inputs = 0;
    }
    changes_in_action(arena, theirs->parts->action, publish_with(ticket, own.inputs, own.n_inputs),
                      changes);
    if (theirs->profile != ticket->spawn.profile)
        changes_add(arena, changes, CHANGE__KIND__PROFILE, "");

    ObservedInputs then = OBSERVED_OF(theirs->runs[0]);
    ObservedInputs now = ticket_answer_all(keeper, ticket, then);
    changes_in_observed(arena, &then, &now, changes);
}

/* Says whether it has asked for any. */
static bool ask_for_groups(Ticket *ticket, const KeyParts *ours, KeeperReply *reply)
{
    const KeyParts *theirs = ticket->counterpart->parts;
    for (size_t i = 0; i < theirs->n_groups && reply->n_wanted < MOST_FETCHED_GROUPS; i++)
        if (!has_group(ours, theirs->groups[i]))
            FIELD_ADD(&ticket->arena, reply, wanted, group_key(&ticket->arena, theirs->groups[i]));
    return reply->n_wanted > 0;
}

void compare_with_cache(Keeper *keeper, Ticket *ticket, const KeeperRequest *request,
                        KeeperReply *reply)
{
    Arena *arena = &ticket->arena;
    bool is_first = !ticket->counterpart;
    if (is_first && request->n_items)
        ticket->counterpart = entry_decode(arena, request->items[0]->value);
    const KeyParts *ours = ticket->counterpart && ticket->counterpart->parts
                               ? key_parts_load(keeper->index, arena, ticket->spawn.parts)
                               : NULL;
    if (ours && is_first && ask_for_groups(ticket, ours, reply))
        return;

    Changes changes = CHANGES__INIT;
    if (ours)
        compare(keeper, ticket, ours, request, &changes);
    else
        changes.basis = CHANGES__BASIS__NONE;
    changes.n_changes = changes.n_changes < MOST_CHANGES ? changes.n_changes : MOST_CHANGES;
    ticket->spawn.missed = index_put_message(keeper->index, 0, &changes.base);
}
