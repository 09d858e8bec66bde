#include "audit/build/gather.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>

#include "audit/remote/hosts.h"
#include "audit/remote/wrap.h"
#include "base/processors.h"
#include "bazel/client/workspace.h"
#include "diagnosis/diagnose.h"
#include "diagnosis/survey/host/roots.h"
#include "diagnosis/survey/host/view.h"
#include "proto/codec/message.h"
#include "proto/store/migration.h"
#include "proto/store/record_file.h"

enum {
    MOST_THREADS = 4, /* each holds a Record, which may be large */
    SAMPLED_RECORDS = 200,
};

typedef struct {
    RecordEntry entry;
    const DiagnoseOptions *options; /* of its folder; NULL if no index says what its host was */
    HostInventory *inventory;       /* that index's, or NULL */
} Item;

typedef LIST(const Item) TargetRecords;
typedef LIST(TargetRecords) Targets;

typedef struct {
    Arena pattern; /* for scratch arenas; the builder's own is only for the holder of the lock */
    const GatherOptions *options;
    HostView host;        /* this machine; it changes only between rounds */
    const char *checkout; /* for the Records of `wrap`; NULL if none is at hand */
    Targets round;
    bool last_round;
    size_t next; /* in the round; atomic */

    pthread_mutex_t lock; /* guards what follows */
    Targets deferred;     /* they read host files that are not in the inventory yet */
    size_t done, total;
    RemoteHosts remote_hosts;
    ReportBuilder builder;
} Gathering;

/* What is worked out over all of one target's Records. */
typedef struct {
    Arena arena;
    Table note_causes;
    TargetInputs inputs;
} TargetSums;

/* Says whether the Record could be dealt with in this round. */
static bool gather_record(Gathering *gathering, const Item *item, TargetSums *sums)
{
    SCOPED_ARENA Arena scratch = arena_like(&gathering->pattern);
    Error error;
    Record *record = record_read(&scratch, item->entry.path, &error);
    if (!record) {
        pthread_mutex_lock(&gathering->lock);
        coverage_add_damage(&gathering->builder.coverage, error.message);
        pthread_mutex_unlock(&gathering->lock);
        return true;
    }
    if (!item->options && !gathering->last_round &&
        !host_view_knows(&scratch, &gathering->host, record))
        return false;

    record_migrate_owners(record, item->inventory ?: gathering->host.inventory);
    DiagnoseOptions local = {.rules = gathering->options->rules, .host = gathering->host.index};
    DiagnoseOptions how = item->options ? *item->options : local;
    if (record->remote) {
        how.host = inventory_index(&scratch, record->remote->inventory);
        wrap_survey_checkout(&scratch, record, gathering->checkout, how.rules);
    }
    const Diagnosis *diagnosis = diagnose(&scratch, record, &how);
    FOR_EACH_OF (const Finding *finding, diagnosis, findings)
        if (finding->level == FINDING__LEVEL__NOTE)
            table_add(&sums->arena, &sums->note_causes, finding->cause);
    UnusedOfAction inputs = {0};
    if (*record->action->label && !record->action->fetch) {
        inputs = unused_of_action(&scratch, record, how.rules);
        unused_note(&sums->arena, &sums->inputs, record, &inputs);
    }

    pthread_mutex_lock(&gathering->lock);
    report_add_record(&gathering->builder, record, diagnosis, &scratch);
    unread_add_action(&gathering->builder, record, inputs.listed, inputs.unused.count);
    remote_hosts_note(gathering->builder.arena, &gathering->remote_hosts, record);
    if (gathering->options->visit)
        gathering->options->visit(gathering->options->context, record, diagnosis);
    gathering->done++;
    frontend_progress(gathering->options->frontend, "read", gathering->done, gathering->total,
                      "records");
    pthread_mutex_unlock(&gathering->lock);
    return true;
}

static void gather_target(Gathering *gathering, TargetRecords target)
{
    TargetSums sums = {.arena = arena_like(&gathering->pattern)};
    size_t taken = 0;
    while (taken < target.count && gather_record(gathering, &target.items[taken], &sums))
        taken++;
    /* Where Bazel was asked, only the entries that the target's author wrote are worth telling. */
    InputUsage usage = unused_of_target(&sums.arena, &sums.inputs);
    const DiagnoseOptions *options = target.items[0].options;
    bool asked = options && options->facts;
    Strings entries = {0};
    if (asked && usage.unused.count)
        entries = fixes_unused_entries(&sums.arena, options->facts, options->rules, &usage);

    pthread_mutex_lock(&gathering->lock);
    ReportBuilder *builder = &gathering->builder;
    if (taken < target.count) {
        LIST_ADD(builder->arena, &gathering->deferred, target);
        gathering->total += taken; /* they will be read again */
    } else {
        report_add_notes(builder, &sums.note_causes);
        if (asked ? entries.count : usage.unused.count)
            report_add_unused(builder, &usage, &entries);
    }
    pthread_mutex_unlock(&gathering->lock);
    arena_release(&sums.arena);
}

static void *work(void *context)
{
    Gathering *gathering = context;
    for (;;) {
        size_t next = __atomic_fetch_add(&gathering->next, 1, __ATOMIC_RELAXED);
        if (next >= gathering->round.count)
            return NULL;
        gather_target(gathering, gathering->round.items[next]);
    }
}

static void run_round(Gathering *gathering, Targets targets)
{
    gathering->round = targets;
    gathering->next = 0;
    size_t processors = processors_count();
    size_t wanted = MIN(processors, MOST_THREADS) - 1; /* besides this thread */
    pthread_t helpers[MOST_THREADS - 1];
    size_t started = 0;
    /* If a thread cannot be had, the others do its share. */
    while (started < wanted && pthread_create(&helpers[started], NULL, work, gathering) == 0)
        started++;
    work(gathering);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
}

/* Takes this machine's inventory, for the first `most` Records that have none of their own. */
static void learn_host(Gathering *gathering, Targets targets, size_t most)
{
    Arena *arena = gathering->builder.arena;
    size_t learnt = 0;
    FOR_EACH (const TargetRecords *target, targets) {
        FOR_EACH (const Item *item, *target) {
            if (item->options || learnt == most)
                continue;
            SCOPED_ARENA Arena scratch = arena_like(arena);
            Error ignored; /* gather_record will meet it again */
            const Record *record = record_read(&scratch, item->entry.path, &ignored);
            if (record)
                host_view_learn(arena, &gathering->host, record);
            learnt += record != NULL;
        }
    }
    if (learnt)
        host_view_settle(arena, &gathering->host);
}

static void add_host(Arena *arena, Report *report, HostInventory *inventory, Strings roots)
{
    FOR_EACH (const char *root, roots)
        FIELD_ADD(arena, report, host_roots, root);
    FOR_EACH_OF (const HostInventory *known, report, inventories)
        if (string_equal(known->fingerprint, inventory->fingerprint))
            return;
    FIELD_ADD(arena, report, inventories, inventory);
}

/* The folder's index, or an empty one. `deleted` gets the keys of the targets to pass over. */
static AuditIndex *open_index(ReportBuilder *builder, const char *folder, Table *deleted)
{
    AuditIndex *index = NULL;
    Error error;
    if (folder && record_folder_read_index(builder->arena, folder, &index, &error) < 0)
        coverage_add_damage(&builder->coverage, error.message);
    index = index ?: message_new(builder->arena, &audit_index__descriptor);

    FOR_EACH_OF (const char *target, index, deleted_targets)
        table_insert_number(builder->arena, deleted, record_target_key(target), NULL);
    size_t kept = 0;
    FOR_EACH_OF (LoggedAction *action, index, actions)
        if (!table_find_number(deleted, record_target_key(action->label)))
            index->actions[kept++] = action;
    index->n_actions = kept;
    coverage_add_index(&builder->coverage, index);
    if (index->checkout)
        builder->report->checkout = index->checkout;
    return index;
}

/* How to diagnose a folder's Records, or NULL if its index does not say what their host was. */
static const DiagnoseOptions *options_from(Gathering *gathering, const AuditIndex *index)
{
    ReportBuilder *builder = &gathering->builder;
    if (!index->inventory)
        return NULL;
    add_host(builder->arena, builder->report, index->inventory, STRINGS_OF(index, host_roots));
    DiagnoseOptions *options = ARENA_NEW(builder->arena, DiagnoseOptions);
    options->rules = gathering->options->rules;
    options->host = inventory_index(builder->arena, index->inventory);
    if (index->facts) {
        options->facts = fixes_index(builder->arena, index->facts);
        LIST_ADD(builder->arena, &builder->facts, options->facts);
    }
    return options;
}

static int compare_items(const void *left, const void *right)
{
    const RecordEntry *a = &((const Item *)left)->entry, *b = &((const Item *)right)->entry;
    return COMPARE(a->target, b->target) ?: strcmp(a->path, b->path);
}

static Targets list_targets(Gathering *gathering, const RecordSources *sources)
{
    Arena *arena = gathering->builder.arena;
    Item *items = ARENA_ARRAY(arena, Item, 0);
    FOR_EACH (const RecordSource *source, *sources) {
        Table deleted = {0};
        const AuditIndex *index = open_index(&gathering->builder, source->folder, &deleted);
        const DiagnoseOptions *options = options_from(gathering, index);
        FOR_EACH_IN (const RecordEntry *entry, source->entries, source->count)
            if (!table_find_number(&deleted, entry->target))
                ARENA_PUSH(arena, items, gathering->total,
                           (Item){*entry, options, index->inventory});
    }
    qsort(items, gathering->total, sizeof(*items), compare_items);

    Targets targets = {0};
    for (size_t i = 0; i < gathering->total; i++) {
        if (i == 0 || items[i].entry.target != items[i - 1].entry.target)
            LIST_ADD(arena, &targets, (TargetRecords){&items[i], 0});
        targets.items[targets.count - 1].count++;
    }
    return targets;
}

ReportBuilder gather(Arena *arena, const RecordSources *sources, const GatherOptions *options)
{
    Gathering gathering = {
        .pattern = arena_like(arena),
        .options = options,
        .checkout = workspace_find_here(arena),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .builder = report_begin(arena),
    };
    gathering.builder.coverage.rules = options->rules;
    Targets targets = list_targets(&gathering, sources);

    /*
     * Diagnosis needs an inventory of the files that were read, and only the Records can name
     * those. Most actions read the same ones, so a sample spares most Records a second reading.
     */
    learn_host(&gathering, targets, SAMPLED_RECORDS);
    run_round(&gathering, targets);
    if (gathering.deferred.count) {
        gathering.last_round = true;
        learn_host(&gathering, gathering.deferred, SIZE_MAX);
        run_round(&gathering, gathering.deferred);
    }

    frontend_progress(options->frontend, "read", gathering.total, gathering.total, "records");

    Report *report = gathering.builder.report;
    if (gathering.host.inventory)
        add_host(arena, report, gathering.host.inventory, gathering.host.roots);
    remote_hosts_report(arena, &gathering.remote_hosts, report);
    report->n_host_roots = host_roots_shorten(report->host_roots, report->n_host_roots);
    report_close(&gathering.builder);
    coverage_close(&gathering.builder.coverage, options->max_untraced);
    return gathering.builder;
}
