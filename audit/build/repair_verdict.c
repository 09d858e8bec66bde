/* Which of a round's trials have passed, to judge by its build and the one before. */
#include "audit/build/repair_rounds.h"

#define BROKE_SOMETHING "the edit made something else fail"
#define CHANGED_OUTPUT "it read the file before, and yet the edit changed %s"

Strings round_changes(const Round *round)
{
    Strings paths = {0};
    FOR_EACH_ENTRY (change, &round->now->changes)
        if (!table_find(&round->log->varying, change->key))
            strings_add(round->arena, &paths, change->key);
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
    FOR_EACH_ENTRY (change, &control->changes)
        table_add(log->arena, &log->varying, change->key);
    table_add_all(log->arena, &log->steady, round_changes(round));
}

/* Leaves the round with those trials. Returns whether they are all that it had. */
static bool keep_only(const Round *round, RepairTrials trials)
{
    bool are_all = trials.count == round->trials->count;
    *round->trials = trials;
    return are_all;
}

/* One of the trials did harm. Refuses it if it is alone, and else halves the next rounds. */
static bool narrow_down(const Round *round, const char *reason)
{
    if (round->trials->count == 1)
        trials_refuse(round->log, round->trials->items, reason);
    round->log->most_trials = round->trials->count / 2;
    return keep_only(round, (RepairTrials){0});
}

/* "shop.price" still counts as "shop", which some other part of that package may have supplied. */
static bool still_wants(const ActionState *state, const Problem *problem)
{
    FOR_EACH (const char *name, state->wanted) {
        const char *rest = *problem->wanted ? string_after(name, problem->wanted) : NULL;
        if (rest && (!*rest || (problem->guess && *rest == '.')))
            return true;
    }
    return false;
}

static bool is_mended(const Round *round, const Problem *problem)
{
    const ActionState *state = standing_action(round->now, problem->action);
    /* A finding also vanishes when its evidence is lost. */
    if (!state->exists ||
        (state->has_gaps && !standing_action(round->before, problem->action)->has_gaps))
        return false;
    if (strings_contain(state->paths, problem->path) || still_wants(state, problem))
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
    if (!problem->needs_success || !standing_action(round->now, problem->action)->was_blocked)
        return false;
    FOR_EACH (const Problem *next, round->now->problems)
        if (next->candidates.count && string_equal(next->label, problem->label) &&
            !standing_action(round->before, next->action)->exists &&
            !standing_action(round->now, next->action)->succeeded)
            return true;
    return false;
}

static bool has_helped(const Round *round, const RepairTrial *trial)
{
    FOR_EACH (const Problem *problem, trial->problems)
        if (is_mended(round, problem) || has_uncovered_another(round, problem))
            return true;
    return false;
}

/* Whether none of the trial's actions ran, so that the round says nothing about it. */
static bool was_blocked(const Standing *standing, const RepairTrial *trial)
{
    FOR_EACH (const Problem *problem, trial->problems)
        if (!standing_action(standing, problem->action)->was_blocked)
            return false;
    return true;
}

static bool has_new_failure(const Round *round)
{
    FOR_EACH_ENTRY (entry, &round->now->actions) {
        const ActionState *state = entry->value;
        const ActionState *earlier = standing_action(round->before, entry->key);
        if (!state->succeeded && (!earlier->exists || earlier->succeeded))
            return true;
    }
    return false;
}

bool round_has_helped(const Round *round)
{
    RepairTrials helpful = {0};
    FOR_EACH (const RepairTrial *trial, *round->trials) {
        if (has_helped(round, trial))
            LIST_ADD(round->arena, &helpful, *trial);
        else if (!was_blocked(round->now, trial))
            trials_refuse(round->log, trial, DID_NOT_HELP);
        else if (was_blocked(round->before, trial) || !has_new_failure(round))
            trials_postpone(round->log, trial, false);
        else if (round->trials->count == 1)
            trials_refuse(round->log, trial, BROKE_SOMETHING);
        else
            trials_postpone(round->log, trial, true);
    }
    if (!keep_only(round, helpful))
        return false;
    if (!build_events_still_succeed(&round->now->events, &round->before->events))
        return narrow_down(round, BROKE_SOMETHING);
    return true;
}

/* What happened to one action in the round. */
typedef struct {
    const char *changed;        /* one of its outputs that changed */
    const char *steady_changed; /* one of those that does not vary anyway, or NULL */
    const RepairTrial *trial;   /* one that is for a problem of the action */
    bool has_several_trials;
} ActionChange;

static Table changes_by_action(const Round *round)
{
    Table actions = {0};
    FOR_EACH_ENTRY (entry, &round->now->changes) {
        const BuiltOutput *output = entry->value;
        ActionChange *change =
            table_obtain(round->arena, &actions, output->action, sizeof(*change));
        change->changed = entry->key;
        if (!table_find(&round->log->varying, change->changed))
            change->steady_changed = change->changed;
    }
    FOR_EACH (const RepairTrial *trial, *round->trials) {
        FOR_EACH (const Problem *problem, trial->problems) {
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
    const char *at = *problem->path ? standing_action(standing, problem->action)->command : NULL;
    size_t count = 0;
    for (; at && (at = strstr(at, problem->path)); at++)
        count++;
    return count;
}

/* The output that the trial is surely to blame for, or NULL. */
static const char *output_changed_by(const Round *round, const Table *actions,
                                     const RepairTrial *trial)
{
    FOR_EACH (const Problem *problem, trial->problems) {
        const ActionChange *change = table_get(actions, problem->action);
        if (!change)
            continue;
        /* An output that varies anyway would hide that the file has got into it. */
        if (count_mentions(round->now, problem) > count_mentions(round->before, problem))
            return change->changed;
        if (change->steady_changed && !change->has_several_trials &&
            !standing_action(round->now, problem->action)->has_changed_input)
            return change->steady_changed;
    }
    return NULL;
}

bool round_has_kept_outputs(const Round *round)
{
    Table actions = changes_by_action(round);
    RepairTrials blameless = {0};
    FOR_EACH (const RepairTrial *trial, *round->trials) {
        const char *output = output_changed_by(round, &actions, trial);
        if (output)
            trials_refuse(round->log, trial, arena_printf(round->arena, CHANGED_OUTPUT, output));
        else
            LIST_ADD(round->arena, &blameless, *trial);
    }
    if (!keep_only(round, blameless))
        return false;
    Strings changes = round_changes(round);
    if (changes.count)
        return narrow_down(round, arena_printf(round->arena, CHANGED_OUTPUT, changes.items[0]));
    return true;
}
