/* Which candidates a round of `audit --fix` tries, and what became of those before. */
#include "audit/build/repair_rounds.h"

/* What became of a problem's candidates. */
typedef struct {
    Table tried;        /* from a candidate to 1; or to 0, once it may be tried again */
    const char *reason; /* why the first did not mend it, or NULL */
    bool is_blocked;
    bool is_set_aside;
    bool is_given_up;
} ProblemHistory;

/* One problem's share of a trial that has passed, and is not yet kept. */
typedef struct ProvisionalTrial {
    ProblemHistory *history;
    const char *edits;
    const char *awaited; /* the action that has to succeed, or NULL */
} ProvisionalTrial;

static ProblemHistory *history_of(TrialLog *log, const Problem *problem)
{
    return table_obtain(log->arena, &log->histories, problem->key, sizeof(ProblemHistory));
}

static ProblemHistory *note_reason(TrialLog *log, const Problem *problem, const char *reason)
{
    ProblemHistory *history = history_of(log, problem);
    if (!history->tried.count)
        history->reason = arena_string(log->arena, reason);
    return history;
}

static const char *note_tried(TrialLog *log, ProblemHistory *history, const char *edits)
{
    TableEntry *entry = table_insert(log->arena, &history->tried, edits, NULL);
    entry->number = 1;
    return entry->key;
}

void trials_refuse(TrialLog *log, const RepairTrial *trial, const char *reason)
{
    FOR_EACH (const Problem *problem, trial->problems) {
        ProblemHistory *history = note_reason(log, problem, reason);
        history->is_blocked = history->is_set_aside = false;
        note_tried(log, history, trial->edits);
        if (!string_equal(reason, NOT_EDITABLE)) /* The user may still make that edit by hand. */
            strings_addf(log->arena, &log->refused, "%s\n%s", problem->label, trial->edits);
    }
}

void trials_postpone(TrialLog *log, const RepairTrial *trial, bool set_aside)
{
    FOR_EACH (const Problem *problem, trial->problems) {
        ProblemHistory *history =
            note_reason(log, problem, "another failure keeps its action from running");
        history->is_blocked = true;
        history->is_set_aside = set_aside;
    }
}

/* Lets one problem that was set aside be tried again. Returns whether there was one. */
static bool take_one_up(TrialLog *log)
{
    FOR_EACH_ENTRY (entry, &log->histories) {
        ProblemHistory *history = entry->value;
        if (history->is_set_aside) {
            history->is_set_aside = history->is_blocked = false;
            return true;
        }
    }
    return false;
}

static bool still_fails(const ProvisionalTrial *trial, const Standing *now)
{
    return trial->awaited && !standing_action(now, trial->awaited)->succeeded;
}

/* One problem that the edit surely mends is reason enough to keep it. */
static const char *action_to_await(Arena *arena, const RepairTrial *trial, const Standing *now)
{
    FOR_EACH (const Problem *problem, trial->problems)
        if (!problem->needs_success || standing_action(now, problem->action)->succeeded)
            return NULL;
    return arena_string(arena, trial->problems.items[0]->action);
}

bool trials_accept(TrialLog *log, RepairTrials trials, const Standing *now)
{
    FOR_EACH_ENTRY (entry, &log->histories)
        ((ProblemHistory *)entry->value)->is_blocked = false;
    FOR_EACH (const RepairTrial *trial, trials) {
        const char *awaited = action_to_await(log->arena, trial, now);
        /* An edit that mended only some of its problems is not offered again to the others. */
        FOR_EACH (const Problem *problem, trial->problems) {
            ProblemHistory *history = note_reason(log, problem, DID_NOT_HELP);
            const char *edits = note_tried(log, history, trial->edits);
            LIST_ADD(log->arena, &log->provisional, (ProvisionalTrial){history, edits, awaited});
        }
    }
    FOR_EACH (const ProvisionalTrial *trial, log->provisional)
        if (still_fails(trial, now))
            return false;
    log->provisional.count = 0;
    return true;
}

void trials_abandon(TrialLog *log, const Standing *now)
{
    FOR_EACH (const ProvisionalTrial *trial, log->provisional) {
        if (still_fails(trial, now)) {
            trial->history->is_given_up = true;
            trial->history->reason = "the edit was a guess, and the action still failed";
        } else {
            table_find(&trial->history->tried, trial->edits)->number = 0;
        }
    }
    log->provisional.count = 0;
}

static const char *next_candidate(TrialLog *log, const Problem *problem)
{
    const ProblemHistory *history = history_of(log, problem);
    if (history->is_blocked || history->is_given_up)
        return NULL;
    FOR_EACH (const char *candidate, problem->candidates) {
        const TableEntry *tried = table_find(&history->tried, candidate);
        if (!tried || !tried->number)
            return candidate;
    }
    return NULL;
}

/*
 * If no rule lists a header, each rule that includes it has a fix that would. Keep only the one
 * that mends the most problems; the others can then depend on that rule.
 */
static RepairTrials with_one_owner_each(Arena *arena, const Table *trials)
{
    Table owners = {0};
    FOR_EACH_ENTRY (entry, trials) {
        const RepairTrial *trial = entry->value;
        const Problem *problem = trial->problems.items[0];
        const RepairTrial *rival = table_get(&owners, problem->path);
        if (problem->is_unlisted && (!rival || trial->problems.count > rival->problems.count))
            table_put(arena, &owners, problem->path, trial);
    }
    RepairTrials chosen = {0};
    FOR_EACH_ENTRY (entry, trials) {
        const RepairTrial *trial = entry->value;
        const RepairTrial *owner = table_get(&owners, trial->problems.items[0]->path);
        if (!owner || owner == trial)
            LIST_ADD(arena, &chosen, *trial);
    }
    return chosen;
}

/*
 * Of one action's problems, only the most urgent are tried in a round. A dependency may bring the
 * other files along, and Bazel may make some for a module, as it does __init__.py.
 */
typedef enum {
    URGENCY_FILE,
    URGENCY_MODULE,
    URGENCY_DEPENDENCY,
} Urgency;

static Urgency urgency_of(const Problem *problem)
{
    if (!*problem->wanted)
        return URGENCY_FILE;
    return problem->needs_target ? URGENCY_DEPENDENCY : URGENCY_MODULE;
}

static RepairTrials most_urgent(Arena *arena, TrialLog *log, const Standing *standing, bool guesses)
{
    Table urgencies = {0}; /* the highest of each action */
    FOR_EACH (const Problem *problem, standing->problems) {
        TableEntry *highest = table_insert(arena, &urgencies, problem->action, NULL);
        if (next_candidate(log, problem) && urgency_of(problem) > highest->number)
            highest->number = urgency_of(problem);
    }

    Table trials = {0}; /* by their edits */
    FOR_EACH (const Problem *problem, standing->problems) {
        const char *edits = next_candidate(log, problem);
        if (!edits || problem->guess != guesses ||
            urgency_of(problem) < table_find(&urgencies, problem->action)->number)
            continue;
        RepairTrial *trial = table_obtain(arena, &trials, edits, sizeof(*trial));
        trial->edits = edits;
        LIST_ADD(arena, &trial->problems, problem);
    }
    return with_one_owner_each(arena, &trials);
}

bool trials_keep_outputs(RepairTrials trials)
{
    FOR_EACH (const RepairTrial *trial, trials)
        FOR_EACH (const Problem *problem, trial->problems)
            if (!problem->keeps_outputs)
                return false;
    return true;
}

RepairTrials trials_choose(Arena *arena, TrialLog *log, const Standing *standing)
{
    RepairTrials sure = most_urgent(arena, log, standing, false), chosen = {0};
    FOR_EACH (RepairTrial *trial, sure)
        if (!trials_keep_outputs((RepairTrials){trial, 1}))
            LIST_ADD(arena, &chosen, *trial);
    if (!chosen.count)
        chosen = sure.count ? sure : most_urgent(arena, log, standing, true);
    if (!chosen.count && take_one_up(log))
        return trials_choose(arena, log, standing);
    if (log->most_trials && chosen.count > log->most_trials)
        chosen.count = log->most_trials;
    return chosen;
}

Strings trials_edits(Arena *arena, Strings earlier, RepairTrials trials)
{
    Table lines = {0};
    table_add_all(arena, &lines, earlier);
    FOR_EACH (const RepairTrial *trial, trials)
        table_add_all(arena, &lines, strings_split(arena, trial->edits, '\n'));
    Strings edits = {0};
    FOR_EACH_ENTRY (line, &lines)
        strings_add(arena, &edits, line->key);
    return edits;
}

Strings trials_unmended(TrialLog *log, const Standing *standing)
{
    Arena *arena = log->arena;
    Strings sentences = {0};
    Table noted = {0};
    FOR_EACH (const Problem *problem, standing->problems) {
        if (!table_add(arena, &noted, problem->key))
            continue;
        const ProblemHistory *history = history_of(log, problem);
        size_t tried = history->tried.count;
        strings_addf(arena, &sentences, "%s needs %s: %s%s", problem->label, problem->path,
                     history->reason
                         ?: "no edit of this workspace's BUILD files is known to supply it",
                     tried > 1 ? arena_printf(arena, " (%zu fixes were tried)", tried) : "");
    }
    return sentences;
}
