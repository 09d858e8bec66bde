#include "spawn/pipeline.h"

#include <fcntl.h>

#include "base/caller.h"
#include "base/clock.h"
#include "base/path.h"
#include "base/process.h"
#include "base/unique.h"
#include "forest/collect.h"
#include "forest/destination.h"
#include "forest/order.h"
#include "proto/action.h"
#include "proto/presentation.h"
#include "proto/store/record_file.h"
#include "spawn/landlock.h"
#include "spawn/launch_plan.h"
#include "spawn/presenting.h"
#include "spawn/supervisor.h"
#include "spawn/terminal.h"

enum {
    DEFAULT_GRACE_MILLIS = 15000
};

struct Pipeline {
    Arena *arena;
    PipelineOptions options;
    Record *record;
    Plan plan;
    SandboxFolder sandbox_folder;
    Memo *memo;
    Forest *forest;
    Launch launch;
    Sandbox sandbox;
    int parent;  /* a pidfd */
    int signals; /* from the run until disposal, so that a late signal leaves no mess */
    sigset_t mask_before;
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
    return pipeline->options.output_root ?: pipeline->record->action->exec_root;
}

static const char *staged_link(void *context, const char *path)
{
    const Pipeline *pipeline = context;
    const Presentation *presentation = pipeline->record->presentation;
    const char *exec_path = path_beneath(path, presentation->exec_root);
    const Input *input =
        exec_path ? inputs_at_or_beneath(&pipeline->plan.entries, exec_path) : NULL;
    if (!input || input->directory || !string_equal(input->path, exec_path))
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
    for (size_t i = 0; exec_path && i < presentation->n_shared_folders; i++) {
        const char *shared = presentation->shared_folders[i];
        if (!*shared || path_beneath(exec_path, shared) || path_beneath(shared, exec_path))
            return inputs_at_or_beneath(&pipeline->plan.entries, exec_path) != NULL;
    }
    return false;
}

static int open_observer(Pipeline *pipeline, Error *error)
{
    ObserverOptions options = {
        .tracer = pipeline->options.tracer,
        .socket = pipeline->options.tracer_socket,
        .without_namespaces = !launch_has_namespaces(&pipeline->launch),
        .shares_processes = pipeline->launch.confinement->share_processes,
        .writable = launch_uses_landlock(&pipeline->launch) ? &pipeline->launch.writable : NULL,
        .staged_link = staged_link,
        .is_shared_folder = is_shared_folder,
        .context = pipeline,
    };
    observer_close(pipeline->launch.observer);
    pipeline->launch.observer = observer_open(pipeline->arena, &options, error);
    return pipeline->launch.observer ? 0 : -1;
}

/* Mounts apart, an isolated command is launched as if its Confinement shared nothing. */
static int isolate(Pipeline *pipeline, Error *error)
{
    Launch *launch = &pipeline->launch;
    if (pipeline->options.place != PLACE_FOREST)
        return error_set(error, ENOTSUP, "it has no sandbox of its own");
    if (!launch_has_namespaces(launch))
        return error_set(error, ENOTSUP, "without namespaces it cannot be cut off from the host");
    Confinement *confinement = ARENA_NEW(pipeline->arena, Confinement);
    *confinement = *launch->confinement;
    if (confinement->network == CONFINEMENT__NETWORK__SHARED)
        confinement->network = CONFINEMENT__NETWORK__LOOPBACK;
    confinement->share_processes = false;
    confinement->n_cgroups = 0;
    launch->confinement = confinement;
    launch->isolated = true;
    return 0;
}

/* Everything that can refuse the action comes before anything is written. */
static int admit(Pipeline *pipeline, Error *error)
{
    Arena *arena = pipeline->arena;
    Record *record = pipeline->record;
    if ((pipeline->options.isolated && isolate(pipeline, error) < 0) ||
        presenting_check(record, &pipeline->options, error) < 0)
        return -1;
    if (pipeline->options.place == PLACE_UNSANDBOXED) {
        if (plan_make(arena, record->action, &pipeline->plan, error) < 0)
            return -1;
    } else if (pipeline->options.place != PLACE_FOREST) {
        pipeline->plan.entries = (Inputs){record->action->inputs, record->action->n_inputs};
        inputs_sort(arena, &pipeline->plan.entries);
    } else if (plan_make(arena, record->action, &pipeline->plan, error) < 0 ||
               destination_check(arena, &pipeline->plan, destination(pipeline), error) < 0) {
        return -1;
    }
    if (!launch_has_namespaces(&pipeline->launch) &&
        landlock_adapt(arena, record->confinement, error) < 0)
        return -1;
    return open_observer(pipeline, error);
}

/* The command's execroot or working directory, on the host. */
static const char *host_place(const Pipeline *pipeline)
{
    if (pipeline->forest)
        return forest_path(pipeline->forest);
    return path_resolve(pipeline->arena, pipeline->options.directory);
}

static int make_folder(Pipeline *pipeline, Error *error)
{
    const PipelineOptions *options = &pipeline->options;
    Record *record = pipeline->record;
    if (sandbox_folder_make(pipeline->arena, record->action, options->sandbox_base, options->keep,
                            &pipeline->sandbox_folder, error) < 0)
        return -1;
    pipeline->sandbox_folder.dispose_later = options->dispose_later;
    record->presentation->sandbox = pipeline->sandbox_folder.path;
    record->presentation->kept = options->keep;
    return 0;
}

static void describe_unstaged(const Pipeline *pipeline, Presentation *presentation)
{
    static const Presentation__Method methods[] = {
        [PLACE_IN_PLACE] = PRESENTATION__METHOD__IN_PLACE,
        [PLACE_ADOPTED] = PRESENTATION__METHOD__ADOPTED,
        [PLACE_UNSANDBOXED] = PRESENTATION__METHOD__UNSANDBOXED,
    };
    presentation->method = methods[pipeline->options.place];
    presentation->entries = pipeline->plan.entries.count;
    presentation->members = pipeline->plan.members.items;
    presentation->n_members = pipeline->plan.members.count;
}

static int present(Pipeline *pipeline, Error *error)
{
    const PipelineOptions *options = &pipeline->options;
    Record *record = pipeline->record;
    bool stages = options->place == PLACE_FOREST;
    if (options->build_id) {
        const char *memos =
            sandbox_folder_store(pipeline->arena, record->action, "memo", &(Error){0});
        pipeline->memo = memo_open(pipeline->arena, memos, options->build_id);
    }
    if ((stages || record->confinement->private_tmp) && make_folder(pipeline, error) < 0)
        return -1;
    if (stages) {
        pipeline->forest =
            presenting_stage(pipeline->arena, &pipeline->plan, &pipeline->sandbox_folder, options,
                             pipeline->memo, record, error);
        if (!pipeline->forest)
            return -1;
        pipeline->launch.forest = pipeline->forest;
    } else {
        describe_unstaged(pipeline, record->presentation);
    }
    record->presentation->exec_root =
        presenting_exec_root(record->confinement, options, host_place(pipeline));
    return 0;
}

/* A pidfd follows the process, where PR_SET_PDEATHSIG would fire when one of its threads ends. */
static int watch_parent(Pipeline *pipeline, Error *error)
{
    pid_t parent = getppid(); /* 0 if it is outside our PID namespace */
    if (pipeline->options.outlive_parent || parent == 0)
        return 0;
    pipeline->parent = process_open(parent);
    return pipeline->parent < 0 ? error_errno(error, "watch the parent process") : 0;
}

Pipeline *pipeline_stage(Arena *arena, Action *action, Confinement *confinement,
                         const PipelineOptions *options, Error *error)
{
    int64_t start = clock_micros();
    Pipeline *pipeline = ARENA_NEW(arena, Pipeline);
    *pipeline = (Pipeline){
        .arena = arena,
        .options = *options,
        .record = start_record(arena, action, confinement),
        .sandbox_folder = SANDBOX_FOLDER_NONE,
        .launch = {.arena = arena, .confinement = confinement},
        .sandbox = SANDBOX_NONE,
        .parent = -1,
        .signals = -1,
    };
    if (options->place == PLACE_UNSANDBOXED)
        pipeline->options.directory = action->exec_root;
    if (watch_parent(pipeline, error) < 0 || admit(pipeline, error) < 0 ||
        present(pipeline, error) < 0 ||
        launch_plan(&pipeline->launch, pipeline->record, &pipeline->options,
                    &pipeline->plan.entries, &pipeline->sandbox_folder, error) < 0) {
        pipeline->sandbox_folder.keep = false;
        pipeline_dispose(pipeline, &(Error){0}); /* the first error is the one to tell */
        return NULL;
    }
    pipeline->record->timings->stage_micros = clock_micros() - start;
    return pipeline;
}

static int make_sandbox(Pipeline *pipeline, Error *error)
{
    for (;;) {
        int result = sandbox_make(&pipeline->launch, &pipeline->sandbox, error);
        if (result != SANDBOX_NEEDS_PLAIN_FOREST)
            return result;
        sandbox_reap(&pipeline->sandbox);
        if (forest_restage(pipeline->forest, error->message, error) < 0 ||
            open_observer(pipeline, error) < 0)
            return -1;
    }
}

static int attend(Pipeline *pipeline, Relay *relay, Error *error)
{
    Record *record = pipeline->record;
    Supervision supervision = {
        .launch = &pipeline->launch,
        .sandbox = &pipeline->sandbox,
        .relay = relay,
        .signals = pipeline->signals,
        .parent = pipeline->parent,
        .timeout_millis = record->action->timeout_millis,
        .grace_millis = pipeline->options.grace_millis ?: DEFAULT_GRACE_MILLIS,
        .interrupt_as_term = pipeline->options.interrupt_as_term,
    };
    int result = supervisor_attend(&supervision, record->outcome, error);
    if (pipeline->launch.session == SESSION_FOREGROUND)
        terminal_take_foreground(pipeline->launch.descriptors[0]);
    if (result < 0)
        return -1;
    record->trace = observer_finish(pipeline->launch.observer);
    sandbox_dismiss(&pipeline->sandbox);
    if (relay_finish(relay, pipeline->signals, error) < 0)
        return -1;
    if (record->outcome->exit_code != 0)
        record->outcome->output_tail = relay_tail(relay);
    return 0;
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
    int *streams = pipeline->launch.descriptors;
    SCOPED_FD int nothing = -1;
    SCOPED_FD int nowhere = -1;
    if ((pipeline->options.silent || streams[0] < 0) &&
        (streams[0] = nothing = open_empty_pipe(error)) < 0)
        return -1;
    if (pipeline->options.silent &&
        (streams[1] = streams[2] = nowhere = open("/dev/null", O_RDWR | O_CLOEXEC)) < 0)
        return error_errno(error, "open /dev/null");
    Relay *relay = NULL;
    if ((pipeline->signals = supervisor_catch_signals(&pipeline->mask_before, error)) < 0 ||
        (pipeline->options.streams == STREAMS_CAPTURED &&
         !(relay = relay_open(pipeline->arena, pipeline->launch.descriptors, error))))
        return -1;
    int result = make_sandbox(pipeline, error) < 0 ? -1 : attend(pipeline, relay, error);
    relay_close(relay);
    if (result < 0 ||
        (pipeline->forest && forest_confirm(pipeline->forest, record->trace, error) < 0))
        return -1;

    Strings passing = {0};
    if (pipeline->forest) {
        strings_add(pipeline->arena, &passing, pipeline->sandbox_folder.path);
        strings_add(pipeline->arena, &passing, record->presentation->exec_root);
    }
    collect_inspect(pipeline->arena, record->action, host_place(pipeline), &passing,
                    record->outcome);
    record->timings->run_micros = clock_micros() - start;
    return 0;
}

int pipeline_collect(Pipeline *pipeline, Error *error)
{
    int64_t start = clock_micros();
    Record *record = pipeline->record;
    if (pipeline->forest && collect_deliver(pipeline->arena, record->action, host_place(pipeline),
                                            destination(pipeline), record->outcome, error) < 0)
        return -1;
    collect_find_dangling(pipeline->arena, record->action,
                          pipeline->forest ? destination(pipeline) : pipeline->options.directory,
                          record->outcome);
    if (pipeline->forest && record->outcome->ending == OUTCOME__ENDING__EXITED)
        forest_put_by(pipeline->forest, record->trace);
    record->timings->collect_micros = clock_micros() - start;
    return 0;
}

int pipeline_dispose(Pipeline *pipeline, Error *error)
{
    if (!pipeline)
        return 0;
    int64_t start = clock_micros();
    /* After a run that went well, the files go while the kernel takes the namespaces down. */
    bool may_be_running = pipeline->sandbox.control >= 0;
    sandbox_dismiss(&pipeline->sandbox);
    observer_close(pipeline->launch.observer);
    pipeline->launch.observer = NULL;
    if (may_be_running)
        sandbox_reap(&pipeline->sandbox);
    int result = sandbox_folder_dispose(pipeline->arena, &pipeline->sandbox_folder, error);
    sandbox_reap(&pipeline->sandbox);
    forest_release(pipeline->forest);
    memo_close(pipeline->memo);
    fd_close(&pipeline->parent);
    if (pipeline->signals >= 0)
        sigprocmask(SIG_SETMASK, &pipeline->mask_before, NULL);
    fd_close(&pipeline->signals);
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
