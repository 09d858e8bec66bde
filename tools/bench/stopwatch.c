/*
 * stopwatch TIMES COMMAND...: prints the median wall time in microseconds, and the peak resident
 * memory in KiB. It is a small program because a child's peak starts at its parent's.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/program.h"

static int compare_times(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

int main(int argc, char **argv)
{
    long count = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
    if (count < 1) {
        fputs("usage: stopwatch TIMES COMMAND...\n", stderr);
        return 2;
    }
    SCOPED_ARENA Arena arena = {0};
    SCOPED_FD int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    Program program = {.argv = (const char *const *)argv + 2};
    int64_t *times = ARENA_ARRAY(&arena, int64_t, count);
    for (long i = 0; i < count; i++) {
        Error error = {.message = "the command failed"};
        pid_t pid;
        int64_t start = clock_micros();
        if (program_start(&program, nowhere, &pid, &error) < 0 || program_wait(pid, &error) != 0) {
            fprintf(stderr, "stopwatch: %s\n", error.message);
            return 1;
        }
        times[i] = clock_micros() - start;
    }
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    qsort(times, count, sizeof(*times), compare_times);
    printf("%lld %ld\n", (long long)times[count / 2], usage.ru_maxrss);
    return 0;
}
