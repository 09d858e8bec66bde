#include "audit/build/repair_trials.h"

#include "diagnosis/fixes/edits.h"

/* What became of a problem's candidates. */
typedef struct {
    Table tried; /* from a candidate to 1; or to 0, once it may be tried again */
    RepairRefusal first_refusal;
    const char *changed_output;
    bool is_blocked;
    bool is_set_aside;
    bool is_given_up;
} ProblemHistory;

/* One problem's share of a trial that has passed, and is not yet kept. */
struct ProvisionalTrial {
    ProblemHistory *history;
    const char *edits;
    const char *awaited; /* the action that has to succeed, or NULL */
};

static ProblemHistory *history_of(TrialLog *log, const Problem *problem)
{
    SCOPED_ARENA Arena scratch = arena_like(log->arena);
    const char *key = arena_printf(&scratch, "%s\n%s", problem->label, problem->path);
    return table_obtain(log->arena, &log->histories, key, sizeof(ProblemHistory));
}

static const char *note_tried(TrialLog *log, ProblemHistory *history, const char *edits)
{
    TableEntry *entry = table_insert(log->arena, &history->tried, edits, NULL);
    entry->number = 1;
    return entry->key;
}

void trials_refuse(TrialLog *log, const RepairTrial *trial, RepairRefusal refusal,
                   const char *output)
{
    FOR_EACH_IN (const Problem *problem, trial->problems, trial->problem_count) {
        ProblemHistory *history = history_of(log, problem);
        if (!history->tried.count) {
            history->first_refusal = refusal;
            history->changed_output = output ? arena_string(log->arena, output) : NULL;
        }
        history->is_blocked = refusal == REFUSAL_BLOCKED;
        history->is_set_aside = false;
        if (history->is_blocked)
            continue;
        note_tried(log, history, trial->edits);
        if (refusal != REFUSAL_NOT_EDITABLE) /* The user may still make that edit by hand. */
            strings_add(log->arena, &log->refused,
                        arena_printf(log->arena, "%s\n%s", problem->label, trial->edits));
    }
}

void trials_set_aside(TrialLog *log, const RepairTrial *trial)
{
    trials_refuse(log, trial, REFUSAL_BLOCKED, NULL);
    FOR_EACH_IN (const Problem *problem, trial->problems, trial->problem_count)
        history_of(log, problem)->is_set_aside = true;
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

void trials_narrow_down(TrialLog *log, RepairTrials *trials, RepairRefusal refusal,
                        const char *output)
{
    if (trials->count == 1)
        trials_refuse(log, &trials->items[0], refusal, output);
    log->most_trials = trials->count / 2;
    trials->count = 0;
}

static bool still_fails(const ProvisionalTrial *trial, const Standing *now)
{
    return trial->awaited && !standing_has_succeeded(now, trial->awaited);
}

static void note_accepted(TrialLog *log, const Problem *problem, const char *edits,
                          const char *awaited)
{
    ProblemHistory *history = history_of(log, problem);
    /* An edit that mended only some of its problems is not offered again to the others. */
    if (!history->tried.count)
        history->first_refusal = REFUSAL_FINDING_STAYS;
    ProvisionalTrial trial = {
        .history = history,
        .edits = note_tried(log, history, edits),
        .awaited = awaited,
    };
    ARENA_PUSH(log->arena, log->provisional, log->provisional_count, trial);
}

/* One problem that the edit surely mends is reason enough to keep it. */
static const char *action_to_await(const RepairTrial *trial, const Standing *now)
{
    FOR_EACH_IN (const Problem *problem, trial->problems, trial->problem_count)
        if (!problem->needs_success || standing_has_succeeded(now, problem->action))
            return NULL;
    return trial->problems[0]->action;
}

bool trials_accept(TrialLog *log, const RepairTrials *trials, const Standing *now)
{
    FOR_EACH_ENTRY (entry, &log->histories) {
        ProblemHistory *history = entry->value;
        history->is_blocked = false;
    }
    FOR_EACH (const RepairTrial *trial, *trials) {
        const char *awaited = action_to_await(trial, now);
        awaited = awaited ? arena_string(log->arena, awaited) : NULL;
        FOR_EACH_IN (const Problem *problem, trial->problems, trial->problem_count)
            note_accepted(log, problem, trial->edits, awaited);
    }
    for (size_t i = 0; i < log->provisional_count; i++)
        if (still_fails(&log->provisional[i], now))
            return false;
    log->provisional = NULL;
    log->provisional_count = 0;
    return true;
}

void trials_abandon(TrialLog *log, const Standing *now)
{
    FOR_EACH_IN (const ProvisionalTrial *trial, log->provisional, log->provisional_count) {
        if (still_fails(trial, now)) {
            trial->history->is_given_up = true;
            trial->history->first_refusal = REFUSAL_STILL_FAILS;
        } else {
            table_find(&trial->history->tried, trial->edits)->number = 0;
        }
    }
    log->provisional = NULL;
    log->provisional_count = 0;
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
static RepairTrials with_one_owner_each(Arena *arena, const RepairTrials *trials)
{
    Table owners = {0};
    FOR_EACH (RepairTrial *trial, *trials) {
        if (!trial->problems[0]->is_unlisted)
            continue;
        TableEntry *entry = table_insert(arena, &owners, trial->problems[0]->path, NULL);
        const RepairTrial *rival = entry->value;
        if (!rival || trial->problem_count > rival->problem_count)
            entry->value = trial;
    }
    RepairTrials chosen = {0};
    FOR_EACH (const RepairTrial *trial, *trials) {
        const RepairTrial *owner = table_get(&owners, trial->problems[0]->path);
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
    FOR_EACH_IN (const Problem *problem, standing->problems, standing->problem_count) {
        TableEntry *highest = table_insert(arena, &urgencies, problem->action, NULL);
        if (next_candidate(log, problem) && urgency_of(problem) > highest->number)
            highest->number = urgency_of(problem);
    }

    RepairTrials trials = {.items = ARENA_ARRAY(arena, RepairTrial, standing->problem_count)};
    Table positions = {0};
    FOR_EACH_IN (const Problem *problem, standing->problems, standing->problem_count) {
        const char *edits = next_candidate(log, problem);
        if (!edits || problem->guess != guesses ||
            urgency_of(problem) < table_find(&urgencies, problem->action)->number)
            continue;
        TableEntry *position = table_insert(arena, &positions, edits, NULL);
        if (!position->number) {
            trials.items[trials.count++].edits = edits;
            position->number = trials.count;
        }
        RepairTrial *trial = &trials.items[position->number - 1];
        ARENA_PUSH(arena, trial->problems, trial->problem_count, problem);
    }
    return with_one_owner_each(arena, &trials);
}

bool trials_keep_outputs(const RepairTrials *trials)
{
    FOR_EACH (const RepairTrial *trial, *trials)
        FOR_EACH_IN (const Problem *problem, trial->problems, trial->problem_count)
            if (!problem->keeps_outputs)
                return false;
    return true;
}

RepairTrials trials_choose(Arena *arena, TrialLog *log, const Standing *standing)
{
    RepairTrials sure = most_urgent(arena, log, standing, false);
    RepairTrials chosen = {0};
    for (size_t i = 0; i < sure.count; i++)
        if (!trials_keep_outputs(&(RepairTrials){&sure.items[i], 1}))
            LIST_ADD(arena, &chosen, sure.items[i]);
    if (!chosen.count)
        chosen = sure.count ? sure : most_urgent(arena, log, standing, true);
    if (!chosen.count && take_one_up(log))
        return trials_choose(arena, log, standing);
    if (log->most_trials && chosen.count > log->most_trials)
        chosen.count = log->most_trials;
    return chosen;
}

void trials_announce(Arena *arena, const Frontend *frontend, const RepairTrials *trials)
{
    frontend_notice(frontend, arena, "trying %zu %s", trials->count,
                    trials->count == 1 ? "fix" : "fixes");
    Strings edits = {0};
    trials_add_edits(arena, trials, &edits);
    for (size_t i = 0; i < edits.count; i++)
        edits.items[i] = edit_command(arena, edits.items[i]);
    frontend_notice_some(frontend, arena, "  ", &edits);
}

void trials_add_edits(Arena *arena, const RepairTrials *trials, Strings *edits)
{
    Table seen = {0};
    FOR_EACH (const char *edit, *edits)
        table_add(arena, &seen, edit);
    FOR_EACH (const RepairTrial *trial, *trials) {
        FOR_EACH (const char *line, strings_split(arena, trial->edits, '\n'))
            if (table_add(arena, &seen, line))
                strings_add(arena, edits, line);
    }
}

void trials_note_unmended(TrialLog *log, const Standing *standing, RepairResult *result)
{
    Arena *arena = log->arena;
    Table noted = {0};
    FOR_EACH_IN (const Problem *problem, standing->problems, standing->problem_count) {
        if (!table_add(arena, &noted, arena_printf(arena, "%s\n%s", problem->label, problem->path)))
            continue;
        const ProblemHistory *history = history_of(log, problem);
        Unmended unmended = {
            .label = arena_string(arena, problem->label),
            .path = arena_string(arena, problem->path),
            .tried = history->tried.count,
            .refusal = history->first_refusal,
            .output = history->changed_output,
        };
        ARENA_PUSH(arena, result->unmended, result->unmended_count, unmended);
    }
}
