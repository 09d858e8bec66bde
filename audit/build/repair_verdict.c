#include "audit/build/repair_verdict.h"

Strings round_changes(const Round *round)
{
    const Table *changes = &round->now->changes;
    Strings paths = {0};
    for (size_t i = 0; i < changes->count; i++)
        if (!table_find(round->varying, changes->entries[i].key))
            strings_add(round->arena, &paths, changes->entries[i].key);
    return paths;
}

static bool has_helped(const Round *round, const RepairTrial *trial)
{
    for (size_t i = 0; i < trial->problem_count; i++)
        if (standing_has_mended(round->now, round->before, trial->problems[i]))
            return true;
    return false;
}

static bool was_blocked(const Standing *standing, const RepairTrial *trial)
{
    for (size_t i = 0; i < trial->problem_count; i++)
        if (!standing_was_blocked(standing, trial->problems[i]->action))
            return false;
    return true;
}

RepairTrials round_keep_helpful(const Round *round, const RepairTrials *trials)
{
    RepairTrials helpful = {0};
    for (const RepairTrial *trial = trials->items; trial < trials->items + trials->count; trial++) {
        if (has_helped(round, trial))
            ARENA_PUSH(round->arena, helpful.items, helpful.count, *trial);
        else if (!was_blocked(round->now, trial))
            trials_refuse(round->log, trial, REFUSAL_FINDING_STAYS, NULL);
        else if (trials->count == 1 && !was_blocked(round->before, trial))
            trials_refuse(round->log, trial, REFUSAL_BREAKS_ACTION, NULL);
        else
            trials_refuse(round->log, trial, REFUSAL_BLOCKED, NULL);
    }
    return helpful;
}

/* What happened to one action in the round. */
typedef struct {
    const char *changed;        /* one of its outputs that changed, or NULL */
    const char *steady_changed; /* one of those that does not vary anyway, or NULL */
    const RepairTrial *trial;   /* one that is for a problem of the action */
    bool has_several_trials;
} ActionChange;

static Table changes_by_action(const Round *round, const RepairTrials *trials)
{
    Table actions = {0};
    const Table *changes = &round->now->changes;
    for (size_t i = 0; i < changes->count; i++) {
        const BuiltOutput *output = changes->entries[i].value;
        TableEntry *entry = table_insert(round->arena, &actions, output->action, NULL);
        ActionChange *change = entry->value = entry->value ?: ARENA_NEW(round->arena, ActionChange);
        change->changed = changes->entries[i].key;
        if (!table_find(round->varying, change->changed))
            change->steady_changed = change->changed;
    }
    for (const RepairTrial *trial = trials->items; trial < trials->items + trials->count; trial++) {
        for (size_t i = 0; i < trial->problem_count; i++) {
            ActionChange *change = table_get(&actions, trial->problems[i]->action);
            if (!change)
                continue;
            change->has_several_trials |= change->trial && change->trial != trial;
            change->trial = trial;
        }
    }
    return actions;
}

/* The output that the trial is to blame for, or NULL. */
static const char *output_changed_by(const Round *round, const Table *actions,
                                     const RepairTrial *trial)
{
    for (size_t i = 0; i < trial->problem_count; i++) {
        const Problem *problem = trial->problems[i];
        const ActionChange *change = table_get(actions, problem->action);
        if (!change)
            continue;
        /* An output that varies anyway would hide that the file has got into it. */
        if (standing_passes_file(round->now, round->before, problem))
            return change->changed;
        if (change->steady_changed && !change->has_several_trials &&
            !standing_has_changed_input(round->now, problem->action))
            return change->steady_changed;
    }
    return NULL;
}

RepairTrials round_keep_blameless(const Round *round, const RepairTrials *trials)
{
    Table actions = changes_by_action(round, trials);
    RepairTrials blameless = {0};
    for (size_t i = 0; i < trials->count; i++) {
        const char *output = output_changed_by(round, &actions, &trials->items[i]);
        if (output)
            trials_refuse(round->log, &trials->items[i], REFUSAL_CHANGES_OUTPUT, output);
        else
            ARENA_PUSH(round->arena, blameless.items, blameless.count, trials->items[i]);
    }
    return blameless;
}
