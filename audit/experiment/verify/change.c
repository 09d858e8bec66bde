/* One run of the action, with some conditions changed. */
#include <sched.h>

#include "audit/experiment/preload/preload.h"
#include "audit/experiment/verify/verifier.h"
#include "base/clock.h"
#include "base/path.h"
#include "bazel/names/exec_root.h"
#include "proto/action.h"

/* Folders that no host has. The second differs from the first in length and in depth. */
#define CONTROL_BASE "/spinney-control"
#define OTHER_BASE "/spinney-changed/further/down"

enum {
    MILLION = 1000 * 1000,
    /*
     * Every field of the date and the time changes. The clock goes back, since a timed wait would
     * otherwise last for the whole shift.
     */
    CLOCK_SHIFT = -(((400 * 24 + 5) * 60 + 17) * 60 + 23),
    /* "daemon" and "bin" have names on every distribution, which whoami and tar ask for. */
    OTHER_USER = 1,
    ANOTHER_USER = 2,
};

typedef struct {
    const Verifier *verifier;
    const Change *change;
} ChangeTask;

static bool changes(const ChangeTask *task, Condition condition)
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

static PreloadSettings preload_settings(const ChangeTask *task, int cpu_count)
{
    PreloadSettings settings = {
        .cpu_count = cpu_count,
        .listing_order = changes(task, CONDITION__LISTING_ORDER) ? -1 : 1,
        /* Files get their times from the coarse clock, which lags behind the other. */
        .started = clock_read_micros(CLOCK_REALTIME_COARSE) * 1000,
    };
    if (changes(task, CONDITION__CLOCK))
        settings.clock_shift = CLOCK_SHIFT;
    else if (!task->verifier->series->is_test)
        settings.frozen_at = verifier_frozen_at(task->verifier);
    return settings;
}

static int change_process(Arena *arena, const ChangeTask *task, Action *action,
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
    const char *library = path_join(arena, verifier->series->scratch.path, "preload.so");
    return preload_install(arena, &settings, library, action, confinement, error);
}

static RunVariation change_files(Arena *arena, const ChangeTask *task)
{
    const Verifier *verifier = task->verifier;
    bool moves = changes(task, CONDITION__PATH);
    RunVariation variation = {
        .mirror = moves ? SNAPSHOT_MIRROR : NULL,
        .real_files = changes(task, CONDITION__LINKS),
        .reversed_times = changes(task, CONDITION__INPUT_TIMES),
        .other_modes = changes(task, CONDITION__INPUT_MODES),
        .absent = task->change->absent,
    };
    if (verifier->pins_path)
        variation.exec_root =
            arena_printf(arena, "%s/" BAZEL_EXEC_ROOTS "/%s", moves ? OTHER_BASE : CONTROL_BASE,
                         path_name(verifier->record->presentation->exec_root));
    return variation;
}

static int apply(const void *context, Job *job, RunVariation *variation, Error *error)
{
    *variation = change_files(job->arena, context);
    return change_process(job->arena, context, job->action, job->policy.confinement, error);
}

Rerun *verifier_run(Verifier *verifier, const Change *change)
{
    return rerun_series_run(verifier->series, apply, &(ChangeTask){verifier, change});
}

void wait_past(int64_t second)
{
    /* A few milliseconds more, for the coarse clock that files get their times from. */
    struct timespec until = {.tv_sec = second + 2, .tv_nsec = 20L * MILLION};
    if (until.tv_sec - clock_wall_micros() / MILLION > 4) /* the host's clock was set back */
        return;
    while (clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &until, NULL) == EINTR) {
    }
}
