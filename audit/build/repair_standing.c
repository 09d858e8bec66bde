/* What one round of an audit shows, and the changes to the index of the audit's folder. */
#include <stdlib.h>

#include "audit/build/gather.h"
#include "audit/build/repair_rounds.h"
#include "base/folder.h"
#include "base/path.h"
#include "bazel/names/exec_root.h"
#include "bazel/names/mnemonic.h"
#include "diagnosis/access.h"
#include "proto/store/record_file.h"

typedef struct {
    Standing *standing;
    const Standing *before;
} Taking;

/* Names one action in every round. */
static const char *action_key(Arena *arena, const char *label, const char *first_output)
{
    return arena_printf(arena, "%s\n%s", label, first_output);
}

const ActionState *standing_action(const Standing *standing, const char *action)
{
    static const ActionState absent;
    const ActionState *state = table_get(&standing->actions, action);
    return state ?: &absent;
}

static bool was_found(const Finding *finding)
{
    return finding_is(finding, RULE_UNDECLARED_READ) || finding_is(finding, RULE_UNDECLARED_STAT) ||
           finding_is(finding, RULE_CONFIG_DISCOVERY);
}

static void add_problem(Standing *standing, const char *action, ActionState *state,
                        const Finding *finding)
{
    Arena *arena = &standing->arena;
    Problem problem = {
        .label = arena_string(arena, finding->label),
        .action = action,
        .path = arena_string(arena, finding->path),
        .key = arena_printf(arena, "%s\n%s", finding->label, finding->path),
        .wanted = arena_string(arena, finding->wanted),
        .guess = finding->guess,
        .needs_target = *finding->dependency,
        .is_unlisted = *finding->wanted && finding->n_edits && !*finding->dependency,
        .keeps_outputs = state->succeeded && was_found(finding),
        .needs_success = !state->succeeded && finding->level != FINDING__LEVEL__ERROR,
    };
    FOR_EACH_OF (const char *candidate, finding, candidates)
        strings_add(arena, &problem.candidates, arena_string(arena, candidate));
    LIST_ADD(arena, &standing->problems, problem);
    strings_add(arena, &state->paths, problem.path);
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
    *state = (ActionState){
        .exists = true,
        .succeeded = record_succeeded(record),
        .has_gaps = diagnosis->n_gaps > 0,
        .has_changed_input = has_input_among(action, &standing->changes),
        .run = arena_string(arena, record->id),
    };
    if (!standing->exec_root && !action->fetch)
        standing->exec_root = arena_string(arena, action->exec_root);
    const char *key = action_key(arena, diagnosis->label, record_first_output(action));
    table_put(arena, &standing->actions, key, state);

    FOR_EACH_OF (const Wanted *wanted, diagnosis, wanted)
        strings_add(arena, &state->wanted, arena_string(arena, wanted->name));
    bool needs_command = standing_action(taking->before, key)->command;
    FOR_EACH_OF (const Finding *finding, diagnosis, findings) {
        if (finding->level == FINDING__LEVEL__NOTE || finding->need == FINDING__NEED__NONE)
            continue;
        add_problem(standing, key, state, finding);
        needs_command |= was_found(finding);
    }
    if (needs_command)
        state->command = strings_join(arena, STRINGS_OF(action, args), " ");
}

static int compare_problems(const void *left, const void *right)
{
    const Problem *a = left, *b = right;
    return strcmp(a->action, b->action) ?: strcmp(a->path, b->path);
}

static AuditIndex *read_index(Arena *arena, const char *folder, Error *error)
{
    AuditIndex *index;
    if (record_folder_read_index(arena, folder, &index, error) < 0)
        return NULL;
    return index ?: error_set_null(error, ENOENT, "%s has lost its index", folder);
}

static int take_outputs(Standing *standing, const char *folder, Error *error)
{
    Arena *arena = &standing->arena;
    SCOPED_ARENA Arena scratch = arena_like(arena);
    const AuditIndex *index = read_index(&scratch, folder, error);
    if (!index)
        return -1;
    if (*index->log_failure)
        return error_set(error, 0, "cannot tell what an edit does to the outputs: %s",
                         index->log_failure);
    FOR_EACH_OF (const LoggedAction *action, index, actions) {
        const char *key = action_key(&scratch, action->label, action->output);
        key = table_insert(arena, &standing->logged, key, NULL)->key;
        if (mnemonic_is_test(action->mnemonic))
            continue;
        FOR_EACH_OF (const OutputDigest *output, action, outputs) {
            BuiltOutput *built =
                table_obtain(arena, &standing->outputs, output->path, sizeof(*built));
            *built = (BuiltOutput){key, output->digest};
        }
    }
    return 0;
}

/* What a failed action left behind is nothing to compare with. */
static void note_changes(Standing *standing, const Standing *before)
{
    FOR_EACH_ENTRY (entry, &standing->outputs) {
        const BuiltOutput *output = entry->value;
        const BuiltOutput *earlier = table_get(&before->outputs, entry->key);
        if (!earlier || earlier->digest == output->digest)
            continue;
        const ActionState *maker = standing_action(before, earlier->action);
        if (!maker->exists || maker->succeeded)
            table_put(&standing->arena, &standing->changes, entry->key, output);
    }
}

int standing_take(const Audit *audit, const Standing *before, Table *failed_runs, Standing *out,
                  Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(audit->arena);
    out->arena = arena_like(audit->arena);
    RecordSource source;
    if (record_folder_list(&scratch, audit->folder, &source, error) < 0 ||
        take_outputs(out, audit->folder, error) < 0)
        return -1;
    note_changes(out, before);
    Taking taking = {out, before};
    GatherOptions options = {.rules = audit->rules, .visit = visit, .context = &taking};
    gather(&scratch, &(RecordSources){&source, 1}, &options);
    LIST_SORT(out->problems, compare_problems);

    /* Bazel reruns a failed action in every build, unless something that it needs has failed. */
    FOR_EACH_ENTRY (entry, &out->actions) {
        ActionState *state = entry->value;
        state->was_blocked = !state->succeeded && !table_add(audit->arena, failed_runs, state->run);
    }
    return 0;
}

void standing_release(Standing *standing)
{
    arena_release(&standing->arena);
}

static int remove_output(Arena *arena, const char *exec_root, const char *path, Error *error)
{
    path = path_normalize(arena, path);
    if (!path_beneath(path, BAZEL_OUT)) /* The rest of the execroot leads to the user's files. */
        return 0;
    return folder_remove_path(arena, path_join(arena, exec_root, path), error);
}

static int forget(Arena *arena, const char *folder, const char *exec_root,
                  const LoggedAction *action, Error *error)
{
    const char *record = record_path(arena, folder, action->label, action->key);
    if (unlink(record) < 0 && errno != ENOENT)
        return error_errno(error, "remove %s", record);
    /* Bazel itself writes the file by which it knows that a test has run. */
    if (mnemonic_is_test(action->mnemonic)) {
        const char *logs = path_parent(arena, action->output);
        return remove_output(arena, exec_root, path_join(arena, logs, "test.cache_status"), error);
    }
    FOR_EACH_OF (const OutputDigest *output, action, outputs)
        if (remove_output(arena, exec_root, output->path, error) < 0)
            return -1;
    return 0;
}

int standing_forget_others(const Audit *audit, const Standing *standing, Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(audit->arena);
    AuditIndex *index = read_index(&scratch, audit->folder, error);
    if (!index)
        return -1;
    size_t count = 0;
    FOR_EACH_OF (LoggedAction *action, index, actions) {
        if (table_find(&standing->logged, action_key(&scratch, action->label, action->output)))
            index->actions[count++] = action;
        else if (forget(&scratch, audit->folder, standing->exec_root, action, error) < 0)
            return -1;
    }
    if (count == index->n_actions)
        return 0;
    index->n_actions = count;
    return record_folder_write_index(&scratch, audit->folder, index, error);
}

int standing_store_refused(const Audit *audit, Strings refused, Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(audit->arena);
    AuditIndex *index = read_index(&scratch, audit->folder, error);
    if (!index || !index->facts)
        return index ? 0 : -1;
    FIELD_SET(index->facts, refused_candidates, refused);
    return record_folder_write_index(&scratch, audit->folder, index, error);
}
