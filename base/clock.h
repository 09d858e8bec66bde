/* Time, in microseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

#include "base/arena.h"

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

/* "2027-01-02 15:04:05" in UTC, with `separator` after the date. Empty if it is out of range. */
static inline const char *clock_format(Arena *arena, time_t seconds, char separator)
{
    struct tm parts;
    char text[64] = "";
    if (gmtime_r(&seconds, &parts))
        strftime(text, sizeof(text), separator == 'T' ? "%FT%T" : "%F %T", &parts);
    return arena_string(arena, text);
}
