/* The runs of a verification: controls, and controls with some conditions changed. */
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

static bool changes(const Verifier *verifier, Condition condition)
{
    return verifier->change.changed & CONDITION_BIT(condition);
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

static PreloadSettings preload_settings(const Verifier *verifier, int cpu_count)
{
    PreloadSettings settings = {
        .cpu_count = cpu_count,
        .listing_order = changes(verifier, CONDITION__LISTING_ORDER) ? -1 : 1,
        /* Files get their times from the coarse clock, which lags behind the other. */
        .started = clock_read_micros(CLOCK_REALTIME_COARSE) * 1000,
    };
    if (changes(verifier, CONDITION__CLOCK))
        settings.clock_shift = CLOCK_SHIFT;
    else if (!verifier->series->is_test)
        settings.frozen_at = verifier_frozen_at(verifier);
    return settings;
}

static RunVariation change_files(Arena *arena, const Verifier *verifier)
{
    bool moves = changes(verifier, CONDITION__PATH);
    RunVariation variation = {
        .mirror = moves ? SNAPSHOT_MIRROR : NULL,
        .real_files = changes(verifier, CONDITION__LINKS),
        .reversed_times = changes(verifier, CONDITION__INPUT_TIMES),
        .other_modes = changes(verifier, CONDITION__INPUT_MODES),
        .absent = verifier->change.absent,
    };
    if (verifier->pins_path)
        variation.exec_root =
            arena_printf(arena, "%s/" BAZEL_EXEC_ROOTS "/%s", moves ? OTHER_BASE : CONTROL_BASE,
                         path_name(verifier->record->presentation->exec_root));
    return variation;
}

static int apply(const void *context, Job *job, Error *error)
{
    const Verifier *verifier = context;
    Arena *arena = job->arena;
    Confinement *confinement = job->policy.confinement;
    job->options->pipeline.variation = change_files(arena, verifier);
    if (changes(verifier, CONDITION__HOST_NAME))
        confinement->host_name = "another-host.invalid";
    if (changes(verifier, CONDITION__USER)) {
        confinement->identity = CONFINEMENT__IDENTITY__GIVEN;
        confinement->uid = getuid() == OTHER_USER ? ANOTHER_USER : OTHER_USER;
        confinement->gid = getgid() == OTHER_USER ? ANOTHER_USER : OTHER_USER;
    }
    if (changes(verifier, CONDITION__TIME_ZONE))
        action_setenv(arena, job->action, "TZ", other_time_zone());
    if (verifier->change.extra_variable)
        action_setenv(arena, job->action, "SPINNEY_VERIFY", "1");
    int cpu_count = changes(verifier, CONDITION__CPU_COUNT) ? drop_a_processor(error) : 0;
    if (cpu_count < 0)
        return -1;
    if (!verifier->preloads)
        return 0;
    PreloadSettings settings = preload_settings(verifier, cpu_count);
    const char *library = path_join(arena, verifier->series->scratch.path, "preload.so");
    return preload_install(arena, &settings, library, job->action, confinement, error);
}

Rerun *verifier_run(Verifier *verifier, Change change)
{
    verifier->change = change;
    return rerun_series_run(verifier->series, apply, verifier);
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

static Rerun *try_control(Verifier *verifier)
{
    Rerun *rerun = verifier_run(verifier, (Change){0});
    if (rerun->ending != RERUN_FAILED)
        return rerun;
    rerun = verifier_run(verifier, (Change){0});
    verifier->flaky |= rerun->ending == RERUN_SUCCEEDED;
    return rerun;
}

/* Drops the preloaded library, or else the fixed path. False if neither is left to blame. */
static bool give_way(Verifier *verifier, const Rerun *failed)
{
    if (verifier->preloads) {
        verifier->preloads = false;
        conditions_give_up(verifier, CONDITIONS_PRELOADED,
                           failed->obstacle
                               ?: "the action fails with the library that would change it");
        return true;
    }
    if (verifier->pins_path) {
        verifier->pins_path = false;
        conditions_give_up(verifier, CONDITION_BIT(CONDITION__PATH),
                           failed->obstacle
                               ?: "the action fails unless its sandbox is in the usual place");
        return true;
    }
    return false;
}

/* Finds the steadiest way to run the action in which it still succeeds. */
int control_establish(Verifier *verifier, Error *error)
{
    Rerun *rerun = verifier->control ?: try_control(verifier);
    while (rerun->ending != RERUN_SUCCEEDED && give_way(verifier, rerun))
        rerun = try_control(verifier);
    verifier->control = rerun;
    if (rerun->ending == RERUN_SUCCEEDED)
        return 0;
    return error_set(error, 0, "%s",
                     rerun->obstacle
                         ?: "it fails each time that it is run again, cut off from the host");
}

const Rerun *control_repeat(Verifier *verifier)
{
    if (!verifier->second_control) {
        /* A static program reads the real clock, and must show it. */
        if (!verifier->series->is_test)
            wait_past(verifier->control->ended);
        verifier->second_control = verifier_run(verifier, (Change){0});
        RerunEnding ending = verifier->second_control->ending;
        verifier->flaky |= ending == RERUN_FAILED || ending == RERUN_TIMED_OUT;
    }
    return verifier->second_control;
}
