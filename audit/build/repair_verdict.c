#include "audit/build/repair_verdict.h"

Strings round_changes(const Round *round)
{
    const Table *changes = &round->now->changes;
    Strings paths = {0};
    FOR_EACH_ENTRY (entry, changes)
        if (!table_find(&round->log->varying, entry->key))
            strings_add(round->arena, &paths, entry->key);
    return paths;
}

bool round_needs_control(const Round *round)
{
    FOR_EACH (const char *change, round_changes(round))
        if (!table_find(&round->log->steady, change))
            return true;
    return false;
}

void round_take_control(const Round *round, const Standing *control)
{
    TrialLog *log = round->log;
    FOR_EACH_ENTRY (entry, &control->changes)
        table_add(log->arena, &log->varying, entry->key);
    FOR_EACH (const char *change, round_changes(round))
        table_add(log->arena, &log->steady, change);
}

/* "shop.price" still counts as "shop", which some other part of that package may have supplied. */
static bool still_wants(const ActionState *state, const char *name, bool or_part_of_it)
{
    for (size_t i = 0; *name && i < state->wanted.count; i++) {
        const char *rest = string_after(state->wanted.items[i], name);
        if (rest && (!*rest || (or_part_of_it && *rest == '.')))
            return true;
    }
    return false;
}

static bool is_mended(const Round *round, const Problem *problem)
{
    const ActionState *earlier = table_get(&round->before->actions, problem->action);
    const ActionState *state = table_get(&round->now->actions, problem->action);
    /* A finding also vanishes when its evidence is lost. */
    if (!state || (state->has_gaps && !earlier->has_gaps))
        return false;
    if (strings_contain(state->paths.items, state->paths.count, problem->path) ||
        still_wants(state, problem->wanted, problem->guess))
        return false;
    /* Declaring a guessed file always ends the guess, so only success shows that it was right. */
    return state->succeeded || !problem->guess || *problem->wanted;
}

/*
 * A source that a link lacked may in turn lack a header. That is progress, and the edit stays
 * provisional until the link succeeds.
 */
static bool has_uncovered_another(const Round *round, const Problem *problem)
{
    const Standing *now = round->now;
    const ActionState *state = table_get(&now->actions, problem->action);
    if (!problem->needs_success || !state || !state->was_blocked)
        return false;
    for (const Problem *next = now->problems; next < now->problems + now->problem_count; next++)
        if (next->candidates.count && string_equal(next->label, problem->label) &&
            !table_find(&round->before->actions, next->action) &&
            !standing_has_succeeded(now, next->action))
            return true;
    return false;
}

static bool has_helped(const Round *round, const RepairTrial *trial)
{
    FOR_EACH_IN (const Problem *problem, trial->problems, trial->problem_count)
        if (is_mended(round, problem) || has_uncovered_another(round, problem))
            return true;
    return false;
}

/* Whether none of the trial's actions ran, so that the round says nothing about it. */
static bool was_blocked(const Standing *standing, const RepairTrial *trial)
{
    FOR_EACH_IN (const Problem *problem, trial->problems, trial->problem_count) {
        const ActionState *state = table_get(&standing->actions, problem->action);
        if (!state || !state->was_blocked)
            return false;
    }
    return true;
}

static bool has_new_failure(const Round *round)
{
    const Table *actions = &round->now->actions;
    FOR_EACH_ENTRY (entry, actions) {
        const ActionState *state = entry->value;
        const ActionState *earlier = table_get(&round->before->actions, entry->key);
        if (!state->succeeded && (!earlier || earlier->succeeded))
            return true;
    }
    return false;
}

RepairTrials round_keep_helpful(const Round *round, const RepairTrials *trials)
{
    RepairTrials helpful = {0};
    for (const RepairTrial *trial = trials->items; trial < trials->items + trials->count; trial++) {
        if (has_helped(round, trial))
            LIST_ADD(round->arena, &helpful, *trial);
        else if (!was_blocked(round->now, trial))
            trials_refuse(round->log, trial, REFUSAL_FINDING_STAYS, NULL);
        else if (was_blocked(round->before, trial) || !has_new_failure(round))
            trials_refuse(round->log, trial, REFUSAL_BLOCKED, NULL);
        else if (trials->count == 1)
            trials_refuse(round->log, trial, REFUSAL_BREAKS_ACTION, NULL);
        else
            trials_set_aside(round->log, trial);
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
    FOR_EACH_ENTRY (entry, changes) {
        const BuiltOutput *output = entry->value;
        ActionChange *change =
            table_obtain(round->arena, &actions, output->action, sizeof(ActionChange));
        change->changed = entry->key;
        if (!table_find(&round->log->varying, change->changed))
            change->steady_changed = change->changed;
    }
    for (const RepairTrial *trial = trials->items; trial < trials->items + trials->count; trial++) {
        FOR_EACH_IN (const Problem *problem, trial->problems, trial->problem_count) {
            ActionChange *change = table_get(&actions, problem->action);
            if (!change)
                continue;
            change->has_several_trials |= change->trial && change->trial != trial;
            change->trial = trial;
        }
    }
    return actions;
}

/* How often the problem's file is on its action's command line, where $(SRCS) may have put it. */
static size_t count_mentions(const Standing *standing, const Problem *problem)
{
    const ActionState *state = table_get(&standing->actions, problem->action);
    const char *at = state && *problem->path ? state->command : NULL;
    size_t count = 0;
    for (; at && (at = strstr(at, problem->path)); at++)
        count++;
    return count;
}

/* The output that the trial is to blame for, or NULL. */
static const char *output_changed_by(const Round *round, const Table *actions,
                                     const RepairTrial *trial)
{
    FOR_EACH_IN (const Problem *problem, trial->problems, trial->problem_count) {
        const ActionChange *change = table_get(actions, problem->action);
        if (!change)
            continue;
        /* An output that varies anyway would hide that the file has got into it. */
        if (count_mentions(round->now, problem) > count_mentions(round->before, problem))
            return change->changed;
        const ActionState *state = table_get(&round->now->actions, problem->action);
        if (change->steady_changed && !change->has_several_trials &&
            !(state && state->has_changed_input))
            return change->steady_changed;
    }
    return NULL;
}

RepairTrials round_keep_blameless(const Round *round, const RepairTrials *trials)
{
    Table actions = changes_by_action(round, trials);
    RepairTrials blameless = {0};
    FOR_EACH (const RepairTrial *trial, *trials) {
        const char *output = output_changed_by(round, &actions, trial);
        if (output)
            trials_refuse(round->log, trial, REFUSAL_CHANGES_OUTPUT, output);
        else
            LIST_ADD(round->arena, &blameless, *trial);
    }
    return blameless;
}
