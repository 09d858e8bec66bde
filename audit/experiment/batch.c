#include "audit/experiment/batch.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/stat.h>

#include "audit/experiment/discover.h"
#include "audit/experiment/rerun.h"
#include "audit/experiment/verify/verify.h"
#include "audit/experiment/worker.h"
#include "audit/stop_signals.h"
#include "base/processors.h"
#include "diagnosis/access.h"
#include "proto/store/record_file.h"
#include "proto/store/record_folder.h"

typedef struct {
    const BatchOptions *options;
    const char *folder;
    const char *path; /* of the Record */
    struct timespec written;
} BatchTask;

static int discover(Arena *arena, const BatchOptions *batch, Record *record, Error *error)
{
    JobOptions options = {
        .pipeline = {.tracer = batch->tracer, .silent = true},
    };
    Job job = {
        .arena = arena,
        .options = &options,
        .action = rerun_action(arena, record),
        .policy = {.confinement = rerun_confinement(arena, record), .rules = (Rules *)batch->rules},
    };
    if (discover_run(&job, error) < 0)
        return -1;
    discover_attach(arena, job.record, record);
    return 0;
}

static bool wants_discovery(const BatchOptions *options, const Record *record)
{
    if (record->discovery || !rerun_is_confined(record))
        return false;
    if (record->outcome->ending == OUTCOME__ENDING__TIMED_OUT) /* it would only do so again */
        return false;
    return options->discover_all || (options->discover_failed && !record_succeeded(record));
}

static int run_task(Arena *arena, void *context, Error *error)
{
    const BatchTask *task = context;
    const BatchOptions *options = task->options;
    Record *record = record_read(arena, task->path, error);
    if (!record)
        return 0; /* the report will name it */

    bool learnt = false;
    if (wants_discovery(options, record)) {
        Error cause;
        if (discover(arena, options, record, &cause) == 0)
            learnt = true;
        else
            frontend_notice(options->frontend, arena, "warning: no discovery for %s: %s",
                            record->action->label, cause.message);
    }
    if (options->verify && !record->verification && record_succeeded(record)) {
        const Diagnosis *diagnosis =
            diagnose(arena, record, &(DiagnoseOptions){.rules = options->rules});
        record->verification = verify_record(arena, record, diagnosis, &(VerifyOptions){0});
        learnt = true;
    }
    return learnt && !record_store(arena, record, task->folder, error) ? -1 : 0;
}

static int compare_ages(const void *left, const void *right)
{
    const struct timespec *a = &((const BatchTask *)left)->written;
    const struct timespec *b = &((const BatchTask *)right)->written;
    if (a->tv_sec != b->tv_sec)
        return a->tv_sec < b->tv_sec ? -1 : 1;
    return (int)(a->tv_nsec - b->tv_nsec);
}

/* The oldest come first, since --verify waits for the clock to move on after an action. */
static BatchTask *list_tasks(Arena *arena, const RecordSource *source, const BatchOptions *options)
{
    BatchTask *tasks = ARENA_ARRAY(arena, BatchTask, source->count);
    for (size_t i = 0; i < source->count; i++) {
        struct stat status = {0};
        stat(source->entries[i].path, &status); /* only the order depends on it */
        tasks[i] = (BatchTask){options, source->folder, source->entries[i].path, status.st_mtim};
    }
    qsort(tasks, source->count, sizeof(*tasks), compare_ages);
    return tasks;
}

typedef struct {
    Worker *workers;
    struct pollfd *watched; /* one for each worker, and one for `stop` */
    size_t count;
    int stop; /* a signalfd */
} WorkerPool;

/* Waits until a worker has ended, and takes it out of the pool. Returns as batch_run does. */
static int finish_one(WorkerPool *pool, Error *error)
{
    for (size_t i = 0; i < pool->count; i++)
        pool->watched[i] = (struct pollfd){.fd = pool->workers[i].channel, .events = POLLIN};
    pool->watched[pool->count] = (struct pollfd){.fd = pool->stop, .events = POLLIN};
    if (TEMP_FAILURE_RETRY(poll(pool->watched, pool->count + 1, -1)) < 0)
        return error_errno(error, "wait for an experiment");
    if (pool->watched[pool->count].revents)
        return BATCH_INTERRUPTED;
    size_t ended = 0;
    while (!pool->watched[ended].revents)
        ended++;
    Worker worker = pool->workers[ended];
    pool->workers[ended] = pool->workers[--pool->count];
    return worker_finish(&worker, error);
}

static int run_tasks(Arena *arena, WorkerPool *pool, size_t jobs, BatchTask *tasks, size_t total,
                     Error *error)
{
    size_t started = 0;
    for (size_t done = 0; done < total; done++) {
        for (; started < total && pool->count < jobs; started++) {
            Worker *worker = &pool->workers[pool->count];
            if (worker_start(arena, run_task, &tasks[started], worker, error) < 0)
                return -1;
            pool->count++;
        }
        frontend_progress(tasks->options->frontend, "reran", done, total, "actions");
        int result = finish_one(pool, error);
        if (result != 0)
            return result;
    }
    return 0;
}

int batch_run(Arena *arena, const char *folder, const BatchOptions *options, Error *error)
{
    if (!options->discover_failed && !options->discover_all && !options->verify)
        return 0;
    SCOPED_ARENA Arena scratch = arena_like(arena);
    RecordSource source;
    if (record_folder_list(&scratch, folder, &source, error) < 0)
        return -1;
    sigset_t signals = stop_signals();
    SCOPED_FD int stop = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    if (stop < 0)
        return error_errno(error, "watch for signals");
    size_t jobs = options->jobs ?: processors_count();
    WorkerPool pool = {
        .workers = ARENA_ARRAY(&scratch, Worker, jobs),
        .watched = ARENA_ARRAY(&scratch, struct pollfd, jobs + 1),
        .stop = stop,
    };
    BatchTask *tasks = list_tasks(&scratch, &source, options);
    sigset_t before;
    sigprocmask(SIG_BLOCK, &signals, &before);
    int result = run_tasks(&scratch, &pool, jobs, tasks, source.count, error);
    for (size_t i = 0; i < pool.count; i++)
        worker_kill(&pool.workers[i]);
    /* A signal that stayed pending would end the process as soon as it is unblocked. */
    for (struct signalfd_siginfo taken; read(stop, &taken, sizeof(taken)) > 0;)
        result = result < 0 ? result : BATCH_INTERRUPTED;
    sigprocmask(SIG_SETMASK, &before, NULL);
    frontend_progress(options->frontend, "reran", source.count, source.count, "actions");
    return result;
}
