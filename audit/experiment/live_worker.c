/* Finds the inputs that a persistent worker keeps from one request to the next. */
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <time.h>

#include "audit/experiment/child.h"
#include "audit/experiment/kinds.h"
#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "bazel/worker/worker.h"
#include "diagnosis/access.h"
#include "diagnosis/survey/stamps.h"
#include "proto/codec/message.h"

/* Says that the sandbox stands, and holds the worker back until its inputs are being watched. */
#define GATE "echo && read -r line && exec \"$@\""

enum {
    REQUESTS = 2
};

/* An ordinary input that the action's own run read. */
typedef struct {
    const char *path, *source;
    bool opened[REQUESTS];
} WatchedInput;

typedef struct {
    Arena *arena;
    RerunSeries *series;
    WorkerCall call;
    LIST(WatchedInput) inputs;
    const char *base;              /* holds the worker's sandbox, and no other */
    int requests[2], responses[2]; /* pipes */
    int forest;
    /* A trace drops a process's second read of a file, so inotify watches the forest instead. */
    int inotify;
    Table watches; /* from a watch descriptor to its WatchedInput */
} LiveWorker;

static void live_worker_close(LiveWorker *worker)
{
    int *all[] = {&worker->requests[0],  &worker->requests[1], &worker->responses[0],
                  &worker->responses[1], &worker->forest,      &worker->inotify};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        fd_close(all[i]);
}

static void list_inputs(LiveWorker *worker, const Record *record)
{
    Arena *arena = worker->arena;
    Layout layout = layout_of(arena, record);
    Table seen = {0};
    FOR_EACH_OF (const Access *access, record->trace, accesses) {
        const Input *input = access_read(access) ? layout_entrance(&layout, access) : NULL;
        if (!input || input->tool || !input_source(input) || strstr(input->path, ".runfiles/") ||
            strings_contain(worker->call.flag_files, input->path) ||
            !table_add(arena, &seen, input->path))
            continue;
        const char *source = path_join(arena, record->action->exec_root, input_source(input));
        if (file_is_regular(source))
            LIST_ADD(arena, &worker->inputs, (WatchedInput){.path = input->path, .source = source});
    }
}

/* Runs in a child, until the worker ends or the child is told to end it. */
static int supervise(Arena *arena, void *context, Error *error)
{
    LiveWorker *worker = context;
    fd_close(&worker->requests[1]);
    fd_close(&worker->responses[0]);
    SCOPED_FD int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    Job job = rerun_job(worker->series);
    PipelineOptions *pipeline = &job.options->pipeline;
    pipeline->sandbox_base = worker->base;
    pipeline->tracer = "none";
    pipeline->silent = false;
    pipeline->descriptors = (int[]){worker->requests[0], worker->responses[1], nowhere};
    /* An overlay would not show what is changed beneath it. */
    Confinement *confinement = job.policy.confinement;
    confinement->stage = confinement->stage <= CONFINEMENT__STAGE__SYMLINK
                             ? CONFINEMENT__STAGE__SYMLINK
                             : CONFINEMENT__STAGE__COPY;
    FIELD_SET(job.action, args,
              strings_concat(arena, STRINGS("/bin/sh", "-c", GATE, "sh"), worker->call.command));
    job.action->timeout_millis *= REQUESTS;
    if (job_start(&job, error) < 0)
        return -1;
    job_dispose(&job);
    return 0;
}

static int open_only_entry(Arena *arena, int dir, const char *path, Error *error)
{
    Strings names;
    if (folder_list(arena, dir, path, &names, error) < 0)
        return -1;
    const char *entry = path_join(arena, path, names.count ? names.items[0] : "");
    int fd = openat(dir, entry, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return fd < 0 ? error_errno(error, "open %s", entry) : fd;
}

/* Returns a descriptor of the folder that held the path. */
static int remove_from_forest(const LiveWorker *worker, const char *path, Error *error)
{
    SCOPED_FD int folder =
        folder_make_beneath(worker->forest, path_parent(worker->arena, path), error);
    if (folder < 0 || folder_remove(worker->arena, folder, path_name(path), error) < 0)
        return -1;
    return fd_take(&folder);
}

/* The copy for each request is a minute newer than the one before. */
static int renew_input(LiveWorker *worker, WatchedInput *input, int request, Error *error)
{
    SCOPED_FD int folder = remove_from_forest(worker, input->path, error);
    if (folder < 0)
        return -1;
    struct timespec made = {.tv_sec = time(NULL) - 60L * (REQUESTS - 1 - request)};
    SCOPED_FD int from = open(input->source, O_RDONLY | O_CLOEXEC);
    SCOPED_FD int to =
        folder_open_beneath(folder, path_name(input->path), O_WRONLY | O_CREAT | O_EXCL, 0755);
    if (from < 0 || to < 0 || fd_copy(from, to) < 0 ||
        futimens(to, (struct timespec[]){made, made}) < 0)
        return error_errno(error, "copy %s", input->path);
    int watch = inotify_add_watch(
        worker->inotify, arena_printf(worker->arena, "/proc/self/fd/%d", to), IN_OPEN | IN_ONESHOT);
    if (watch < 0)
        return error_errno(error, "watch %s with inotify", input->path);
    table_insert_number(worker->arena, &worker->watches, watch, NULL)->value = input;
    return 0;
}

static int prepare_forest(LiveWorker *worker, int request, Error *error)
{
    const Action *action = worker->series->record->action;
    worker->watches = (Table){0};
    FOR_EACH (WatchedInput *input, worker->inputs)
        if (renew_input(worker, input, request, error) < 0)
            return -1;
    for (size_t i = 0; request && i < action->n_outputs; i++) {
        const Output *output = action->outputs[i];
        SCOPED_FD int folder = remove_from_forest(worker, output->path, error);
        if (folder < 0)
            return -1;
        if (output->directory && mkdirat(folder, path_name(output->path), 0755) < 0)
            return error_errno(error, "make %s", output->path);
    }
    return 0;
}

/* A watch on a file gives events without a name. */
static int note_opened(LiveWorker *worker, int request, Error *error)
{
    for (struct inotify_event event; read(worker->inotify, &event, sizeof(event)) > 0;) {
        if (event.mask & IN_Q_OVERFLOW)
            return error_set(error, ENOBUFS, "it reads more inputs than inotify can report");
        const TableEntry *watch = table_find_number(&worker->watches, event.wd);
        if (watch && event.mask & IN_OPEN)
            ((WatchedInput *)watch->value)->opened[request] = true;
    }
    return 0;
}

static WorkRequest *make_request(const LiveWorker *worker, int number)
{
    Arena *arena = worker->arena;
    const Record *record = worker->series->record;
    WorkRequest *request = message_new(arena, &work_request__descriptor);
    FIELD_SET(request, arguments, worker->call.arguments);
    for (size_t i = 0; i < record_input_count(record); i++) {
        const Input *input = record_input(record, i);
        char *digest =
            arena_printf(arena, "%064" PRIx64, string_hash(input->tool ? 0 : number, input->path));
        WorkInput *described = message_new(arena, &work_input__descriptor);
        described->path = input->path;
        described->digest = (ProtobufCBinaryData){strlen(digest), (uint8_t *)digest};
        if (!input->directory)
            FIELD_ADD(arena, request, inputs, described);
    }
    return request;
}

static int send_request(LiveWorker *worker, int number, Error *error)
{
    const WorkResponse *response =
        worker_ask(worker->arena, &worker->call, make_request(worker, number), worker->requests[1],
                   worker->responses[0], error);
    if (!response)
        return -1;
    worker->series->runs++;
    if (response->exit_code)
        return error_set(error, 0, "its %s request failed", number ? "second" : "first");
    return note_opened(worker, number, error);
}

/* Sends the requests. The sandbox must stand, with its command waiting at the gate. */
static int converse(LiveWorker *worker, Error *error)
{
    SCOPED_FD int sandbox = open_only_entry(worker->arena, AT_FDCWD, worker->base, error);
    if (sandbox < 0 ||
        (worker->forest = open_only_entry(worker->arena, sandbox, BAZEL_EXEC_ROOTS, error)) < 0)
        return -1;
    for (int request = 0; request < REQUESTS; request++) {
        if (prepare_forest(worker, request, error) < 0)
            return -1;
        if (request == 0 && fd_write_all(worker->requests[1], "\n", 1) < 0)
            return error_errno(error, "start the worker");
        if (send_request(worker, request, error) < 0)
            return -1;
    }
    return 0;
}

static int run_worker(LiveWorker *worker, Error *error)
{
    worker->base = path_join(worker->arena, worker->series->scratch.path, "worker");
    worker->inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    if (worker->inotify < 0 || pipe2(worker->requests, O_CLOEXEC) < 0 ||
        pipe2(worker->responses, O_CLOEXEC) < 0)
        return error_errno(error, "prepare to watch a worker");
    Child child;
    if (child_start(worker->arena, supervise, worker, &child, error) < 0)
        return -1;
    fd_close(&worker->requests[0]);
    fd_close(&worker->responses[1]);
    if (fd_read_fully(worker->responses[0], &(char){0}, 1) != 1)
        return child_finish(&child, error) < 0 ? -1 : error_set(error, 0, "/bin/sh did not start");
    int result = converse(worker, error);
    fd_close(&worker->responses[0]);
    child_stop(&child, SIGTERM);
    return result;
}

int live_worker_find_kept(RerunSeries *series, Experiment *experiment, Error *error)
{
    SCOPED(live_worker_close)
    LiveWorker worker = {.arena = series->arena,
                         .series = series,
                         .requests = {-1, -1},
                         .responses = {-1, -1},
                         .forest = -1,
                         .inotify = -1};
    if (worker_call_of(series->arena, series->record->action, &worker.call, error) < 0)
        return -1;
    list_inputs(&worker, series->record);
    if (!worker.inputs.count)
        return 0;
    if (rerun_series_open(series, error) < 0 || run_worker(&worker, error) < 0)
        return -1;
    FOR_EACH (const WatchedInput *input, worker.inputs)
        if (input->opened[0] && !input->opened[1])
            FIELD_ADD(series->arena, experiment, kept_inputs, input->path);
    return 0;
}
