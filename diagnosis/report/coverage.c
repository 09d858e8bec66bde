#include "diagnosis/report/coverage.h"

#include <stdlib.h>

#include "base/string_list.h"
#include "diagnosis/access.h"
#include "diagnosis/report/failures.h"
#include "diagnosis/report/wording.h"
#include "diagnosis/rules/experiments.h"
#include "diagnosis/rules/varying.h"
#include "diagnosis/stable.h"
#include "proto/action.h"
#include "proto/codec/message.h"
#include "proto/store/record_file.h"
#include "spawn/policy/downgrade.h"
#include "spawn/policy/match.h"

typedef struct {
    UncoveredAction *uncovered; /* NULL once it has been traced in full */
    uint64_t kind;
    UnverifiedAction *unverified;
    FailedAction *failure;
    uint32_t reruns;
    bool passed; /* in some run, whether or not that was traced in full */
    bool recorded, succeeded, verified;
    bool record_outdated;
    bool is_fetch, for_worker, has_user_path;
} CoveredAction;

CoverageBuilder coverage_new(Arena *arena)
{
    return (CoverageBuilder){.arena = arena, .coverage = message_new(arena, &coverage__descriptor)};
}

/* A key for the target and the mnemonic, which is all that a baseline says of an action. */
static uint64_t kind_of(const CoverageBuilder *builder, const char *label, const char *mnemonic)
{
    SCOPED_ARENA Arena scratch = arena_like(builder->arena);
    return 3 * record_target_key(stable_label(&scratch, label)) + record_target_key(mnemonic);
}

static CoveredAction *entry_of(CoverageBuilder *builder, const char *label, const char *mnemonic,
                               uint64_t action_key, bool *added)
{
    uint64_t key[] = {record_target_key(label), action_key};
    TableEntry *slot =
        table_insert_bytes(builder->arena, &builder->actions, key, sizeof(key), added);
    if (*added) {
        slot->value = ARENA_NEW(builder->arena, CoveredAction);
        ((CoveredAction *)slot->value)->kind = kind_of(builder, label, mnemonic);
    }
    return slot->value;
}

/* The states are in the order of how much is known. */
static bool improves_on(const CoveredAction *entry, bool added, UncoveredAction__State state)
{
    return added || (entry->uncovered && state < entry->uncovered->state);
}

static UncoveredAction *describe(Arena *arena, const LoggedAction *action,
                                 UncoveredAction__State state, const char *detail)
{
    UncoveredAction *uncovered = message_new(arena, &uncovered_action__descriptor);
    uncovered->label = arena_string(arena, action->label);
    uncovered->mnemonic = arena_string(arena, action->mnemonic);
    uncovered->output = arena_string(arena, action->output);
    uncovered->state = state;
    uncovered->detail = arena_string(arena, detail);
    return uncovered;
}

static void add_downgrades(CoverageBuilder *builder, const Confinement *confinement)
{
    SCOPED_ARENA Arena scratch = arena_like(builder->arena);
    Strings sentences = downgrades_in_words(&scratch, confinement);
    if (confinement->backend == CONFINEMENT__BACKEND__LANDLOCK)
        strings_add(&scratch, &sentences, "backend is \"landlock\": there were no namespaces");
    for (size_t i = 0; i < sentences.count; i++)
        table_add(builder->arena, &builder->downgrades, sentences.items[i]);
}

static UnverifiedAction *passed_over(Arena *arena, const char *label, const char *mnemonic,
                                     const char *reason)
{
    UnverifiedAction *action = message_new(arena, &unverified_action__descriptor);
    action->label = arena_string(arena, label);
    action->mnemonic = arena_string(arena, mnemonic);
    action->reason = arena_string(arena, reason);
    return action;
}

static void add_verification(CoverageBuilder *builder, const Record *record, CoveredAction *entry)
{
    SCOPED_ARENA Arena scratch = arena_like(builder->arena);
    Arena *arena = builder->arena;
    const Verification *verification = record->verification;
    for (size_t i = 0; i < verification->n_unchanged; i++)
        table_add(arena, &builder->unchanged_conditions,
                  verification_unchanged_in_words(&scratch, verification->unchanged[i]));
    if (verification->skip == VERIFICATION__SKIP__NOT_SKIPPED) {
        entry->verified = true;
        return;
    }
    const char *reason = verification_skip_in_words(&scratch, verification);
    if (entry->unverified && strcmp(entry->unverified->reason, reason) <= 0)
        return; /* so that the order of the shards does not matter */
    entry->unverified = passed_over(arena, record->action->label, record->action->mnemonic, reason);
}

static void add_experiments(CoverageBuilder *builder, const Record *record, CoveredAction *entry)
{
    SCOPED_ARENA Arena scratch = arena_like(builder->arena);
    Coverage *coverage = builder->coverage;
    uint32_t runs = experiments_count_runs(record);
    entry->reruns = runs > entry->reruns ? runs : entry->reruns;
    Strings reasons = experiments_omitted_in_words(&scratch, record);
    for (size_t i = 0; i < reasons.count; i++)
        ARENA_PUSH(builder->arena, coverage->not_rerun, coverage->n_not_rerun,
                   passed_over(builder->arena, record->action->label, record->action->mnemonic,
                               reasons.items[i]));
}

static void add_ending(CoverageBuilder *builder, const Record *record, const Diagnosis *diagnosis,
                       CoveredAction *entry)
{
    if (record_succeeded(record)) {
        entry->passed = true;
        return;
    }
    FailedAction *failure = failure_describe(builder->arena, record, diagnosis);
    if (!entry->failure || failures_compare(&failure, &entry->failure) > 0)
        entry->failure = failure;
}

bool coverage_add_record(CoverageBuilder *builder, const Record *record, const Diagnosis *diagnosis)
{
    const Action *action = record->action;
    if (!action->fetch) /* which is not meant to be confined */
        add_downgrades(builder, record->confinement);
    bool added;
    CoveredAction *entry =
        entry_of(builder, action->label, action->mnemonic, record_action_key(action), &added);
    if (entry->record_outdated && entry->uncovered)
        return false;
    if (record->verification && !action->fetch)
        add_verification(builder, record, entry);
    if (!action->fetch) {
        add_experiments(builder, record, entry);
        add_ending(builder, record, diagnosis, entry);
    }
    entry->for_worker |= action_supports_workers(action);
    entry->is_fetch = action->fetch != NULL;
    if (action->fetch)
        table_add(builder->arena, &builder->fetches, action->fetch->repository);
    if (diagnosis->verdict != DIAGNOSIS__VERDICT__INCOMPLETE) {
        entry->uncovered = NULL;
        /* A fetch may well run a command only to see whether it fails. */
        entry->succeeded |= entry->is_fetch || record_succeeded(record);
    } else if (improves_on(entry, added, UNCOVERED_ACTION__STATE__INCOMPLETE)) {
        LoggedAction name = {.label = action->label,
                             .mnemonic = action->mnemonic,
                             .output = record_first_output(action)};
        entry->uncovered = describe(builder->arena, &name, UNCOVERED_ACTION__STATE__INCOMPLETE,
                                    diagnosis->n_gaps ? diagnosis->gaps[0]->detail : "");
    }
    bool first = !entry->recorded;
    entry->recorded = true;
    return first;
}

static UncoveredAction__State state_without_record(const LoggedAction *action)
{
    if (action->cached)
        return UNCOVERED_ACTION__STATE__CACHED;
    return string_equal(action->runner, STRATEGY_RUNNER) ? UNCOVERED_ACTION__STATE__UNRECORDED
                                                         : UNCOVERED_ACTION__STATE__ELSEWHERE;
}

void coverage_add_index(CoverageBuilder *builder, const AuditIndex *index)
{
    Coverage *coverage = builder->coverage;
    /* A value of a later release counts as the worst. */
    if ((unsigned)index->build > COVERAGE__BUILD__FAILED)
        coverage->build = COVERAGE__BUILD__FAILED;
    else if (index->build > coverage->build)
        coverage->build = index->build;
    coverage->drop_in |= index->drop_in;
    if (index->origin)
        ARENA_PUSH(builder->arena, coverage->origins, coverage->n_origins, index->origin);
    if (*index->log_failure)
        coverage_add_damage(builder, index->log_failure);
    for (size_t i = 0; i < index->n_actions; i++) {
        const LoggedAction *action = index->actions[i];
        bool added;
        CoveredAction *entry =
            entry_of(builder, action->label, action->mnemonic, action->key, &added);
        entry->has_user_path |= action->user_path;
        entry->record_outdated |= action->record_outdated;
        UncoveredAction__State state = state_without_record(action);
        if (improves_on(entry, added, state))
            entry->uncovered = describe(builder->arena, action, state, action->runner);
    }
}

void coverage_add_damage(CoverageBuilder *builder, const char *message)
{
    strings_add(builder->arena, &builder->damaged, arena_string(builder->arena, message));
}

/* What the policy accepts comes last. */
static int compare_uncovered(const void *left, const void *right)
{
    const UncoveredAction *a = *(UncoveredAction *const *)left;
    const UncoveredAction *b = *(UncoveredAction *const *)right;
    int order = (*a->justification != '\0') - (*b->justification != '\0');
    if (order == 0)
        order = (int)a->state - (int)b->state;
    if (order == 0)
        order = strcmp(a->label, b->label);
    if (order == 0)
        order = strcmp(a->mnemonic, b->mnemonic);
    return order ?: strcmp(a->output, b->output);
}

/* No rule accepts a gap or a lost Record, which say that something went wrong. */
static void apply_untraced_rules(CoverageBuilder *builder, UncoveredAction *action)
{
    if (action->state < UNCOVERED_ACTION__STATE__ELSEWHERE)
        return;
    SCOPED_ARENA Arena scratch = arena_like(builder->arena);
    const UntracedRule *rule =
        untraced_rule_find(&scratch, builder->rules, action->label, action->mnemonic);
    if (rule) {
        action->justification = rule->justification;
        builder->coverage->accepted++;
    }
}

static void count_uncovered(CoverageBuilder *builder, UncoveredAction *action)
{
    Coverage *coverage = builder->coverage;
    uint32_t *counts[] = {
        [UNCOVERED_ACTION__STATE__INCOMPLETE] = &coverage->incomplete,
        [UNCOVERED_ACTION__STATE__UNRECORDED] = &coverage->unrecorded,
        [UNCOVERED_ACTION__STATE__ELSEWHERE] = &coverage->elsewhere,
        [UNCOVERED_ACTION__STATE__CACHED] = &coverage->cached,
    };
    *counts[action->state] += 1;
    apply_untraced_rules(builder, action);
    ARENA_PUSH(builder->arena, coverage->uncovered, coverage->n_uncovered, action);
}

static void count_actions(CoverageBuilder *builder)
{
    Coverage *coverage = builder->coverage;
    for (size_t i = 0; i < builder->actions.count; i++) {
        const CoveredAction *entry = builder->actions.entries[i].value;
        TableEntry *doubts = table_insert_bytes(builder->arena, &builder->kinds, &entry->kind,
                                                sizeof(entry->kind), NULL);
        doubts->number += !entry->succeeded;
        coverage->user_path_actions += entry->has_user_path;
        coverage->reruns += entry->reruns;
        coverage->rerun_actions += entry->reruns > 0;
        if (entry->failure && !entry->passed)
            ARENA_PUSH(builder->arena, coverage->failures, coverage->n_failures, entry->failure);
        if (entry->uncovered) {
            count_uncovered(builder, entry->uncovered);
        } else if (!entry->is_fetch) {
            coverage->traced++;
            coverage->failed += !entry->succeeded;
            coverage->worker_actions += entry->for_worker;
        }
    }
    coverage->fetches = builder->fetches.count;
}

static int compare_unverified(const void *left, const void *right)
{
    const UnverifiedAction *a = *(UnverifiedAction *const *)left;
    const UnverifiedAction *b = *(UnverifiedAction *const *)right;
    int order = strcmp(a->label, b->label);
    if (order == 0)
        order = strcmp(a->mnemonic, b->mnemonic);
    return order ?: strcmp(a->reason, b->reason);
}

static void count_verified(CoverageBuilder *builder)
{
    Coverage *coverage = builder->coverage;
    for (size_t i = 0; i < builder->actions.count; i++) {
        const CoveredAction *entry = builder->actions.entries[i].value;
        if (entry->verified) {
            coverage->verified++;
            continue;
        }
        table_insert_bytes(builder->arena, &builder->unverified_kinds, &entry->kind,
                           sizeof(entry->kind), NULL);
        if (entry->unverified)
            ARENA_PUSH(builder->arena, coverage->unverified, coverage->n_unverified,
                       entry->unverified);
    }
    Strings unchanged = table_sorted_keys(builder->arena, &builder->unchanged_conditions);
    coverage->unchanged_conditions = unchanged.items;
    coverage->n_unchanged_conditions = unchanged.count;
}

static int compare_origins(const void *left, const void *right)
{
    const Origin *a = *(Origin *const *)left, *b = *(Origin *const *)right;
    return strcmp(a->started, b->started) ?: strcmp(a->command, b->command);
}

static void sort(void *list, size_t count, int (*compare)(const void *, const void *))
{
    if (count)
        qsort(list, count, sizeof(void *), compare);
}

/* Sorts a list of pointers, and returns how many remain without the repeats. */
static size_t sort_unique(void *list, size_t count, int (*compare)(const void *, const void *))
{
    void **items = list;
    size_t kept = 0;
    sort(items, count, compare);
    for (size_t i = 0; i < count; i++)
        if (!kept || compare(&items[kept - 1], &items[i]) != 0)
            items[kept++] = items[i];
    return kept;
}

/* The report must not depend on the order in which the shards were read. */
static void sort_lists(Coverage *coverage)
{
    sort(coverage->uncovered, coverage->n_uncovered, compare_uncovered);
    sort(coverage->unverified, coverage->n_unverified, compare_unverified);
    sort(coverage->failures, coverage->n_failures, failures_compare);
    coverage->n_origins = sort_unique(coverage->origins, coverage->n_origins, compare_origins);
    coverage->n_not_rerun =
        sort_unique(coverage->not_rerun, coverage->n_not_rerun, compare_unverified);
}

static void add_shortfall(CoverageBuilder *builder, size_t count, const char *noun,
                          const char *what)
{
    Arena *arena = builder->arena;
    if (count)
        ARENA_PUSH(arena, builder->coverage->shortfalls, builder->coverage->n_shortfalls,
                   arena_printf(arena, "%s %s", counted(arena, count, noun), what));
}

void coverage_close(CoverageBuilder *builder, size_t max_untraced)
{
    Coverage *coverage = builder->coverage;
    count_actions(builder);
    count_verified(builder);
    sort_lists(coverage);
    strings_sort_unique(&builder->damaged);
    coverage->damaged = builder->damaged.items;
    coverage->n_damaged = builder->damaged.count;

    Strings downgrades = table_sorted_keys(builder->arena, &builder->downgrades);
    coverage->downgrades = downgrades.items;
    coverage->n_downgrades = downgrades.count;

    size_t untraced = (size_t)coverage->cached + coverage->elsewhere - coverage->accepted;
    add_shortfall(builder, coverage->build == COVERAGE__BUILD__INTERRUPTED, "build",
                  "was interrupted");
    add_shortfall(builder, coverage->n_damaged, "file", "could not be read");
    add_shortfall(builder, coverage->incomplete, "action", "had gaps in the trace");
    add_shortfall(builder, coverage->unrecorded, "action", "left no record");
    add_shortfall(
        builder, untraced > max_untraced ? untraced : 0, "action",
        arena_printf(builder->arena,
                     "went untraced without an untraced_rule, and --max-untraced allows %zu",
                     max_untraced));
}

bool coverage_vouches_for(const CoverageBuilder *builder, const char *label, const char *mnemonic)
{
    /* A build that stopped early may never have started the action that has the finding. */
    if (builder->coverage->n_damaged || builder->coverage->build >= COVERAGE__BUILD__INTERRUPTED)
        return false;
    uint64_t kind = kind_of(builder, label, mnemonic);
    const TableEntry *doubts = table_find_bytes(&builder->kinds, &kind, sizeof(kind));
    return doubts && doubts->number == 0;
}

bool coverage_has_verified(const CoverageBuilder *builder, const char *label, const char *mnemonic)
{
    uint64_t kind = kind_of(builder, label, mnemonic);
    return !table_find_bytes(&builder->unverified_kinds, &kind, sizeof(kind));
}
