#include "diagnosis/report/tally.h"

#include <stdlib.h>

#include "diagnosis/report/baseline.h"
#include "proto/field.h"
#include "proto/message.h"

enum {
    MOST_COSTLY_ACTIONS = 10,
    MOST_UNUSED_TARGETS = 100,
};

Tally tally_new(Arena *arena)
{
    Tally tally = {
        .arena = arena,
        .report = message_new(arena, &report__descriptor),
        .ledger = ledger_new(arena),
    };
    tally.report->coverage = tally.ledger.coverage;
    tally.report->baseline = message_new(arena, &baseline_use__descriptor);
    tally.report->staging = message_new(arena, &staging__descriptor);
    return tally;
}

static const char *intern(Tally *tally, const char *string)
{
    return table_insert(tally->arena, &tally->strings, string, NULL)->key;
}

/* A Finding holds only numbers, strings and lists of strings. */
static Finding *keep_finding(Tally *tally, const Finding *finding)
{
    Finding *copy = memcpy(ARENA_NEW(tally->arena, Finding), finding, sizeof(*finding));
    for (size_t i = 0; i < finding__descriptor.n_fields; i++) {
        Field *field = &finding__descriptor.fields[i];
        if (field->type != PROTOBUF_C_TYPE_STRING)
            continue;
        const void *values;
        size_t count = field_values(&finding->base, field, &values);
        void *slot = (char *)copy + field->offset;
        const char **strings = slot;
        if (field->label == PROTOBUF_C_LABEL_REPEATED)
            strings = *(const char ***)slot = ARENA_ARRAY(tally->arena, const char *, count);
        for (size_t j = 0; j < count; j++)
            strings[j] = intern(tally, ((const char *const *)values)[j]);
    }
    return copy;
}

/* Which of two findings with one identity is kept, whichever came first. */
static bool is_preferred(const Finding *a, const Finding *b)
{
    if (a->level != b->level)
        return a->level > b->level;
    int order = strcmp(a->label, b->label) ?: strcmp(a->mnemonic, b->mnemonic);
    order = order ?: strcmp(a->message, b->message) ?: strcmp(a->via, b->via);
    for (size_t i = 0; !order && i < a->n_chain && i < b->n_chain; i++)
        order = strcmp(a->chain[i], b->chain[i]);
    return order < 0;
}

static void add_finding(Tally *tally, const Finding *finding)
{
    /* Equal strings have one address, so the addresses can stand for them. */
    const char *identity[4] = {0};
    if (finding->level == FINDING__LEVEL__NOTE) {
        identity[0] = intern(tally, finding->cause);
    } else {
        identity[0] = intern(tally, finding->label);
        identity[1] = intern(tally, finding->mnemonic);
        identity[2] = intern(tally, finding->rule);
        identity[3] = intern(tally, finding->path);
    }
    TableEntry *entry =
        table_insert_bytes(tally->arena, &tally->findings, identity, sizeof(identity), NULL);
    if (!entry->value || is_preferred(finding, entry->value))
        entry->value = keep_finding(tally, finding);
}

static uint64_t overhead(const StagingCost *cost)
{
    return cost->stage_micros + cost->collect_micros + cost->dispose_micros;
}

static int compare_costs(const void *left, const void *right)
{
    const StagingCost *a = *(StagingCost *const *)left, *b = *(StagingCost *const *)right;
    if (overhead(a) != overhead(b))
        return overhead(a) > overhead(b) ? -1 : 1;
    return strcmp(a->name, b->name);
}

static int compare_unused(const void *left, const void *right)
{
    const UnusedInputs *a = *(UnusedInputs *const *)left, *b = *(UnusedInputs *const *)right;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return strcmp(a->label, b->label);
}

/* Keeps the first `most` of all that is offered, in order. `keep` makes the lasting copy. */
#define RANK(arena, list, count, most, compare, candidate, keep)                                   \
    do {                                                                                           \
        if ((count) == (most) && compare(&(candidate), &(list)[(most)-1]) >= 0)                    \
            break;                                                                                 \
        (count) -= (count) == (most);                                                              \
        ARENA_PUSH(arena, list, count, keep);                                                      \
        qsort(list, count, sizeof(*(list)), compare);                                              \
    } while (0)

static void add_to_cost(StagingCost *cost, const Record *record)
{
    cost->actions++;
    cost->entries += record->presentation->entries;
    cost->reused_entries += record->presentation->reused_entries;
    cost->stage_micros += record->timings->stage_micros;
    cost->run_micros += record->timings->run_micros;
    cost->collect_micros += record->timings->collect_micros;
    cost->dispose_micros += record->timings->dispose_micros;
}

static StagingCost *keep_cost(Tally *tally, StagingCost cost, const char *name)
{
    cost.name = intern(tally, name);
    return memcpy(ARENA_NEW(tally->arena, StagingCost), &cost, sizeof(cost));
}

static void add_cost(Tally *tally, const Record *record)
{
    StagingCost cost = STAGING_COST__INIT, *own = &cost;
    TableEntry *sum = table_insert(tally->arena, &tally->mnemonics, record->action->mnemonic, NULL);
    sum->value = sum->value ?: keep_cost(tally, cost, sum->key);
    add_to_cost(sum->value, record);

    Staging *staging = tally->report->staging;
    cost.name = record->action->label;
    add_to_cost(own, record);
    RANK(tally->arena, staging->actions, staging->n_actions, MOST_COSTLY_ACTIONS, compare_costs,
         own, keep_cost(tally, cost, cost.name));
}

void tally_add_record(Tally *tally, const Record *record, const Diagnosis *diagnosis)
{
    if (ledger_add_record(&tally->ledger, record, diagnosis))
        add_cost(tally, record);
    for (size_t i = 0; i < diagnosis->n_findings; i++)
        add_finding(tally, diagnosis->findings[i]);
    for (size_t i = 0; i < record->n_shared_parts; i++)
        table_add(tally->arena, &tally->shared_parts, record->shared_parts[i]);
    if (!tally->workspace || strcmp(record->action->workspace, tally->workspace) < 0)
        tally->workspace = intern(tally, record->action->workspace);
}

void tally_add_notes(Tally *tally, const Table *causes)
{
    for (size_t i = 0; i < causes->count; i++)
        table_insert(tally->arena, &tally->note_targets, causes->entries[i].key, NULL)->number++;
}

static UnusedInputs *keep_unused(Tally *tally, const UnusedOfTarget *unused)
{
    UnusedInputs *kept = message_new(tally->arena, &unused_inputs__descriptor);
    kept->label = intern(tally, unused->label);
    kept->count = unused->unused_count;
    kept->input_count = unused->input_count;
    for (size_t i = 0; i < unused->examples.count; i++)
        ARENA_PUSH(tally->arena, kept->paths, kept->n_paths,
                   intern(tally, unused->examples.items[i]));
    return kept;
}

void tally_add_unused(Tally *tally, const UnusedOfTarget *unused)
{
    Report *report = tally->report;
    const UnusedInputs *candidate =
        &(UnusedInputs){.label = unused->label, .count = unused->unused_count};
    RANK(tally->arena, report->unused_inputs, report->n_unused_inputs, MOST_UNUSED_TARGETS,
         compare_unused, candidate, keep_unused(tally, unused));
}

void tally_close(Tally *tally)
{
    Report *report = tally->report;
    for (size_t i = 0; i < tally->findings.count; i++) {
        SCOPED_ARENA Arena scratch = arena_like(tally->arena);
        Finding *finding = tally->findings.entries[i].value;
        finding->fingerprint = arena_string(tally->arena, baseline_fingerprint(&scratch, finding));
        ARENA_PUSH(tally->arena, report->findings, report->n_findings, finding);
    }

    Staging *staging = report->staging;
    for (size_t i = 0; i < tally->mnemonics.count; i++)
        ARENA_PUSH(tally->arena, staging->mnemonics, staging->n_mnemonics,
                   tally->mnemonics.entries[i].value);
    if (staging->n_mnemonics)
        qsort(staging->mnemonics, staging->n_mnemonics, sizeof(void *), compare_costs);
}
