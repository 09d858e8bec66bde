#include "diagnosis/report/builder.h"

#include <sys/param.h>
#include <xxhash.h>

#include "diagnosis/report/baseline.h"
#include "proto/codec/field.h"
#include "proto/codec/message.h"
#include "spawn/policy/finding_rules.h"

enum {
    MOST_COSTLY_ACTIONS = 10,
    MOST_UNUSED_TARGETS = 100,
    MOST_UNUSED_EXAMPLES = 20,
    MANY_FINDINGS = 10000,
    SIZE_OF_A_COPY = 1000, /* of a finding, with its strings and their places in the tables */
};

ReportBuilder report_begin(Arena *arena)
{
    ReportBuilder builder = {
        .arena = arena,
        .report = message_new(arena, &report__descriptor),
        .coverage = {.arena = arena, .coverage = message_new(arena, &coverage__descriptor)},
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

/* A deep copy of a message whose fields are numbers, strings and more such messages. */
static void *keep(ReportBuilder *builder, const ProtobufCMessage *message)
{
    const ProtobufCMessageDescriptor *type = message->descriptor;
    char *copy = memcpy(arena_allocate(builder->arena, 1, type->sizeof_message), message,
                        type->sizeof_message);
    for (Field *field = type->fields; field < type->fields + type->n_fields; field++) {
        bool is_text = field->type == PROTOBUF_C_TYPE_STRING;
        if (!is_text && field->type != PROTOBUF_C_TYPE_MESSAGE)
            continue;
        const void *values;
        size_t count = field_values(message, field, &values);
        const void **slots = (const void **)(copy + field->offset);
        if (field->label == PROTOBUF_C_LABEL_REPEATED)
            slots = *(void **)slots = count ? ARENA_ARRAY(builder->arena, void *, count) : NULL;
        for (size_t i = 0; i < count; i++) {
            const void *value = ((const void *const *)values)[i];
            slots[i] = is_text ? (const void *)intern(builder, value) : keep(builder, value);
        }
    }
    return copy;
}

/* Of two findings with one identity, the same is kept whichever came first. */
static bool is_preferred(const Finding *a, const Finding *b)
{
    int order = COMPARE(b->level, a->level) ?: a->guess - b->guess;
    order = order ?: strcmp(a->label, b->label) ?: strcmp(a->mnemonic, b->mnemonic);
    order = order ?: strcmp(a->message, b->message) ?: strcmp(a->via, b->via);
    for (size_t i = 0; !order && i < a->n_chain && i < b->n_chain; i++)
        order = strcmp(a->chain[i], b->chain[i]);
    return order < 0;
}

/* A note is listed once for its cause, and any other finding once for its target and mnemonic. */
static XXH128_hash_t identity_of(const Finding *finding)
{
    if (finding->level == FINDING__LEVEL__NOTE)
        return XXH3_128bits(finding->cause, strlen(finding->cause));
    uint64_t seed =
        string_hash(string_hash(string_hash(0, finding->label), finding->mnemonic), finding->rule);
    return XXH3_128bits_withSeed(finding->path, strlen(finding->path), seed);
}

static void add_finding(ReportBuilder *builder, Finding *finding, bool lasts)
{
    Arena *arena = builder->arena;
    if (finding_is(finding, RULE_HOST_LIBRARY) && *finding->label)
        table_add(arena,
                  table_obtain(arena, &builder->package_users, finding->cause, sizeof(Table)),
                  finding->label);
    XXH128_hash_t identity = identity_of(finding);
    TableEntry *entry =
        table_insert_bytes(arena, &builder->findings, &identity, sizeof(identity), NULL);
    if (!entry->value || is_preferred(finding, entry->value))
        entry->value = lasts ? finding : keep(builder, &finding->base);
}

static uint64_t overhead(const StagingCost *cost)
{
    return cost->stage_micros + cost->collect_micros + cost->dispose_micros;
}

static int compare_costs(const void *left, const void *right)
{
    const StagingCost *a = *(StagingCost *const *)left, *b = *(StagingCost *const *)right;
    return COMPARE(overhead(b), overhead(a)) ?: strcmp(a->name, b->name);
}

static int compare_unused(const void *left, const void *right)
{
    const UnusedInputs *a = *(UnusedInputs *const *)left, *b = *(UnusedInputs *const *)right;
    int order = unread_compare_times(a->run_micros, b->run_micros);
    return order ?: COMPARE(b->count, a->count) ?: strcmp(a->label, b->label);
}

/* A sorted list of messages, which holds the first `most` of all that were offered to it. */
static void rank(ReportBuilder *builder, void *field, size_t *count, size_t most,
                 const ProtobufCMessage *candidate, int (*compare)(const void *, const void *))
{
    void ***list = field;
    if (*count == most && compare(&candidate, &(*list)[most - 1]) >= 0)
        return;
    *count = MIN(*count, most - 1);
    ARENA_PUSH(builder->arena, *list, *count, keep(builder, candidate));
    sort_pointers(*list, *count, compare);
}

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

static void add_cost(ReportBuilder *builder, const Record *record)
{
    const Action *action = record->action;
    StagingCost cost = STAGING_COST__INIT;
    cost.name = action->mnemonic;
    TableEntry *sum = table_insert(builder->arena, &builder->mnemonics, action->mnemonic, NULL);
    sum->value = sum->value ?: keep(builder, &cost.base);
    add_to_cost(sum->value, record);
    table_insert(builder->arena, &builder->run_micros, action->label, NULL)->number +=
        record->timings->run_micros;

    Staging *staging = builder->report->staging;
    cost.name = action->label;
    add_to_cost(&cost, record);
    rank(builder, &staging->actions, &staging->n_actions, MOST_COSTLY_ACTIONS, &cost.base,
         compare_costs);
}

void report_add_record(ReportBuilder *builder, const Record *record, const Diagnosis *diagnosis,
                       Arena *holder)
{
    size_t size_of_copies = diagnosis->n_findings * SIZE_OF_A_COPY;
    bool lasts =
        holder && diagnosis->n_findings > MANY_FINDINGS && size_of_copies > holder->size / 2;
    if (lasts)
        arena_adopt(builder->arena, holder);
    if (coverage_add_record(&builder->coverage, record, diagnosis) && !record->action->fetch)
        add_cost(builder, record);
    FOR_EACH_OF (Finding *finding, diagnosis, findings)
        add_finding(builder, finding, lasts);
    table_add_all(builder->arena, &builder->shared_parts, STRINGS_OF(record, shared_parts));
    if (!builder->workspace || strcmp(record->action->workspace, builder->workspace) < 0)
        builder->workspace = intern(builder, record->action->workspace);
}

void report_add_notes(ReportBuilder *builder, const Table *causes)
{
    FOR_EACH_ENTRY (entry, causes)
        table_insert(builder->arena, &builder->note_targets, entry->key, NULL)->number++;
}

void report_add_unused(ReportBuilder *builder, const InputUsage *usage, const Strings *entries)
{
    Report *report = builder->report;
    const TableEntry *run_micros = table_find(&builder->run_micros, usage->label);
    UnusedInputs unused = UNUSED_INPUTS__INIT;
    unused.label = usage->label;
    unused.count = usage->unused.count;
    unused.input_count = usage->unused.count + usage->used.count;
    unused.run_micros = run_micros ? run_micros->number : 0;
    unused.paths = usage->unused.items;
    unused.n_paths = MIN(usage->unused.count, MOST_UNUSED_EXAMPLES);
    FIELD_SET(&unused, entries, *entries);
    rank(builder, &report->unused_inputs, &report->n_unused_inputs, MOST_UNUSED_TARGETS,
         &unused.base, compare_unused);
}

void report_close(ReportBuilder *builder)
{
    Report *report = builder->report;
    FOR_EACH_ENTRY (entry, &builder->findings) {
        SCOPED_ARENA Arena scratch = arena_like(builder->arena);
        Finding *finding = entry->value;
        finding->fingerprint =
            arena_string(builder->arena, baseline_fingerprint(&scratch, finding));
        FIELD_ADD(builder->arena, report, findings, finding);
    }

    unread_close(builder);

    Staging *staging = report->staging;
    FOR_EACH_ENTRY (entry, &builder->mnemonics)
        FIELD_ADD(builder->arena, staging, mnemonics, entry->value);
    sort_pointers(staging->mnemonics, staging->n_mnemonics, compare_costs);
}
