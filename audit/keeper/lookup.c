/*
 * Finding a result in the cache, in two steps. The action's entry lists the paths that its runs
 * used. Their states on this machine then give the salt of a result that agrees with it, so one
 * that does not agree cannot be found at all.
 */
#include <inttypes.h>

#include "audit/job/request.h"
#include "audit/keeper/entry.h"
#include "audit/keeper/steps.h"
#include "audit/why/changes.h"
#include "proto/action.h"
#include "proto/codec/message.h"

uint64_t ticket_answer(Keeper *keeper, Ticket *ticket, const ObservedInput *input)
{
    if (input->place != OBSERVED_INPUT__PLACE__INPUT) {
        bool is_being_built = input->place == OBSERVED_INPUT__PLACE__OUTPUT_BASE;
        return index_answer(keeper->index, index_question(keeper->index, input), is_being_built);
    }
    if (ticket->inputs.count == 0)
        FOR_EACH_OF (const Input *own, ticket->action, inputs)
            table_insert(&ticket->arena, &ticket->inputs, own->path, NULL)->number = own->digest;
    const TableEntry *declared = table_find(&ticket->inputs, input->path);
    return declared ? declared->number : STATE_UNKNOWN;
}

ObservedInputs ticket_answer_all(Keeper *keeper, Ticket *ticket, ObservedInputs inputs)
{
    ObservedInputs now = {ARENA_ARRAY(&ticket->arena, ObservedInput *, inputs.count), 0};
    FOR_EACH (const ObservedInput *then, inputs) {
        ObservedInput *input = now.items[now.count++] = ARENA_NEW(&ticket->arena, ObservedInput);
        *input = *then;
        input->state = ticket_answer(keeper, ticket, then);
    }
    return now;
}

Offer *offer_for(Ticket *ticket, const FoundEntry *found, uint64_t run,
                 const ObservedInputs *inputs)
{
    XXH128_hash_t sum = XXH3_128bits_withSeed(found->key, strlen(found->key), run);
    FOR_EACH (const ObservedInput *input, *inputs) {
        if (!observed_input_counts(input))
            continue;
        if (input->state == STATE_UNKNOWN)
            return NULL;
        const uint64_t numbers[] = {input->place, input->aspect, input->state};
        XXH128_hash_t hash = XXH3_128bits_withSeed(input->path, strlen(input->path),
                                                   XXH3_64bits(numbers, sizeof(numbers)));
        sum.low64 += hash.low64;
        sum.high64 += hash.high64;
    }
    Offer *offer = message_new(&ticket->arena, &offer__descriptor);
    offer->salt = arena_printf(&ticket->arena, "spinney %016" PRIx64 "%016" PRIx64,
                               (uint64_t)sum.high64, (uint64_t)sum.low64);
    offer->without_inputs = found == &ticket->by_names;
    return offer;
}

/* The same spawn as it last ended before this build. Also counts its attempts in this one. */
static const IndexedSpawn *find_earlier(const Keeper *keeper, Ticket *ticket)
{
    const IndexedAction *action = table_get(&keeper->index->actions, ticket->spawn.primary_output);
    if (!action)
        return NULL;
    bool has_begun = action->build == keeper->index->build;
    for (size_t i = 0; has_begun && i < action->spawns.count; i++)
        ticket->attempt += action->spawns.items[i]->name == ticket->spawn.name;
    const IndexedSpawns *before = has_begun ? &action->earlier : &action->spawns;
    for (size_t i = before->count; i-- > 0;)
        if (before->items[i]->name == ticket->spawn.name)
            return before->items[i];
    return NULL;
}

/* One upgrade changes hundreds of files, so it is told of by the first that an action used. */
static void announce_changes(Keeper *keeper, Ticket *ticket, const IndexedSpawn *before,
                             KeeperReply *reply)
{
    Arena *arena = &ticket->arena;
    if (!first_outdated(keeper, before, false))
        return;
    ObservedInputs then = index_facts_of(keeper->index, arena, before);
    ObservedInputs now = ticket_answer_all(keeper, ticket, then);
    Changes changes = CHANGES__INIT;
    changes_in_observed(arena, &then, &now, &changes);
    ticket->spawn.outdated = index_put_message(keeper->index, 0, &changes.base);

    const Change *first = NULL;
    size_t more = 0;
    FOR_EACH_OF (const Change *change, &changes, changes) {
        if (!table_add(keeper->arena, &keeper->announced, change->subject))
            continue;
        more += first != NULL;
        first = first ?: change;
    }
    bool is_new_cause = first && first == changes.changes[0];
    const char *others = more ? arena_printf(arena, " (and %zu more)", more) : "";
    if (is_new_cause)
        notices_inform(arena, reply->reply,
                       "spinney: %s%s, so what used it is out of date, such as %s",
                       change_in_words(arena, first), others, ticket->spawn.label);
}

static bool may_key_on_reads(const Keeper *keeper, const Ticket *ticket)
{
    const BuildSettings *settings = keeper->settings;
    return FIELD_HAS(settings, key_on_reads, ticket->action->mnemonic) &&
           !ticket->spawn.unconfined && ticket->attempt == 0 &&
           !action_has_tag(ticket->action, "external") && !action_supports_workers(ticket->action);
}

/* What is known to have undeclared inputs is not taken on trust. */
static bool may_take_unchecked(Keeper *keeper, Ticket *ticket, const IndexedSpawn *before)
{
    if (keeper_is_strict(keeper) || !ticket->policy.is_default)
        return false;
    return !before || (before->standing != INDEXED_SPAWN__STANDING__DOUBTFUL &&
                       !has_observed_inputs(keeper->index, before));
}

/* Without observed inputs, only a known finding keeps the gate from using the cache. */
static KeeperReply__PlainKey as_bazel_does(Keeper *keeper, Ticket *ticket,
                                           const IndexedSpawn *before)
{
    Diagnosis *diagnosis = before ? index_diagnosis(keeper->index, &ticket->arena, before) : NULL;
    bool must_run = keeper->audits || (before && before->failed && keeper->gate.fails) ||
                    (diagnosis && judge_objection(keeper, &ticket->arena, before, diagnosis));
    return must_run ? KEEPER_REPLY__PLAIN_KEY__NO : KEEPER_REPLY__PLAIN_KEY__AS_BAZEL_DOES;
}

static void plan_lookup(Keeper *keeper, Ticket *ticket, const IndexedSpawn *before,
                        KeeperReply *reply)
{
    Arena *arena = &ticket->arena;
    ticket->by_key.key = entry_key(arena, "key", ticket->hashes.whole, ticket->spawn.profile);
    reply->key_on_reads = ticket->spawn.keyed_on_reads = may_key_on_reads(keeper, ticket);
    if (reply->key_on_reads)
        ticket->by_names.key =
            entry_key(arena, "names", key_parts_hash_names(ticket->action), ticket->spawn.profile);
    /* A command that the policy forbids must get as far as being refused. */
    if (ticket->policy.resolved.ruling->decision != RULING__DECISION__ALLOW)
        return;
    if (ticket->by_names.key)
        FIELD_ADD(arena, reply, wanted, ticket->by_names.key);
    FIELD_ADD(arena, reply, wanted, ticket->by_key.key);
    reply->counterpart = entry_counterpart_key(arena, ticket->action);
    if (may_take_unchecked(keeper, ticket, before))
        reply->plain_key = KEEPER_REPLY__PLAIN_KEY__WITH_MARK;
}

/* A gated build would have taken it if it could, and no build takes a worker's. */
static void plan_other(Keeper *keeper, Ticket *ticket, KeeperReply *reply)
{
    if (!keeper_is_strict(keeper) && !action_supports_workers(ticket->action))
        return;
    ticket->spawn.standing = INDEXED_SPAWN__STANDING__UNTRACEABLE;
    reply->refusal = judge_objection(keeper, &ticket->arena, &ticket->spawn, NULL) ?: "";
}

int plan_spawn(Keeper *keeper, Ticket *ticket, KeeperReply *reply, Error *error)
{
    const KeeperRequest *plan = ticket->plan;
    const Action *action = ticket->action;
    IndexedSpawn *spawn = &ticket->spawn;
    if (profile_key_of(&ticket->arena, &keeper->profiles, action, &ticket->policy, error) < 0)
        return -1;
    indexed_spawn__init(spawn);
    spawn->unconfined = plan->runner != KEEPER_REQUEST__RUNNER__SPINNEY ||
                        plan->about->task == STRATEGY_REQUEST__TASK__UNSANDBOXED;
    if (spawn->unconfined) {
        ticket->policy.key = keeper->profiles.default_key;
        ticket->policy.is_default = true;
    }
    ticket->hashes = key_parts_hash(action);
    spawn->primary_output = plan->primary_output;
    spawn->build = keeper->index->build;
    spawn->position = UINT32_MAX;
    spawn->label = action->label;
    spawn->mnemonic = action->mnemonic;
    spawn->name = ticket->hashes.name;
    spawn->key = ticket->hashes.whole.low64;
    spawn->parts = key_parts_store(keeper->index, action);
    spawn->profile = ticket->policy.key;
    spawn->strategies = keeper->strategies;

    const IndexedSpawn *earlier = find_earlier(keeper, ticket);
    reply->attempt = ticket->attempt;
    if (earlier && keeper->settings->observed_inputs)
        announce_changes(keeper, ticket, earlier, reply);
    const IndexedSpawn *before = earlier && earlier->key == spawn->key ? earlier : NULL;
    bool is_traceable_there = plan->platform && plan_remote(keeper, ticket, reply);
    if (plan->runner == KEEPER_REQUEST__RUNNER__OTHER ||
        (plan->runner == KEEPER_REQUEST__RUNNER__REMOTE && !is_traceable_there))
        plan_other(keeper, ticket, reply);
    else if (plan->has_cache && keeper->settings->observed_inputs)
        plan_lookup(keeper, ticket, before, reply);
    else if (plan->has_cache)
        reply->plain_key = as_bazel_does(keeper, ticket, before);
    return 0;
}

bool candidate_judge(Keeper *keeper, Ticket *ticket, Candidate *candidate)
{
    if (candidate->is_judged)
        return true;
    const Record *record = judge_unpack(keeper, &ticket->arena, candidate->run->record,
                                        ticket->action, &ticket->policy);
    if (record)
        candidate->diagnosis = judge_record(&ticket->arena, record, &ticket->policy);
    return candidate->is_judged = record != NULL;
}

/* Returns the first observed input that differs from the run's, or NULL. */
static const ObservedInput *answer_run(Keeper *keeper, Ticket *ticket, Candidate *candidate)
{
    const CachedRun *run = candidate->run;
    const ObservedInput *first = NULL;
    candidate->observed = ticket_answer_all(keeper, ticket, OBSERVED_OF(run));
    candidate->is_judged =
        run->judged_by == judged_by(keeper, ticket->policy.resolved.digest, &ticket->spawn);
    for (size_t i = 0; i < run->n_observed; i++) {
        const ObservedInput *then = run->observed[i];
        if (candidate->observed.items[i]->state == then->state || then->state == STATE_UNKNOWN)
            continue;
        if (observed_input_counts(then))
            first = first ?: then;
        else
            candidate->is_judged = false;
    }
    return first;
}

Candidate *candidate_for(const Ticket *ticket, const Offer *offer)
{
    FOR_EACH (Candidate *candidate, ticket->candidates)
        if (string_equal(candidate->offer->salt, offer->salt))
            return candidate;
    return NULL;
}

/* A result that would fail the gate is made again instead, which leaves a Record to look into. */
static bool may_be_used(Keeper *keeper, Ticket *ticket, Candidate *candidate)
{
    if (!keeper_is_strict(keeper))
        return true;
    if (keeper->audits)
        return candidate->run->record.len > 0;
    return candidate_judge(keeper, ticket, candidate) &&
           !judge_objection(keeper, &ticket->arena, &ticket->spawn, candidate->diagnosis);
}

int match_entry(Keeper *keeper, Ticket *ticket, const CacheItem *item, KeeperReply *reply,
                Error *error)
{
    Arena *arena = &ticket->arena;
    bool by_names = ticket->by_names.key && string_equal(item->key, ticket->by_names.key);
    FoundEntry *found = by_names ? &ticket->by_names : &ticket->by_key;
    CacheEntry *entry = found->key ? entry_decode(arena, item->value) : NULL;
    found->entry = entry ?: found->entry;
    for (size_t i = 0; entry && i < entry->n_runs; i++) {
        Candidate candidate = {.run = entry->runs[i], .diagnosis = entry->runs[i]->diagnosis};
        const ObservedInput *differs = answer_run(keeper, ticket, &candidate);
        if (differs && !by_names && !ticket->lost_to && observed_input_is_of_host(differs))
            ticket->lost_to = state_display(arena, differs);
        candidate.offer = offer_for(ticket, found, candidate.run->id, &candidate.observed);
        if (!candidate.offer || candidate_for(ticket, candidate.offer) ||
            !may_be_used(keeper, ticket, &candidate))
            continue;
        LIST_ADD(arena, &ticket->candidates, candidate);
        /* An earlier run with these paths may have had our states, but one that agrees is surer. */
        FIELD_ADD(arena, reply, offers, candidate.offer);
        if (!differs) {
            reply->offers[reply->n_offers - 1] = reply->offers[0];
            reply->offers[0] = candidate.offer;
        }
    }
    if (!reply->n_offers)
        return 0;
    /* Bazel may have a hit before its NOTE comes. If we are killed then, it must be forgotten. */
    index_settle(keeper->index, ticket->spawn.primary_output, keeper->index->build, 0);
    return index_flush(keeper->index, error);
}
