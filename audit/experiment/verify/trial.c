/* One run of the action, with some conditions changed. */
#include <sched.h>
#include <sys/param.h>

#include "audit/experiment/preload/preload.h"
#include "audit/experiment/rerun.h"
#include "audit/experiment/verify/verifier.h"
#include "audit/experiment/worker.h"
#include "base/clock.h"
#include "base/folder.h"
#include "base/path.h"
#include "bazel/names/exec_root.h"
#include "diagnosis/access.h"
#include "proto/action.h"

/* Folders that no host has. The second differs from the first in length and in depth. */
#define CONTROL_BASE "/spinney-control"
#define OTHER_BASE "/spinney-changed/further/down"
#define MIRROR "/spinney-mirror"

enum {
    MILLION = 1000 * 1000,
    /*
     * Every field of the date and the time changes. The clock goes back, since a timed wait would
     * otherwise last for the whole shift.
     */
    CLOCK_SHIFT = -(((400 * 24 + 5) * 60 + 17) * 60 + 23),
    /* A program may wait for ever on a clock that stands still, so no run is without a limit. */
    LEAST_TIMEOUT_MILLIS = 20 * 1000,
    MOST_SLOWDOWN = 10,
    /* "daemon" and "bin" have names on every distribution, which whoami and tar ask for. */
    OTHER_USER = 1,
    ANOTHER_USER = 2,
};

typedef struct {
    const Verifier *verifier;
    const TrialChange *change;
    const char *folder; /* for the outputs */
} TrialTask;

static bool changes(const TrialTask *task, Condition condition)
{
    return task->change->changed & CONDITION_BIT(condition);
}

/* A zone that is neither a whole hour from UTC nor near to where people build. */
static const char *other_time_zone(void)
{
    /* Java and Node know a zone only by its name, and without the database nothing does. */
    return access("/usr/share/zoneinfo/Pacific/Chatham", R_OK) == 0 ? "Pacific/Chatham"
                                                                    : "CHAST-12:45";
}

/* Gives up the processor after the current one, and returns how many are left. */
static int drop_a_processor(Error *error)
{
    cpu_set_t processors;
    if (sched_getaffinity(0, sizeof(processors), &processors) < 0)
        return error_errno(error, "ask for the processors");
    int dropped = sched_getcpu();
    do
        dropped = (dropped + 1) % CPU_SETSIZE;
    while (!CPU_ISSET(dropped, &processors));
    CPU_CLR(dropped, &processors);
    if (sched_setaffinity(0, sizeof(processors), &processors) < 0)
        return error_errno(error, "give up a processor");
    return CPU_COUNT(&processors);
}

static PreloadSettings preload_settings(const TrialTask *task, int cpu_count)
{
    PreloadSettings settings = {
        .cpu_count = cpu_count,
        .listing_order = changes(task, CONDITION__LISTING_ORDER) ? -1 : 1,
        /* Files get their times from the coarse clock, which lags behind the other. */
        .started = clock_read_micros(CLOCK_REALTIME_COARSE) * 1000,
    };
    if (changes(task, CONDITION__CLOCK))
        settings.clock_shift = CLOCK_SHIFT;
    else if (!task->verifier->is_test)
        settings.frozen_at = task->verifier->frozen_at;
    return settings;
}

static int change_process(Arena *arena, const TrialTask *task, Action *action,
                          Confinement *confinement, Error *error)
{
    const Verifier *verifier = task->verifier;
    if (changes(task, CONDITION__HOST_NAME))
        confinement->host_name = "another-host.invalid";
    if (changes(task, CONDITION__USER)) {
        confinement->identity = CONFINEMENT__IDENTITY__GIVEN;
        confinement->uid = getuid() == OTHER_USER ? ANOTHER_USER : OTHER_USER;
        confinement->gid = getgid() == OTHER_USER ? ANOTHER_USER : OTHER_USER;
    }
    if (changes(task, CONDITION__TIME_ZONE))
        action_setenv(arena, action, "TZ", other_time_zone());
    if (task->change->extra_variable)
        action_setenv(arena, action, "SPINNEY_VERIFY", "1");
    int cpu_count = changes(task, CONDITION__CPU_COUNT) ? drop_a_processor(error) : 0;
    if (cpu_count < 0)
        return -1;
    if (!verifier->preloads)
        return 0;
    PreloadSettings settings = preload_settings(task, cpu_count);
    const char *library = path_join(arena, verifier->scratch.path, "preload.so");
    return preload_install(arena, &settings, library, action, confinement, error);
}

static RunVariation change_files(Arena *arena, const TrialTask *task)
{
    const Verifier *verifier = task->verifier;
    bool moves = changes(task, CONDITION__PATH);
    RunVariation variation = {
        .mirror = moves ? MIRROR : NULL,
        .real_files = changes(task, CONDITION__LINKS),
        .age_seconds = changes(task, CONDITION__INPUT_TIMES) ? -CLOCK_SHIFT : 0,
        .toggle_group_write = changes(task, CONDITION__INPUT_MODES),
        .absent = task->change->absent,
    };
    if (verifier->pins_path)
        variation.exec_root =
            arena_printf(arena, "%s/" BAZEL_EXEC_ROOTS "/%s", moves ? OTHER_BASE : CONTROL_BASE,
                         path_name(verifier->record->presentation->exec_root));
    return variation;
}

static TrialEnding ending_of(const Record *record)
{
    if (record->outcome->ending == OUTCOME__ENDING__TIMED_OUT)
        return TRIAL_TIMED_OUT;
    return record_succeeded(record) ? TRIAL_SUCCEEDED : TRIAL_FAILED;
}

/* Runs in a worker, and returns a TrialEnding. */
static int run_changed(Arena *arena, void *context, Error *error)
{
    const TrialTask *task = context;
    const Record *record = task->verifier->record;
    Action *action = rerun_action(arena, record);
    Confinement *confinement = rerun_confinement(arena, record);
    uint64_t patience = LEAST_TIMEOUT_MILLIS + MOST_SLOWDOWN * record->timings->run_micros / 1000;
    action->timeout_millis =
        task->verifier->is_test ? MAX(action->timeout_millis, patience) : patience;
    PipelineOptions options = {
        .sandbox_base = task->verifier->options->sandbox_base,
        .output_root = task->folder,
        .variation = change_files(arena, task),
        .tracer = "none",
        .silent = true,
        .grace_millis = -1,
    };
    if (folder_make(arena, task->folder, 0700, error) < 0 ||
        change_process(arena, task, action, confinement, error) < 0)
        return -1;

    Pipeline *pipeline = pipeline_stage(arena, action, confinement, &options, error);
    if (!pipeline)
        return -1;
    int result = pipeline_run(pipeline, error);
    if (result == 0)
        result = (int)ending_of(pipeline_record(pipeline));
    if (result == TRIAL_SUCCEEDED && !task->verifier->is_test)
        result = pipeline_collect(pipeline, error);
    pipeline_dispose(pipeline, &(Error){0}); /* a later run sweeps up what is left */
    return result;
}

Trial *trial_run(Verifier *verifier, const TrialChange *change)
{
    Arena *arena = verifier->arena;
    const char *name = arena_printf(arena, "%u", ++verifier->verification->runs);
    TrialTask task = {verifier, change, path_join(arena, verifier->scratch.path, name)};
    Trial *trial = ARENA_NEW(arena, Trial);
    trial->outputs.root = task.folder;
    trial->started = clock_wall_micros() / MILLION;
    Error error;
    Worker worker;
    int result = worker_start(arena, run_changed, &task, &worker, &error);
    if (result == 0)
        result = worker_finish(&worker, &error);
    trial->ended = clock_wall_micros() / MILLION;
    if (result == TRIAL_SUCCEEDED && !verifier->is_test)
        result = snapshot_take(arena, verifier->record->action, task.folder, MIRROR,
                               &trial->outputs, &error);
    trial->ending = result < 0 ? TRIAL_NOT_RUN : (TrialEnding)result;
    trial->obstacle = result < 0 ? arena_string(arena, error.message) : NULL;
    return trial;
}

void trial_discard(Verifier *verifier, const Trial *trial)
{
    /* What is left goes with the scratch folder. */
    folder_remove_path(verifier->arena, trial->outputs.root, &(Error){0});
}

void trial_wait_past(int64_t second)
{
    /* A few milliseconds more, for the coarse clock that files get their times from. */
    struct timespec until = {.tv_sec = second + 2, .tv_nsec = 20L * MILLION};
    if (until.tv_sec - clock_wall_micros() / MILLION > 4) /* the host's clock was set back */
        return;
    while (clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &until, NULL) == EINTR) {
    }
}

bool trials_differ(const Trial *a, const Trial *b)
{
    return (a->ending == TRIAL_SUCCEEDED) != (b->ending == TRIAL_SUCCEEDED) ||
           snapshots_differ(&a->outputs, &b->outputs);
}
