#include "audit/build/repair_trials.h"

/* What became of a problem's candidates. */
typedef struct {
    Table tried;
    RepairRefusal first_refusal;
    bool is_blocked;
} ProblemHistory;

static ProblemHistory *history_of(TrialLog *log, const Problem *problem)
{
    SCOPED_ARENA Arena scratch = arena_like(log->arena);
    const char *key = arena_printf(&scratch, "%s\n%s", problem->label, problem->path);
    TableEntry *entry = table_insert(log->arena, &log->histories, key, NULL);
    entry->value = entry->value ?: ARENA_NEW(log->arena, ProblemHistory);
    return entry->value;
}

void trials_refuse(TrialLog *log, const RepairTrial *trial, RepairRefusal refusal)
{
    for (size_t i = 0; i < trial->problem_count; i++) {
        ProblemHistory *history = history_of(log, trial->problems[i]);
        if (!history->tried.count)
            history->first_refusal = refusal;
        history->is_blocked = refusal == REFUSAL_BLOCKED;
        if (!history->is_blocked)
            table_add(log->arena, &history->tried, trial->edits);
    }
}

void trials_unblock(TrialLog *log)
{
    for (size_t i = 0; i < log->histories.count; i++) {
        ProblemHistory *history = log->histories.entries[i].value;
        history->is_blocked = false;
    }
}

static const char *next_candidate(TrialLog *log, const Problem *problem)
{
    const ProblemHistory *history = history_of(log, problem);
    for (size_t i = 0; i < problem->candidates.count && !history->is_blocked; i++)
        if (!table_find(&history->tried, problem->candidates.items[i]))
            return problem->candidates.items[i];
    return NULL;
}

/*
 * If no rule lists a header, each rule that includes it has a fix that would. Keep only the one
 * that mends the most problems; the others can then depend on that rule.
 */
static RepairTrials with_one_owner_each(Arena *arena, const RepairTrials *trials)
{
    Table owners = {0};
    for (size_t i = 0; i < trials->count; i++) {
        RepairTrial *trial = &trials->items[i];
        if (!trial->problems[0]->is_unlisted)
            continue;
        TableEntry *entry = table_insert(arena, &owners, trial->problems[0]->path, NULL);
        const RepairTrial *rival = entry->value;
        if (!rival || trial->problem_count > rival->problem_count)
            entry->value = trial;
    }
    RepairTrials chosen = {0};
    for (size_t i = 0; i < trials->count; i++) {
        const RepairTrial *trial = &trials->items[i];
        const RepairTrial *owner = table_get(&owners, trial->problems[0]->path);
        if (!owner || owner == trial)
            ARENA_PUSH(arena, chosen.items, chosen.count, *trial);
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

RepairTrials trials_choose(Arena *arena, TrialLog *log, const Standing *standing, bool guesses)
{
    Table urgencies = {0}; /* the highest of each action */
    for (size_t i = 0; i < standing->problem_count; i++) {
        const Problem *problem = &standing->problems[i];
        TableEntry *highest = table_insert(arena, &urgencies, problem->action, NULL);
        if (next_candidate(log, problem) && urgency_of(problem) > highest->number)
            highest->number = urgency_of(problem);
    }

    RepairTrials trials = {.items = ARENA_ARRAY(arena, RepairTrial, standing->problem_count)};
    Table positions = {0};
    for (size_t i = 0; i < standing->problem_count; i++) {
        const Problem *problem = &standing->problems[i];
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

Strings trials_edits(Arena *arena, const RepairTrials *trials)
{
    Table seen = {0};
    Strings edits = {0};
    for (size_t i = 0; i < trials->count; i++) {
        Strings lines = strings_split(arena, trials->items[i].edits, '\n');
        for (size_t j = 0; j < lines.count; j++)
            if (table_add(arena, &seen, lines.items[j]))
                strings_add(arena, &edits, lines.items[j]);
    }
    return edits;
}

void trials_note_unmended(TrialLog *log, const Standing *standing, RepairResult *result)
{
    Arena *arena = log->arena;
    Table noted = {0};
    for (size_t i = 0; i < standing->problem_count; i++) {
        const Problem *problem = &standing->problems[i];
        if (!table_add(arena, &noted, arena_printf(arena, "%s\n%s", problem->label, problem->path)))
            continue;
        const ProblemHistory *history = history_of(log, problem);
        Unmended unmended = {
            .label = arena_string(arena, problem->label),
            .path = arena_string(arena, problem->path),
            .tried = history->tried.count,
            .refusal = history->first_refusal,
        };
        ARENA_PUSH(arena, result->unmended, result->unmended_count, unmended);
    }
}
