#include "audit/build/repair_standing.h"

#include <stdlib.h>

#include "audit/build/gather.h"
#include "base/path.h"
#include "diagnosis/access.h"
#include "proto/store/record_file.h"
#include "spawn/policy/finding_rules.h"

typedef struct {
    Standing *standing;
    const Standing *before;
} Taking;

static bool was_found(const Finding *finding)
{
    return finding_is(finding, RULE_UNDECLARED_READ) || finding_is(finding, RULE_UNDECLARED_STAT) ||
           finding_is(finding, RULE_CONFIG_DISCOVERY);
}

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
        .keeps_outputs = state->succeeded && was_found(finding),
        .needs_success = !state->succeeded && finding->level != FINDING__LEVEL__ERROR,
    };
    FOR_EACH_OF (const char *candidate, finding, candidates)
        strings_add(arena, &problem.candidates, arena_string(arena, candidate));
    ARENA_PUSH(arena, standing->problems, standing->problem_count, problem);
}

static bool has_input_among(const Action *action, const Table *outputs)
{
    for (size_t i = 0; outputs->count && i < action->n_inputs; i++) {
        const Input *input = action->inputs[i];
        const char *path = input->origin_case == INPUT__ORIGIN_SOURCE ? input->source : input->path;
        path = path_beneath(path, action->exec_root) ?: path;
        if (table_find_upwards(outputs, path, strlen(path)))
            return true;
    }
    return false;
}

static void visit(void *context, const Record *record, const Diagnosis *diagnosis)
{
    const Taking *taking = context;
    Standing *standing = taking->standing;
    const Action *action = record->action;
    Arena *arena = &standing->arena;
    ActionState *state = ARENA_NEW(arena, ActionState);
    state->label = arena_string(arena, diagnosis->label);
    state->succeeded = record_succeeded(record);
    state->run = arena_string(arena, record->id);
    state->has_gaps = diagnosis->n_gaps > 0;
    state->has_changed_input = has_input_among(action, &standing->changes);
    if (!standing->exec_root && !action->fetch)
        standing->exec_root = arena_string(arena, action->exec_root);
    const char *key = action_key(arena, state->label, record_first_output(action));
    table_put(arena, &standing->actions, key, state);

    for (size_t i = 0; i < diagnosis->n_wanted; i++)
        strings_add(arena, &state->wanted, arena_string(arena, diagnosis->wanted[i]->name));
    const ActionState *earlier = table_get(&taking->before->actions, key);
    bool needs_command = earlier && earlier->command;
    FOR_EACH_OF (const Finding *finding, diagnosis, findings) {
        if (finding->level == FINDING__LEVEL__NOTE || finding->need == FINDING__NEED__NONE)
            continue;
        strings_add(arena, &state->paths, arena_string(arena, finding->path));
        add_problem(standing, key, state, finding);
        needs_command |= was_found(finding);
    }
    if (needs_command)
        state->command = strings_join(arena, action->args, action->n_args, " ");
}

static int compare_problems(const void *left, const void *right)
{
    const Problem *a = left;
    const Problem *b = right;
    return strcmp(a->action, b->action) ?: strcmp(a->path, b->path);
}

/* What a failed action left behind is nothing to compare with. */
static Table changes_since(Arena *arena, const BuiltActions *now, const Standing *before)
{
    Table changes = {0};
    FOR_EACH_ENTRY (entry, &now->outputs) {
        const BuiltOutput *output = entry->value;
        const BuiltOutput *earlier = table_get(&before->built.outputs, entry->key);
        if (!earlier || earlier->digest == output->digest)
            continue;
        const ActionState *maker = table_get(&before->actions, earlier->action);
        if (!maker || maker->succeeded)
            table_put(arena, &changes, entry->key, entry->value);
    }
    return changes;
}

int standing_take(const Arena *model, const Audit *audit, const char *events_path,
                  const Standing *before, Standing *out, Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(model);
    RecordSource source;
    if (record_folder_list(&scratch, audit_folder(audit), &source, error) < 0)
        return -1;
    *out = (Standing){.arena = arena_like(model)};
    if (built_actions_read(&out->arena, audit_folder(audit), &out->built, error) < 0)
        return -1;
    out->changes = changes_since(&out->arena, &out->built, before);
    Taking taking = {out, before};
    GatherOptions options = {.rules = audit_rules(audit), .visit = visit, .context = &taking};
    gather(&scratch, &(RecordSources){&source, 1}, &options);
    if (out->problem_count)
        qsort(out->problems, out->problem_count, sizeof(Problem), compare_problems);
    return build_events_read(&out->arena, events_path, &out->events, error);
}

/* Bazel reruns a failed action in every build, unless something that it needs has failed. */
void standing_note_blocked(Standing *standing, Arena *arena, Table *failed_runs)
{
    FOR_EACH_ENTRY (entry, &standing->actions) {
        ActionState *state = entry->value;
        state->was_blocked = !state->succeeded && !table_add(arena, failed_runs, state->run);
    }
}

void standing_release(Standing *standing)
{
    arena_release(&standing->arena);
}

bool standing_has_succeeded(const Standing *standing, const char *action)
{
    const ActionState *state = table_get(&standing->actions, action);
    return state && state->succeeded;
}
