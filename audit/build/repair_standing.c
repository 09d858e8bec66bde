#include "audit/build/repair_standing.h"

#include <stdlib.h>

#include "audit/build/gather.h"
#include "diagnosis/access.h"
#include "proto/store/record_file.h"

typedef struct {
    const char *label;
    bool succeeded;
    bool has_gaps;
    uint64_t durations[2]; /* which tell one run from another */
    Strings paths;         /* of its errors and warnings */
    Strings wanted;        /* names */
} ActionState;

static void add_problem(Standing *standing, const char *action, const ActionState *state,
                        const Finding *finding)
{
    Arena *arena = &standing->arena;
    Problem problem = {
        .label = state->label,
        .action = action,
        .path = arena_string(arena, finding->path),
        .wanted = arena_string(arena, finding->wanted),
        .guess = finding->guess,
        .needs_target = *finding->dependency,
        .is_unlisted = *finding->wanted && finding->n_edits && !*finding->dependency,
    };
    for (size_t i = 0; i < finding->n_candidates; i++)
        strings_add(arena, &problem.candidates, arena_string(arena, finding->candidates[i]));
    ARENA_PUSH(arena, standing->problems, standing->problem_count, problem);
}

static void visit(void *context, const Record *record, const Diagnosis *diagnosis)
{
    Standing *standing = context;
    Arena *arena = &standing->arena;
    ActionState *state = ARENA_NEW(arena, ActionState);
    state->label = arena_string(arena, diagnosis->label);
    state->succeeded = record_succeeded(record);
    state->durations[0] = record->timings->stage_micros;
    state->durations[1] = record->timings->run_micros;
    state->has_gaps = diagnosis->n_gaps > 0;
    const char *key =
        arena_printf(arena, "%s\n%s", state->label, record_first_output(record->action));
    table_insert(arena, &standing->actions, key, NULL)->value = state;

    for (size_t i = 0; i < diagnosis->n_wanted; i++)
        strings_add(arena, &state->wanted, arena_string(arena, diagnosis->wanted[i]->name));
    for (size_t i = 0; i < diagnosis->n_findings; i++) {
        const Finding *finding = diagnosis->findings[i];
        if (finding->level == FINDING__LEVEL__NOTE || finding->need == FINDING__NEED__NONE)
            continue;
        strings_add(arena, &state->paths, arena_string(arena, finding->path));
        add_problem(standing, key, state, finding);
    }
}

static int compare_problems(const void *left, const void *right)
{
    const Problem *a = left;
    const Problem *b = right;
    return strcmp(a->action, b->action) ?: strcmp(a->path, b->path);
}

int standing_take(const Arena *model, const Audit *audit, const char *events_path, Standing *out,
                  Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(model);
    RecordSource source;
    if (record_folder_list(&scratch, audit_folder(audit), &source, error) < 0)
        return -1;
    *out = (Standing){.arena = arena_like(model)};
    GatherOptions options = {.rules = audit_rules(audit), .visit = visit, .context = out};
    gather(&scratch, &(RecordSources){&source, 1}, &options);
    if (out->problem_count)
        qsort(out->problems, out->problem_count, sizeof(Problem), compare_problems);
    return build_events_read(&out->arena, events_path, &out->events, error);
}

void standing_release(Standing *standing)
{
    arena_release(&standing->arena);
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

bool standing_has_mended(const Standing *now, const Standing *before, const Problem *problem)
{
    const ActionState *earlier = table_get(&before->actions, problem->action);
    const ActionState *state = table_get(&now->actions, problem->action);
    /* A finding also vanishes when its evidence is lost. */
    if (!state || (state->has_gaps && !earlier->has_gaps))
        return false;
    if (strings_contain(state->paths.items, state->paths.count, problem->path) ||
        still_wants(state, problem->wanted, problem->guess))
        return false;
    /* Declaring a guessed file always ends the guess, so only success shows that it was right. */
    return state->succeeded || !problem->guess || *problem->wanted;
}

/* Bazel reruns a failed action in every build, unless something that it needs has failed. */
bool standing_was_blocked(const Standing *now, const Standing *before, const Problem *problem)
{
    const ActionState *earlier = table_get(&before->actions, problem->action);
    const ActionState *state = table_get(&now->actions, problem->action);
    return state && !earlier->succeeded &&
           memcmp(state->durations, earlier->durations, sizeof(state->durations)) == 0;
}
