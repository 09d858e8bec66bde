/* Tells a file that somebody put among the system's own, without asking the package database. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

static inline bool host_file_has_fraction_of_second(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_mtim.tv_nsec != 0;
}

/*
 * dpkg and rpm give each file the time from its archive, in whole seconds. A system that was
 * itself copied without its times has fractions everywhere, and there they tell nothing.
 */
static inline bool host_file_is_handmade(const char *path)
{
    return host_file_has_fraction_of_second(path) && !host_file_has_fraction_of_second("/bin/sh");
}
