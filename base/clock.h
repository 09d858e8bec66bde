/* Time, in microseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

static inline int64_t clock_read_micros(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now); /* cannot fail for the clocks below */
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* For durations and deadlines. */
static inline int64_t clock_micros(void)
{
    return clock_read_micros(CLOCK_MONOTONIC);
}

/* Since 1970. */
static inline int64_t clock_wall_micros(void)
{
    return clock_read_micros(CLOCK_REALTIME);
}
