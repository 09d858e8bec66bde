#include "audit/experiment/batch.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/stat.h>

#include "audit/experiment/child.h"
#include "audit/stop_signals.h"
#include "base/processors.h"
#include "proto/store/record_file.h"
#include "proto/store/record_folder.h"

typedef struct {
    const BatchOptions *options;
    const char *folder;
    const char *path; /* of the Record */
    struct timespec written;
} BatchTask;

typedef LIST(BatchTask) BatchTasks;

static int run_task(Arena *arena, void *context, Error *error)
{
    const BatchTask *task = context;
    const BatchOptions *options = task->options;
    Record *record = record_read(arena, task->path, error);
    if (!record)
        return 0; /* the report will name it */

    bool learnt = experiments_make(arena, record, &options->choice, &options->rerun);
    return learnt && !record_store(arena, record, task->folder, error) ? -1 : 0;
}

static int compare_ages(const void *left, const void *right)
{
    const struct timespec *a = &((const BatchTask *)left)->written;
    const struct timespec *b = &((const BatchTask *)right)->written;
    return COMPARE(a->tv_sec, b->tv_sec) ?: COMPARE(a->tv_nsec, b->tv_nsec);
}

/* The oldest come first, since --verify waits for the clock to move on after an action. */
static BatchTasks list_tasks(Arena *arena, const RecordSource *source, const BatchOptions *options)
{
    BatchTasks tasks = {0};
    FOR_EACH_IN (const RecordEntry *entry, source->entries, source->count) {
        struct stat status = {0};
        stat(entry->path, &status); /* only the order depends on it */
        LIST_ADD(arena, &tasks, (BatchTask){options, source->folder, entry->path, status.st_mtim});
    }
    LIST_SORT(tasks, compare_ages);
    return tasks;
}

/* The children that are at work. A free place has no channel, so that poll passes it over. */
typedef struct {
    size_t size;
    Child *children;
    struct pollfd *watched; /* the channel of each child, and then a signalfd */
} ChildPool;

/* Returns as batch_run does. */
static int run_tasks(Arena *arena, const ChildPool *pool, BatchTasks tasks, Error *error)
{
    size_t started = 0;
    for (size_t done = 0; done < tasks.count; done++) {
        for (size_t i = 0; i < pool->size && started < tasks.count; i++) {
            if (pool->watched[i].fd < 0 && child_start(arena, run_task, &tasks.items[started++],
                                                       &pool->children[i], error) < 0)
                return -1;
            pool->watched[i].fd = pool->children[i].channel;
        }
        frontend_progress(tasks.items->options->frontend, "examined", done, tasks.count, "actions");
        if (TEMP_FAILURE_RETRY(poll(pool->watched, pool->size + 1, -1)) < 0)
            return error_errno(error, "wait for an experiment");
        if (pool->watched[pool->size].revents)
            return BATCH_INTERRUPTED;
        size_t ended = 0;
        while (!pool->watched[ended].revents)
            ended++;
        pool->watched[ended].fd = -1;
        if (child_finish(&pool->children[ended], error) < 0)
            return -1;
    }
    return 0;
}

int batch_run(Arena *arena, const char *folder, const BatchOptions *options, Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    RecordSource source;
    if (record_folder_list(&scratch, folder, &source, error) < 0)
        return -1;
    sigset_t before;
    SCOPED_FD int stop = stop_signals_catch(&before, error);
    if (stop < 0)
        return -1;
    size_t jobs = options->jobs ?: processors_count();
    ChildPool pool = {jobs, ARENA_ARRAY(&scratch, Child, jobs),
                      ARENA_ARRAY(&scratch, struct pollfd, jobs + 1)};
    for (size_t i = 0; i <= jobs; i++)
        pool.watched[i] = (struct pollfd){.fd = i < jobs ? -1 : stop, .events = POLLIN};
    int result = run_tasks(&scratch, &pool, list_tasks(&scratch, &source, options), error);
    for (size_t i = 0; i < jobs; i++)
        if (pool.watched[i].fd >= 0)
            child_stop(&pool.children[i], SIGKILL);
    /* A signal that stayed pending would end the process as soon as it is unblocked. */
    for (struct signalfd_siginfo taken; read(stop, &taken, sizeof(taken)) > 0;)
        result = result < 0 ? result : BATCH_INTERRUPTED;
    sigprocmask(SIG_SETMASK, &before, NULL);
    frontend_progress(options->frontend, "examined", source.count, source.count, "actions");
    return result;
}
