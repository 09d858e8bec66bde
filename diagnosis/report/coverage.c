#include "diagnosis/report/coverage.h"

#include <sys/param.h>

#include "diagnosis/access.h"
#include "diagnosis/report/wording.h"
#include "diagnosis/rules/experiments.h"
#include "diagnosis/stable.h"
#include "proto/codec/message.h"
#include "proto/store/record_file.h"
#include "spawn/policy/downgrade.h"
#include "spawn/policy/match.h"

enum {
    DOUBT_NOT_SEEN_TO_SUCCEED = 1,
    DOUBT_NOT_VERIFIED = 2,
};

typedef struct {
    uint64_t kind;
    UncoveredAction *uncovered; /* counts only if it was not `traced` */
    UnverifiedAction *unverified;
    FailedAction *failure;
    uint32_t reruns;
    bool traced;    /* in full, in some run */
    bool passed;    /* in some run */
    bool succeeded; /* both, in one run */
    bool recorded, record_outdated, verified;
    bool is_fetch, for_worker, has_user_path;
} CoveredAction;

/* A key for the target and the mnemonic, which is all that a baseline says of an action. */
static uint64_t kind_of(const CoverageBuilder *builder, const char *label, const char *mnemonic)
{
    SCOPED_ARENA Arena scratch = arena_like(builder->arena);
    return 3 * record_target_key(stable_label(&scratch, label)) + record_target_key(mnemonic);
}

static CoveredAction *entry_of(CoverageBuilder *builder, const char *label, const char *mnemonic,
                               uint64_t action_key)
{
    uint64_t key[] = {record_target_key(label), action_key};
    TableEntry *slot =
        table_insert_bytes(builder->arena, &builder->actions, key, sizeof(key), NULL);
    if (!slot->value) {
        slot->value = ARENA_NEW(builder->arena, CoveredAction);
        ((CoveredAction *)slot->value)->kind = kind_of(builder, label, mnemonic);
    }
    return slot->value;
}

/* Of all that is said of one action the best counts, and the states begin with the best. */
static void note_uncovered(Arena *arena, CoveredAction *entry, const LoggedAction *action,
                           UncoveredAction__State state, const char *detail)
{
    if (entry->traced || (entry->uncovered && entry->uncovered->state <= state))
        return;
    entry->uncovered = message_new(arena, &uncovered_action__descriptor);
    entry->uncovered->label = arena_string(arena, action->label);
    entry->uncovered->mnemonic = arena_string(arena, action->mnemonic);
    entry->uncovered->output = arena_string(arena, action->output);
    entry->uncovered->state = state;
    entry->uncovered->detail = arena_string(arena, detail);
}

static void add_downgrades(CoverageBuilder *builder, const Confinement *confinement)
{
    SCOPED_ARENA Arena scratch = arena_like(builder->arena);
    Strings sentences = downgrades_in_words(&scratch, confinement);
    if (confinement->backend == CONFINEMENT__BACKEND__LANDLOCK)
        strings_add(&scratch, &sentences, "backend is \"landlock\": there were no namespaces");
    table_add_all(builder->arena, &builder->downgrades, sentences);
}

static UnverifiedAction *passed_over(Arena *arena, const Action *action, const char *reason)
{
    UnverifiedAction *unverified = message_new(arena, &unverified_action__descriptor);
    unverified->label = arena_string(arena, action->label);
    unverified->mnemonic = arena_string(arena, action->mnemonic);
    unverified->reason = arena_string(arena, reason);
    return unverified;
}

static void add_reruns(CoverageBuilder *builder, const Record *record, CoveredAction *entry)
{
    SCOPED_ARENA Arena scratch = arena_like(builder->arena);
    Arena *arena = builder->arena;
    const Verification *verification = record->verification;
    uint32_t runs = verification ? verification->runs : 0;
    FOR_EACH_OF (const Experiment *experiment, record, experiments)
        runs += experiment->runs;
    entry->reruns = MAX(entry->reruns, runs);
    FOR_EACH (const char *reason, experiments_omitted_in_words(&scratch, record))
        FIELD_ADD(arena, builder->coverage, not_rerun, passed_over(arena, record->action, reason));
    if (!verification)
        return;

    for (size_t i = 0; i < verification->n_unchanged; i++)
        table_add(arena, &builder->unchanged_conditions,
                  verification_unchanged_in_words(&scratch, verification->unchanged[i]));
    const char *skipped = verification_skip_in_words(&scratch, verification);
    entry->verified |= !skipped;
    /* The first reason by name is kept, so that the order of the shards does not matter. */
    if (skipped && (!entry->unverified || strcmp(skipped, entry->unverified->reason) < 0))
        entry->unverified = passed_over(arena, record->action, skipped);
}

static const char *ending_in_words(Arena *arena, const Outcome *outcome)
{
    switch (outcome->ending) {
    case OUTCOME__ENDING__TIMED_OUT:
        return "timed out";
    case OUTCOME__ENDING__NOT_STARTED:
        return "could not be started";
    case OUTCOME__ENDING__SPINNEY_FAILED:
        return "Spinney failed";
    default:
        return arena_printf(arena, "exit status %d", outcome->command_exit_code);
    }
}

/* Those without a known cause come first, since nothing else in a report names them. */
static int compare_failures(const void *left, const void *right)
{
    const FailedAction *a = *(FailedAction *const *)left, *b = *(FailedAction *const *)right;
    int order = strcmp(a->cause, b->cause) ?: strcmp(a->label, b->label);
    order = order ?: strcmp(a->mnemonic, b->mnemonic) ?: strcmp(a->output, b->output);
    return order ?: strcmp(a->ending, b->ending);
}

static void add_failure(Arena *arena, const Record *record, const Diagnosis *diagnosis,
                        CoveredAction *entry)
{
    FailedAction *failure = message_new(arena, &failed_action__descriptor);
    failure->label = arena_string(arena, record->action->label);
    failure->mnemonic = arena_string(arena, record->action->mnemonic);
    failure->output = arena_string(arena, record_first_output(record->action));
    failure->ending = ending_in_words(arena, record->outcome);
    /* The gravest finding comes first. */
    if (diagnosis->n_findings && diagnosis->findings[0]->level > FINDING__LEVEL__NOTE)
        failure->cause = arena_string(arena, diagnosis->findings[0]->cause);
    if (!entry->failure || compare_failures(&failure, &entry->failure) > 0)
        entry->failure = failure;
}

bool coverage_add_record(CoverageBuilder *builder, const Record *record, const Diagnosis *diagnosis)
{
    const Action *action = record->action;
    if (!action->fetch) /* a fetch is not meant to be confined */
        add_downgrades(builder, record->confinement);
    CoveredAction *entry =
        entry_of(builder, action->label, action->mnemonic, record_action_key(action));
    if (entry->record_outdated && !entry->traced)
        return false;
    entry->for_worker |= action_supports_workers(action);
    entry->is_fetch = action->fetch != NULL;
    if (action->fetch)
        table_add(builder->arena, &builder->fetched_repositories, action->fetch->repository);
    else
        add_reruns(builder, record, entry);

    /* A fetch may well run a command only to see whether it fails. */
    bool passed = action->fetch || record_succeeded(record);
    bool traced = diagnosis->verdict != DIAGNOSIS__VERDICT__INCOMPLETE;
    entry->passed |= passed;
    entry->traced |= traced;
    entry->succeeded |= passed && traced;
    if (!passed)
        add_failure(builder->arena, record, diagnosis, entry);
    LoggedAction name = {.label = action->label,
                         .mnemonic = action->mnemonic,
                         .output = record_first_output(action)};
    note_uncovered(builder->arena, entry, &name, UNCOVERED_ACTION__STATE__INCOMPLETE,
                   diagnosis->n_gaps ? diagnosis->gaps[0]->detail : "");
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
    coverage->build = MAX(coverage->build, MIN((unsigned)index->build, COVERAGE__BUILD__FAILED));
    coverage->drop_in |= index->drop_in;
    if (index->origin)
        FIELD_ADD(builder->arena, coverage, origins, index->origin);
    if (*index->log_failure)
        coverage_add_damage(builder, index->log_failure);
    FOR_EACH_OF (const LoggedAction *action, index, actions) {
        CoveredAction *entry = entry_of(builder, action->label, action->mnemonic, action->key);
        entry->has_user_path |= action->user_path;
        entry->record_outdated |= action->record_outdated;
        note_uncovered(builder->arena, entry, action, state_without_record(action), action->runner);
    }
}

void coverage_add_damage(CoverageBuilder *builder, const char *message)
{
    table_add(builder->arena, &builder->damaged, message);
}

/* What the policy accepts comes last. */
static int compare_uncovered(const void *left, const void *right)
{
    const UncoveredAction *a = *(UncoveredAction *const *)left;
    const UncoveredAction *b = *(UncoveredAction *const *)right;
    int order = (*a->justification != '\0') - (*b->justification != '\0');
    order = order ?: (int)a->state - (int)b->state ?: strcmp(a->label, b->label);
    return order ?: strcmp(a->mnemonic, b->mnemonic) ?: strcmp(a->output, b->output);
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
    /* No rule accepts a gap or a lost Record, which say that something went wrong. */
    SCOPED_ARENA Arena scratch = arena_like(builder->arena);
    const UntracedRule *rule = NULL;
    if (action->state >= UNCOVERED_ACTION__STATE__ELSEWHERE)
        rule = untraced_rule_find(&scratch, builder->rules, action->label, action->mnemonic);
    if (rule) {
        action->justification = rule->justification;
        coverage->accepted++;
    }
    FIELD_ADD(builder->arena, coverage, uncovered, action);
}

static void count_action(CoverageBuilder *builder, const CoveredAction *entry)
{
    Arena *arena = builder->arena;
    Coverage *coverage = builder->coverage;
    TableEntry *doubts = table_insert_number(arena, &builder->doubts, entry->kind, NULL);
    doubts->number |= entry->succeeded ? 0 : DOUBT_NOT_SEEN_TO_SUCCEED;
    doubts->number |= entry->verified ? 0 : DOUBT_NOT_VERIFIED;
    coverage->user_path_actions += entry->has_user_path;
    coverage->reruns += entry->reruns;
    coverage->rerun_actions += entry->reruns > 0;
    coverage->verified += entry->verified;
    if (entry->unverified && !entry->verified)
        FIELD_ADD(arena, coverage, unverified, entry->unverified);
    if (entry->failure && !entry->passed)
        FIELD_ADD(arena, coverage, failures, entry->failure);
    if (!entry->traced) {
        count_uncovered(builder, entry->uncovered);
    } else if (!entry->is_fetch) {
        coverage->traced++;
        coverage->failed += !entry->succeeded;
        coverage->worker_actions += entry->for_worker;
    }
}

static int compare_unverified(const void *left, const void *right)
{
    const UnverifiedAction *a = *(UnverifiedAction *const *)left;
    const UnverifiedAction *b = *(UnverifiedAction *const *)right;
    int order = strcmp(a->label, b->label) ?: strcmp(a->mnemonic, b->mnemonic);
    return order ?: strcmp(a->reason, b->reason);
}

static int compare_origins(const void *left, const void *right)
{
    const Origin *a = *(Origin *const *)left, *b = *(Origin *const *)right;
    return strcmp(a->started, b->started) ?: strcmp(a->command, b->command);
}

/* Sorts a list of pointers, and returns how many remain without the repeats. */
static size_t sort_unique(void *list, size_t count, int (*compare)(const void *, const void *))
{
    void **items = list;
    size_t kept = 0;
    sort_pointers(items, count, compare);
    for (size_t i = 0; i < count; i++)
        if (!kept || compare(&items[kept - 1], &items[i]) != 0)
            items[kept++] = items[i];
    return kept;
}

/* The report must not depend on the order in which the shards were read. */
static void sort_lists(Coverage *coverage)
{
    sort_pointers(coverage->uncovered, coverage->n_uncovered, compare_uncovered);
    sort_pointers(coverage->unverified, coverage->n_unverified, compare_unverified);
    sort_pointers(coverage->failures, coverage->n_failures, compare_failures);
    coverage->n_origins = sort_unique(coverage->origins, coverage->n_origins, compare_origins);
    coverage->n_not_rerun =
        sort_unique(coverage->not_rerun, coverage->n_not_rerun, compare_unverified);
}

static void add_shortfall(CoverageBuilder *builder, size_t count, const char *noun,
                          const char *what)
{
    Arena *arena = builder->arena;
    if (count)
        FIELD_ADD(arena, builder->coverage, shortfalls,
                  arena_printf(arena, "%s %s", counted(arena, count, noun), what));
}

void coverage_close(CoverageBuilder *builder, size_t max_untraced)
{
    Coverage *coverage = builder->coverage;
    Arena *arena = builder->arena;
    FOR_EACH_ENTRY (entry, &builder->actions)
        count_action(builder, entry->value);
    sort_lists(coverage);
    coverage->fetches = builder->fetched_repositories.count;
    FIELD_SET(coverage, damaged, table_sorted_keys(arena, &builder->damaged));
    FIELD_SET(coverage, downgrades, table_sorted_keys(arena, &builder->downgrades));
    FIELD_SET(coverage, unchanged_conditions,
              table_sorted_keys(arena, &builder->unchanged_conditions));

    size_t untraced = (size_t)coverage->cached + coverage->elsewhere - coverage->accepted;
    add_shortfall(builder, coverage->build == COVERAGE__BUILD__INTERRUPTED, "build",
                  "was interrupted");
    add_shortfall(builder, coverage->n_damaged, "file", "could not be read");
    add_shortfall(builder, coverage->incomplete, "action", "had gaps in the trace");
    add_shortfall(builder, coverage->unrecorded, "action", "left no record");
    add_shortfall(
        builder, untraced > max_untraced ? untraced : 0, "action",
        arena_printf(arena, "went untraced without an untraced_rule, and --max-untraced allows %zu",
                     max_untraced));
}

bool coverage_vouches_for(const CoverageBuilder *builder, const char *label, const char *mnemonic,
                          bool needs_verifying)
{
    /* A build that stopped early may never have started the action that has the finding. */
    if (builder->coverage->n_damaged || builder->coverage->build >= COVERAGE__BUILD__INTERRUPTED)
        return false;
    const TableEntry *doubts =
        table_find_number(&builder->doubts, kind_of(builder, label, mnemonic));
    size_t fatal = DOUBT_NOT_SEEN_TO_SUCCEED | (needs_verifying ? DOUBT_NOT_VERIFIED : 0);
    return doubts && !(doubts->number & fatal);
}
