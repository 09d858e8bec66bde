#include "diagnosis/report/coverage.h"

#include <stdlib.h>

#include "base/string_list.h"
#include "diagnosis/access.h"
#include "diagnosis/report/wording.h"
#include "proto/codec/message.h"
#include "proto/store/record_file.h"
#include "spawn/policy/downgrade.h"

typedef struct {
    UncoveredAction *uncovered; /* NULL once it has been traced in full */
    uint64_t kind;
    bool recorded, succeeded;
} CoveredAction;

CoverageBuilder coverage_new(Arena *arena)
{
    return (CoverageBuilder){.arena = arena, .coverage = message_new(arena, &coverage__descriptor)};
}

static uint64_t kind_of(const char *label, const char *mnemonic)
{
    return 3 * record_target_key(label) + record_target_key(mnemonic);
}

static CoveredAction *entry_of(CoverageBuilder *builder, const char *label, const char *mnemonic,
                               uint64_t action_key, bool *added)
{
    uint64_t key[] = {record_target_key(label), action_key};
    TableEntry *slot =
        table_insert_bytes(builder->arena, &builder->actions, key, sizeof(key), added);
    if (*added) {
        slot->value = ARENA_NEW(builder->arena, CoveredAction);
        ((CoveredAction *)slot->value)->kind = kind_of(label, mnemonic);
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

bool coverage_add_record(CoverageBuilder *builder, const Record *record, const Diagnosis *diagnosis)
{
    const Action *action = record->action;
    add_downgrades(builder, record->confinement);
    bool added;
    CoveredAction *entry =
        entry_of(builder, action->label, action->mnemonic, record_action_key(action), &added);
    if (diagnosis->verdict != DIAGNOSIS__VERDICT__INCOMPLETE) {
        entry->uncovered = NULL;
        entry->succeeded |= record_succeeded(record);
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
    if ((unsigned)index->build > coverage->build)
        coverage->build = (unsigned)index->build < COVERAGE__BUILD__FAILED
                              ? index->build
                              : COVERAGE__BUILD__FAILED;
    if (*index->log_failure)
        coverage_add_damage(builder, index->log_failure);
    for (size_t i = 0; i < index->n_actions; i++) {
        const LoggedAction *action = index->actions[i];
        bool added;
        CoveredAction *entry =
            entry_of(builder, action->label, action->mnemonic, action->key, &added);
        UncoveredAction__State state = state_without_record(action);
        if (improves_on(entry, added, state))
            entry->uncovered = describe(builder->arena, action, state, action->runner);
    }
}

void coverage_add_damage(CoverageBuilder *builder, const char *message)
{
    strings_add(builder->arena, &builder->damaged, arena_string(builder->arena, message));
}

static int compare_uncovered(const void *left, const void *right)
{
    const UncoveredAction *a = *(UncoveredAction *const *)left;
    const UncoveredAction *b = *(UncoveredAction *const *)right;
    return ((int)a->state - (int)b->state)
               ?: strcmp(a->label, b->label) ?: strcmp(a->mnemonic, b->mnemonic)
                                                    ?: strcmp(a->output, b->output);
}

static void count_actions(CoverageBuilder *builder)
{
    Coverage *coverage = builder->coverage;
    uint32_t *counts[] = {
        [UNCOVERED_ACTION__STATE__INCOMPLETE] = &coverage->incomplete,
        [UNCOVERED_ACTION__STATE__UNRECORDED] = &coverage->unrecorded,
        [UNCOVERED_ACTION__STATE__ELSEWHERE] = &coverage->elsewhere,
        [UNCOVERED_ACTION__STATE__CACHED] = &coverage->cached,
    };
    for (size_t i = 0; i < builder->actions.count; i++) {
        const CoveredAction *entry = builder->actions.entries[i].value;
        table_insert_bytes(builder->arena, &builder->kinds, &entry->kind, sizeof(entry->kind), NULL)
            ->number += !entry->succeeded;
        if (entry->uncovered) {
            ++*counts[entry->uncovered->state];
            ARENA_PUSH(builder->arena, coverage->uncovered, coverage->n_uncovered,
                       entry->uncovered);
        } else {
            coverage->traced++;
            coverage->failed += !entry->succeeded;
        }
    }
    if (coverage->n_uncovered)
        qsort(coverage->uncovered, coverage->n_uncovered, sizeof(void *), compare_uncovered);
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
    strings_sort_unique(&builder->damaged);
    coverage->damaged = builder->damaged.items;
    coverage->n_damaged = builder->damaged.count;

    Strings downgrades = table_sorted_keys(builder->arena, &builder->downgrades);
    coverage->downgrades = downgrades.items;
    coverage->n_downgrades = downgrades.count;

    size_t untraced = (size_t)coverage->cached + coverage->elsewhere;
    add_shortfall(builder, coverage->build == COVERAGE__BUILD__INTERRUPTED, "build",
                  "was interrupted");
    add_shortfall(builder, coverage->n_damaged, "file", "could not be read");
    add_shortfall(builder, coverage->incomplete, "action", "had gaps in the trace");
    add_shortfall(builder, coverage->unrecorded, "action", "left no record");
    add_shortfall(
        builder, untraced > max_untraced ? untraced : 0, "action",
        arena_printf(builder->arena, "went untraced, and --max-untraced allows %zu", max_untraced));
}

bool coverage_vouches_for(const CoverageBuilder *builder, const char *label, const char *mnemonic)
{
    /* A build that stopped early may never have started the action that has the finding. */
    if (builder->coverage->n_damaged || builder->coverage->build >= COVERAGE__BUILD__INTERRUPTED)
        return false;
    uint64_t kind = kind_of(label, mnemonic);
    const TableEntry *doubts = table_find_bytes(&builder->kinds, &kind, sizeof(kind));
    return doubts && doubts->number == 0;
}
