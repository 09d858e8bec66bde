#include "spawn/pipeline.h"

#include <fcntl.h>

#include "base/caller.h"
#include "base/clock.h"
#include "base/path.h"
#include "base/process.h"
#include "base/unique.h"
#include "forest/collect.h"
#include "proto/presentation.h"
#include "proto/store/record_file.h"
#include "spawn/sandbox.h"

struct Pipeline {
    Arena *arena;
    Record *record;
    Plan plan;
    SandboxFolder folder;
    Memo *memo;
    Sandbox sandbox;
};

const char *pipeline_home(Arena *arena)
{
    const char *home = caller.home ? path_resolve(arena, caller.home) : "";
    return string_equal(home, "/") ? "" : home;
}

static Record *start_record(Arena *arena, Action *action, Confinement *confinement)
{
    Record *record = record_new(arena, action);
    record->id = unique_name(arena);
    record->start_unix_micros = clock_wall_micros();
    record->home = pipeline_home(arena);
    record->confinement = confinement;
    return record;
}

static const char *destination(const Pipeline *pipeline)
{
    return pipeline->sandbox.launch.options.output_root ?: pipeline->record->action->exec_root;
}

static const char *staged_link(void *context, const char *path)
{
    const Pipeline *pipeline = context;
    const Presentation *presentation = pipeline->record->presentation;
    const char *exec_path = path_beneath(path, presentation->exec_root);
    const Input *input = exec_path ? inputs_at(&pipeline->plan.entries, exec_path) : NULL;
    if (!input || input->directory)
        return NULL;
    if (input->origin_case == INPUT__ORIGIN_SYMLINK_TARGET)
        return input->symlink_target;
    if (!input_source(input) || !presentation_traits(presentation)->links)
        return NULL;
    const char *source =
        path_join(pipeline->arena, pipeline->record->action->exec_root, input_source(input));
    return string_equal(source, path) ? NULL : source; /* in an adopted forest, a real file */
}

static bool is_shared_folder(void *context, const char *path)
{
    const Pipeline *pipeline = context;
    const Presentation *presentation = pipeline->record->presentation;
    const char *exec_path = path_beneath(path, presentation->exec_root);
    FOR_EACH_OF (const char *shared, presentation, shared_folders)
        if (exec_path &&
            (!*shared || path_beneath(exec_path, shared) || path_beneath(shared, exec_path)))
            return inputs_at_or_beneath(&pipeline->plan.entries, exec_path) != NULL;
    return false;
}

static int open_observer(Pipeline *pipeline, Error *error)
{
    Launch *launch = &pipeline->sandbox.launch;
    ObserverOptions options = {
        .tracer = launch->options.tracer,
        .socket = launch->options.tracer_socket,
        .without_namespaces = !launch_has_namespaces(launch),
        .shares_processes = launch->confinement->share_processes,
        .writable = launch_uses_landlock(launch) ? &launch->writable : NULL,
        .staged_link = staged_link,
        .is_shared_folder = is_shared_folder,
        .context = pipeline,
    };
    observer_close(launch->observer);
    launch->observer = observer_open(pipeline->arena, &options, error);
    return launch->observer ? 0 : -1;
}

/* Mounts apart, an isolated command is launched as if its Confinement shared nothing. */
static int isolate(Launch *launch, Error *error)
{
    if (launch->options.place != PLACE_FOREST)
        return error_set(error, ENOTSUP, "it has no sandbox of its own");
    if (!launch_has_namespaces(launch))
        return error_set(error, ENOTSUP, "without namespaces it cannot be cut off from the host");
    Confinement *confinement = ARENA_NEW(launch->arena, Confinement);
    *confinement = *launch->confinement;
    if (confinement->network == CONFINEMENT__NETWORK__SHARED)
        confinement->network = CONFINEMENT__NETWORK__LOOPBACK;
    confinement->share_processes = false;
    confinement->n_cgroups = 0;
    launch->confinement = confinement;
    return 0;
}

/* Everything that can refuse the action comes before anything is written. */
static int admit(Pipeline *pipeline, Launch *launch, Error *error)
{
    Arena *arena = pipeline->arena;
    Record *record = pipeline->record;
    Action *action = record->action;
    Place place = launch->options.place;
    if ((launch->options.isolated && isolate(launch, error) < 0) ||
        presenting_check(record, &launch->options, error) < 0)
        return -1;
    if (place == PLACE_IN_PLACE || place == PLACE_ADOPTED) {
        pipeline->plan.entries = (Inputs){action->inputs, action->n_inputs};
        inputs_sort(arena, &pipeline->plan.entries);
    } else if (plan_make(arena, action, &pipeline->plan, error) < 0) {
        return -1;
    }
    if ((place == PLACE_FOREST && collect_check(arena, action, destination(pipeline), error) < 0) ||
        (!launch_has_namespaces(launch) && landlock_adapt(arena, record->confinement, error) < 0))
        return -1;
    return open_observer(pipeline, error);
}

static int make_folders(Pipeline *pipeline, Launch *launch, Error *error)
{
    Arena *arena = pipeline->arena;
    const PipelineOptions *options = &launch->options;
    Record *record = pipeline->record;
    SandboxFolder *folder = &pipeline->folder;
    if (options->build_id)
        pipeline->memo =
            memo_open(arena, sandbox_folder_store(arena, record->action, "memo", &(Error){0}),
                      options->build_id);
    if (options->place != PLACE_FOREST && !record->confinement->private_tmp)
        return 0;
    if (sandbox_folder_make(arena, record->action, options->sandbox_base, options->keep, folder,
                            error) < 0)
        return -1;
    folder->dispose_later = options->dispose_later;
    record->presentation->sandbox = folder->path;
    record->presentation->kept = options->keep;
    if (!record->confinement->private_tmp)
        return 0;
    launch->private_tmp = path_join(arena, folder->path, "tmp");
    if (mkdirat(folder->fd, "tmp", 0755) < 0)
        return error_errno(error, "make the folder %s", launch->private_tmp);
    return 0;
}

/* A pidfd follows the process, where PR_SET_PDEATHSIG would fire when one of its threads ends. */
static int watch_parent(Sandbox *sandbox, Error *error)
{
    pid_t parent = getppid(); /* 0 if it is outside our PID namespace */
    if (parent && (sandbox->parent = process_open(parent)) < 0)
        return error_errno(error, "watch the parent process");
    return 0;
}

Pipeline *pipeline_stage(Arena *arena, Action *action, Confinement *confinement,
                         const PipelineOptions *options, Error *error)
{
    int64_t start = clock_micros();
    Record *record = start_record(arena, action, confinement);
    Pipeline *pipeline = ARENA_NEW(arena, Pipeline);
    *pipeline = (Pipeline){arena, record, .folder = SANDBOX_FOLDER_NONE, .sandbox = SANDBOX_NONE};
    Launch *launch = &pipeline->sandbox.launch;
    *launch = (Launch){.arena = arena, .options = *options, .confinement = confinement};
    if (options->place == PLACE_UNSANDBOXED)
        launch->options.directory = action->exec_root;
    if (watch_parent(&pipeline->sandbox, error) < 0 || admit(pipeline, launch, error) < 0 ||
        make_folders(pipeline, launch, error) < 0 ||
        presenting_stage(launch, record, &pipeline->plan, &pipeline->folder, pipeline->memo,
                         error) < 0 ||
        launch_plan(launch, record, &pipeline->plan.entries, error) < 0) {
        pipeline->folder.keep = false;
        pipeline_dispose(pipeline, &(Error){0}); /* the first error is the one to tell */
        return NULL;
    }
    record->timings->stage_micros = clock_micros() - start;
    return pipeline;
}

static int make_sandbox(Pipeline *pipeline, Error *error)
{
    int result;
    while ((result = sandbox_make(&pipeline->sandbox, error)) == SANDBOX_NEEDS_PLAIN_FOREST) {
        sandbox_reap(&pipeline->sandbox);
        if (forest_restage(pipeline->sandbox.launch.forest, error) < 0 ||
            open_observer(pipeline, error) < 0)
            return -1;
    }
    return result;
}

/* Bazel gives an action an empty pipe to read. Tools such as ripgrep tell that from /dev/null. */
static int open_empty_pipe(Error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_errno(error, "make a pipe for standard input");
    close(ends[1]);
    return ends[0];
}

int pipeline_run(Pipeline *pipeline, Error *error)
{
    int64_t start = clock_micros();
    Record *record = pipeline->record;
    Sandbox *sandbox = &pipeline->sandbox;
    Launch *launch = &sandbox->launch;
    int *streams = launch->descriptors;
    SCOPED_FD int nothing = -1;
    SCOPED_FD int nowhere = -1;
    if ((launch->options.silent || streams[0] < 0) &&
        (streams[0] = nothing = open_empty_pipe(error)) < 0)
        return -1;
    if (launch->options.silent &&
        (streams[1] = streams[2] = nowhere = open("/dev/null", O_RDWR | O_CLOEXEC)) < 0)
        return error_errno(error, "open /dev/null");
    if (sandbox_catch_signals(sandbox, error) < 0 ||
        (launch->options.streams == STREAMS_CAPTURED &&
         !(sandbox->relay = relay_open(pipeline->arena, streams, error))) ||
        make_sandbox(pipeline, error) < 0)
        return -1;
    Trace *trace = sandbox_attend(sandbox, record->outcome, error);
    if (!trace)
        return -1;
    record->trace = trace;
    if (relay_finish(sandbox->relay, sandbox->signals, record->outcome, error) < 0 ||
        (launch->forest && forest_confirm(launch->forest, trace, error) < 0))
        return -1;

    Strings passing =
        launch->forest ? STRINGS(pipeline->folder.path, launch->directory) : (Strings){0};
    collect_inspect(pipeline->arena, record->action, launch->place, &passing, record->outcome);
    record->timings->run_micros = clock_micros() - start;
    return 0;
}

int pipeline_collect(Pipeline *pipeline, Error *error)
{
    int64_t start = clock_micros();
    Record *record = pipeline->record;
    const Launch *launch = &pipeline->sandbox.launch;
    const char *outputs = launch->forest ? destination(pipeline) : launch->options.directory;
    if (launch->forest && collect_deliver(pipeline->arena, record->action, launch->place, outputs,
                                          record->outcome, error) < 0)
        return -1;
    collect_find_dangling(pipeline->arena, record->action, outputs, record->outcome);
    if (launch->forest && record->outcome->ending == OUTCOME__ENDING__EXITED)
        forest_put_by(launch->forest, record->trace);
    record->timings->collect_micros = clock_micros() - start;
    return 0;
}

int pipeline_dispose(Pipeline *pipeline, Error *error)
{
    if (!pipeline)
        return 0;
    int64_t start = clock_micros();
    Sandbox *sandbox = &pipeline->sandbox;
    /* After a run that went well, the files go while the kernel takes the namespaces down. */
    bool may_be_running = sandbox->control >= 0;
    sandbox_dismiss(sandbox);
    observer_close(sandbox->launch.observer);
    sandbox->launch.observer = NULL;
    if (may_be_running)
        sandbox_reap(sandbox);
    int result = sandbox_folder_dispose(pipeline->arena, &pipeline->folder, error);
    sandbox_reap(sandbox);
    forest_release(sandbox->launch.forest);
    memo_close(pipeline->memo);
    sandbox_close(sandbox);
    pipeline->record->timings->dispose_micros = clock_micros() - start;
    return result;
}

Record *pipeline_record(const Pipeline *pipeline)
{
    return pipeline->record;
}

const Memo *pipeline_memo(const Pipeline *pipeline)
{
    return pipeline ? pipeline->memo : NULL;
}
