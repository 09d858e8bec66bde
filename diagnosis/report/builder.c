#include "diagnosis/report/builder.h"

#include <stdlib.h>

#include "diagnosis/report/baseline.h"
#include "proto/codec/field.h"
#include "proto/codec/message.h"
#include "spawn/policy/finding_rules.h"

enum {
    MOST_COSTLY_ACTIONS = 10,
    MOST_UNUSED_TARGETS = 100,
};

ReportBuilder report_begin(Arena *arena)
{
    ReportBuilder builder = {
        .arena = arena,
        .report = message_new(arena, &report__descriptor),
        .coverage = coverage_new(arena),
    };
    builder.report->fail_on = FINDING__LEVEL__ERROR;
    builder.report->coverage = builder.coverage.coverage;
    builder.report->baseline = message_new(arena, &baseline_use__descriptor);
    builder.report->staging = message_new(arena, &staging__descriptor);
    builder.report->checkout = message_new(arena, &checkout__descriptor);
    return builder;
}

static const char *intern(ReportBuilder *builder, const char *string)
{
    return table_insert(builder->arena, &builder->strings, string, NULL)->key;
}

static Denial *keep_denial(ReportBuilder *builder, const Denial *denial)
{
    SCOPED_ARENA Arena scratch = arena_like(builder->arena);
    Text bytes = text_new(&scratch);
    message_encode(&denial->base, &bytes);
    Error ignored; /* what was just encoded decodes */
    return message_decode(builder->arena, &denial__descriptor, bytes.bytes, bytes.length, &ignored);
}

/* Besides its denial, a Finding holds only numbers, strings and lists of strings. */
static Finding *keep_finding(ReportBuilder *builder, const Finding *finding)
{
    Finding *copy = memcpy(ARENA_NEW(builder->arena, Finding), finding, sizeof(*finding));
    for (size_t i = 0; i < finding__descriptor.n_fields; i++) {
        Field *field = &finding__descriptor.fields[i];
        if (field->type != PROTOBUF_C_TYPE_STRING)
            continue;
        const void *values;
        size_t count = field_values(&finding->base, field, &values);
        void *slot = (char *)copy + field->offset;
        const char **strings = slot;
        if (field->label == PROTOBUF_C_LABEL_REPEATED) {
            strings = ARENA_ARRAY(builder->arena, const char *, count);
            *(const char ***)slot = strings;
        }
        for (size_t j = 0; j < count; j++)
            strings[j] = intern(builder, ((const char *const *)values)[j]);
    }
    if (finding->denial)
        copy->denial = keep_denial(builder, finding->denial);
    return copy;
}

/* Which of two findings with one identity is kept, whichever came first. */
static bool is_preferred(const Finding *a, const Finding *b)
{
    if (a->level != b->level)
        return a->level > b->level;
    if (a->guess != b->guess)
        return b->guess;
    const char *const fields[][2] = {
        {a->label, b->label},
        {a->mnemonic, b->mnemonic},
        {a->message, b->message},
        {a->via, b->via},
    };
    int order = 0;
    for (size_t i = 0; !order && i < COUNT_OF(fields); i++)
        order = strcmp(fields[i][0], fields[i][1]);
    for (size_t i = 0; !order && i < a->n_chain && i < b->n_chain; i++)
        order = strcmp(a->chain[i], b->chain[i]);
    return order < 0;
}

static void note_package_user(ReportBuilder *builder, const Finding *finding)
{
    TableEntry *users = table_insert(builder->arena, &builder->package_users, finding->cause, NULL);
    if (!users->value)
        users->value = ARENA_NEW(builder->arena, Table);
    table_add(builder->arena, users->value, finding->label);
}

static void add_finding(ReportBuilder *builder, const Finding *finding)
{
    if (finding_is(finding, RULE_HOST_LIBRARY) && *finding->label)
        note_package_user(builder, finding);

    /* Equal strings have one address, so the addresses can stand for them. */
    const char *identity[4] = {0};
    if (finding->level == FINDING__LEVEL__NOTE) {
        identity[0] = intern(builder, finding->cause);
    } else {
        identity[0] = intern(builder, finding->label);
        identity[1] = intern(builder, finding->mnemonic);
        identity[2] = intern(builder, finding->rule);
        identity[3] = intern(builder, finding->path);
    }
    TableEntry *entry =
        table_insert_bytes(builder->arena, &builder->findings, identity, sizeof(identity), NULL);
    if (!entry->value || is_preferred(finding, entry->value))
        entry->value = keep_finding(builder, finding);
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
    int order = unread_compare_times(a->run_micros, b->run_micros);
    if (order)
        return order;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return strcmp(a->label, b->label);
}

/* Keeps the first `most` of all that is offered, in order. `keep` makes the lasting copy. */
#define RANK(arena, list, count, most, compare, candidate, keep)                                   \
    do {                                                                                           \
        if ((count) == (most) && compare(&(candidate), &(list)[(most)-1]) >= 0)                    \
            break;                                                                                 \
        if ((count) == (most))                                                                     \
            (count)--;                                                                             \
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

static StagingCost *keep_cost(ReportBuilder *builder, StagingCost cost, const char *name)
{
    cost.name = intern(builder, name);
    return memcpy(ARENA_NEW(builder->arena, StagingCost), &cost, sizeof(cost));
}

static void add_cost(ReportBuilder *builder, const Record *record)
{
    StagingCost cost = STAGING_COST__INIT, *own = &cost;
    TableEntry *sum =
        table_insert(builder->arena, &builder->mnemonics, record->action->mnemonic, NULL);
    sum->value = sum->value ?: keep_cost(builder, cost, sum->key);
    add_to_cost(sum->value, record);
    table_insert(builder->arena, &builder->run_micros, record->action->label, NULL)->number +=
        record->timings->run_micros;

    Staging *staging = builder->report->staging;
    cost.name = record->action->label;
    add_to_cost(own, record);
    RANK(builder->arena, staging->actions, staging->n_actions, MOST_COSTLY_ACTIONS, compare_costs,
         own, keep_cost(builder, cost, cost.name));
}

void report_add_record(ReportBuilder *builder, const Record *record, const Diagnosis *diagnosis)
{
    if (coverage_add_record(&builder->coverage, record, diagnosis) && !record->action->fetch)
        add_cost(builder, record);
    for (size_t i = 0; i < diagnosis->n_findings; i++)
        add_finding(builder, diagnosis->findings[i]);
    for (size_t i = 0; i < record->n_shared_parts; i++)
        table_add(builder->arena, &builder->shared_parts, record->shared_parts[i]);
    if (!builder->workspace || strcmp(record->action->workspace, builder->workspace) < 0)
        builder->workspace = intern(builder, record->action->workspace);
}

void report_add_facts(ReportBuilder *builder, const FactIndex *facts)
{
    if (facts)
        ARENA_PUSH(builder->arena, builder->facts.items, builder->facts.count, facts);
}

void report_add_notes(ReportBuilder *builder, const Table *causes)
{
    for (size_t i = 0; i < causes->count; i++)
        table_insert(builder->arena, &builder->note_targets, causes->entries[i].key, NULL)
            ->number++;
}

static void keep_strings(ReportBuilder *builder, const Strings *strings, const char ***items,
                         size_t *count)
{
    for (size_t i = 0; i < strings->count; i++)
        ARENA_PUSH(builder->arena, *items, *count, intern(builder, strings->items[i]));
}

static uint64_t run_micros_of(const ReportBuilder *builder, const char *label)
{
    const TableEntry *entry = table_find(&builder->run_micros, label);
    return entry ? entry->number : 0;
}

static UnusedInputs *keep_unused(ReportBuilder *builder, const UnusedOfTarget *unused,
                                 const Strings *entries)
{
    UnusedInputs *kept = message_new(builder->arena, &unused_inputs__descriptor);
    kept->label = intern(builder, unused->label);
    kept->count = unused->unused_count;
    kept->run_micros = run_micros_of(builder, unused->label);
    kept->input_count = unused->input_count;
    keep_strings(builder, &unused->examples, &kept->paths, &kept->n_paths);
    keep_strings(builder, entries, &kept->entries, &kept->n_entries);
    return kept;
}

void report_add_unused(ReportBuilder *builder, const UnusedOfTarget *unused, const Strings *entries)
{
    Report *report = builder->report;
    const UnusedInputs *candidate =
        &(UnusedInputs){.label = unused->label,
                        .count = unused->unused_count,
                        .run_micros = run_micros_of(builder, unused->label)};
    RANK(builder->arena, report->unused_inputs, report->n_unused_inputs, MOST_UNUSED_TARGETS,
         compare_unused, candidate, keep_unused(builder, unused, entries));
}

void report_close(ReportBuilder *builder)
{
    Report *report = builder->report;
    for (size_t i = 0; i < builder->findings.count; i++) {
        SCOPED_ARENA Arena scratch = arena_like(builder->arena);
        Finding *finding = builder->findings.entries[i].value;
        finding->fingerprint =
            arena_string(builder->arena, baseline_fingerprint(&scratch, finding));
        ARENA_PUSH(builder->arena, report->findings, report->n_findings, finding);
    }

    unread_close(builder->arena, &builder->unread, report);

    Staging *staging = report->staging;
    for (size_t i = 0; i < builder->mnemonics.count; i++)
        ARENA_PUSH(builder->arena, staging->mnemonics, staging->n_mnemonics,
                   builder->mnemonics.entries[i].value);
    if (staging->n_mnemonics)
        qsort(staging->mnemonics, staging->n_mnemonics, sizeof(void *), compare_costs);
}
