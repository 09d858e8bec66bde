/* Finds all of an action's missing inputs in one run, by making every twin visible. */
#include "audit/experiment/experiment.h"
#include "audit/experiment/kinds.h"
#include "audit/job/admission.h"
#include "base/path.h"
#include "diagnosis/access.h"
#include "diagnosis/knowledge/names.h"
#include "diagnosis/survey/twin_folder.h"
#include "forest/plan.h"
#include "proto/codec/message.h"
#include "proto/store/record_file.h"

enum {
    MOST_RUNS = 4
};

typedef struct {
    Arena *arena;
    Layout layout; /* of the action as it was declared */
    Table twins;
    Table folders; /* the real folders of the forest */
    Table scratch; /* exec paths that the action makes itself, and so must not be given */
    Table links;   /* those of the latest run */
    Action *wider; /* the action of that run, which has them as inputs */
} Discovery;

static void add_folders_above(Discovery *discovery, const char *path)
{
    while (*path) {
        path = path_parent(discovery->arena, path);
        if (!table_add(discovery->arena, &discovery->folders, path))
            return; /* those above it are there too */
    }
}

static void add_link(Discovery *discovery, const char *path, const char *target)
{
    Arena *arena = discovery->arena;
    if (table_find(&discovery->folders, path) || table_find(&discovery->scratch, path) ||
        layout_input_over(&discovery->layout, path) || layout_is_output(&discovery->layout, path))
        return;
    Input *input = message_new(arena, &input__descriptor);
    input->path = path;
    input->origin_case = INPUT__ORIGIN_SYMLINK_TARGET;
    input->symlink_target = path_resolve(arena, target);
    FIELD_ADD(arena, discovery->wider, inputs, input);
    table_add(arena, &discovery->links, path);
}

static TwinFolder *twin_of(Discovery *discovery, const char *path)
{
    return twin_folder(&discovery->layout, &discovery->twins, path, strlen(path));
}

/* A runfiles folder has no twin, but each repository in it would. */
static void add_repositories(Discovery *discovery, const char *runfiles)
{
    Arena *arena = discovery->arena;
    const Table *names = twin_folder_names(arena, twin_of(discovery, BAZEL_EXTERNAL));
    FOR_EACH_ENTRY (entry, names) {
        const char *path = path_join(arena, runfiles, entry->key);
        const TwinFolder *repository = twin_of(discovery, path);
        if (repository->place_count)
            add_link(discovery, path, repository->places[0].real);
    }
}

static void add_twins(Discovery *discovery, const char *folder)
{
    Arena *arena = discovery->arena;
    if (layout_input_over(&discovery->layout, folder) ||
        layout_is_output(&discovery->layout, folder))
        return;
    if (exec_path_is_runfiles(folder))
        add_repositories(discovery, folder);
    TwinFolder *twin = twin_of(discovery, folder);
    const Table *names = twin_folder_names(arena, twin);
    FOR_EACH_ENTRY (name, names) {
        TwinEntry entry = twin_folder_find(arena, twin, name->key);
        if (entry.type)
            add_link(discovery, path_join(arena, folder, name->key), entry.real);
    }
}

static Action *widen(Discovery *discovery, const Action *declared)
{
    Action *wider = discovery->wider = ARENA_NEW(discovery->arena, Action);
    *wider = *declared;
    FIELD_SET(wider, inputs, (Inputs){0});
    FOR_EACH_OF (Input *input, declared, inputs)
        FIELD_ADD(discovery->arena, wider, inputs, input);
    discovery->links = (Table){0};
    FOR_EACH_ENTRY (entry, &discovery->folders)
        add_twins(discovery, entry->key);
    return wider;
}

/* Finds where an added link stood in the way of the action's own files. */
static bool was_obstructed(Discovery *discovery, const Record *record)
{
    Arena *arena = discovery->arena;
    Layout layout = layout_of(arena, record);
    bool obstructed = false;
    FOR_EACH_OF (const Access *access, record->trace, accesses) {
        const char *path = layout_exec_path(&layout, access->requested);
        bool refused =
            access->error == EROFS || (access->error == EEXIST && !record_succeeded(record));
        /* In a workspace that is writable, the change went to a scratch copy of the twin. */
        bool went_through = !access->error && !layout_exec_path(&layout, access_path(access));
        if (!path || !(refused || went_through) || !access_is_change(access) ||
            path_is_in_pycache(path) || strstr(access->requested, "/..") ||
            !table_find_upwards(&discovery->links, path, strlen(path)))
            continue;
        add_folders_above(discovery, path);
        obstructed |= table_add(arena, &discovery->scratch, path);
    }
    return obstructed;
}

/* Makes the source tree visible under a profile that hides it, so that the links lead somewhere. */
static void show_tree(Arena *arena, Confinement *confinement, const Action *action)
{
    confinement->hide_workspace = false;
    const char *roots[] = {
        action->workspace, action->exec_root,
        *action->output_base ? path_join(arena, action->output_base, BAZEL_EXTERNAL) : ""};
    FOR_EACH_IN (const char *root, roots, COUNT_OF(roots)) {
        if (!*root || confinement->host != CONFINEMENT__HOST__ABSENT)
            continue;
        FIELD_ADD(arena, confinement, settings,
                  setting_new(arena, "readable", root, LAYER_FLAG, "--discover"));
        FIELD_ADD(arena, confinement, readable, root);
    }
}

static int prepare(Job *job, Discovery *discovery, Error *error)
{
    if (job->options->pipeline.place != PLACE_FOREST)
        return error_set(error, EINVAL, "--discover needs an action that Spinney stages");
    if (admission_decide(job, error) < 0)
        return -1;
    const char *obstacle = obstacle_in_words(
        job->arena, rerun_obstacle_of_settings(job->action, job->policy.confinement));
    if (obstacle)
        return error_set(error, ENOTSUP, "no discovery: %s", obstacle);
    job->policy.confinement = message_copy(job->arena, &job->policy.confinement->base);
    Plan plan;
    if (plan_make(job->arena, job->action, &plan, error) < 0)
        return -1;

    const Action *action = job->action;
    Record *declared = record_new(job->arena, job->action);
    declared->confinement = job->policy.confinement;
    FIELD_SET(declared->presentation, members, plan.members);
    discovery->layout = layout_of(job->arena, declared);
    table_add(job->arena, &discovery->folders, "");
    FOR_EACH_OF (const Input *input, action, inputs)
        add_folders_above(discovery, input->path);
    FOR_EACH_OF (const Output *output, action, outputs)
        add_folders_above(discovery, output->path);
    show_tree(job->arena, job->policy.confinement, action);
    return 0;
}

static int run_until_unobstructed(Job *job, uint32_t *runs, Error *error)
{
    Discovery discovery = {.arena = job->arena};
    Action *declared = job->action;
    if (prepare(job, &discovery, error) < 0)
        return -1;
    for (;;) {
        job->action = widen(&discovery, declared);
        if (job_start(job, error) < 0)
            return -1;
        if (++*runs == MOST_RUNS || !was_obstructed(&discovery, job->record))
            break;
        if (pipeline_dispose(job->pipeline, error) < 0)
            return -1;
        job_notice(job, "an undeclared file was in the action's way; running it again without");
    }
    job->record->action = job->action = declared;
    job_finish(job, false);
    return 0;
}

static void attach(Arena *arena, const Record *discovery, Record *record)
{
    record->discovery = ARENA_NEW(arena, Record);
    *record->discovery = *discovery;
    record->discovery->action = NULL;
}

int discover_recorded(RerunSeries *series, Experiment *experiment, Error *error)
{
    (void)experiment;
    Job job = rerun_job(series);
    if (run_until_unobstructed(&job, &series->runs, error) < 0)
        return -1;
    attach(series->arena, job.record, series->record);
    return 0;
}

int discover_run(Job *job, Error *error)
{
    job->options->pipeline.isolated = true;
    JobOptions options = *job->options;
    Job declared = {job->arena, .options = &options, .action = job->action, .policy = job->policy};
    job->options->record = job->options->records = NULL;
    if (run_until_unobstructed(job, &(uint32_t){0}, error) < 0)
        return -1;
    if (!options.record && !options.records)
        return 0;

    options.pipeline.keep = false;
    options.pipeline.silent = true;
    /* The user has approved the command once. */
    if (!declared.policy.confinement &&
        policy_resolve(job->arena, &options.policy, job->action, NULL, &declared.policy, error) < 0)
        return -1;
    if (job_start(&declared, error) < 0)
        return -1;
    job_finish(&declared, false);
    attach(job->arena, job->record, declared.record);
    return job_save(&declared, error);
}
