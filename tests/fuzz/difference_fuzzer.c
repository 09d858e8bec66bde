/* Two outputs that differ: the first half of the input, and the second. */
#include <stdint.h>
#include <sys/mman.h>

#include "audit/experiment/compare/difference.h"
#include "base/file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_ARENA Arena arena = {0};
    SCOPED_FD int first = memfd_create("first", MFD_CLOEXEC);
    SCOPED_FD int second = memfd_create("second", MFD_CLOEXEC);
    fd_write_all(first, data, size / 2);
    fd_write_all(second, data + size / 2, size - size / 2);
    const char *paths[] = {arena_printf(&arena, "/proc/self/fd/%d", first),
                           arena_printf(&arena, "/proc/self/fd/%d", second)};
    Difference difference;
    if (difference_find(&arena, paths, "/dev/shm", &difference, &(Error){0}) < 0)
        return 0;
    const char *excerpts[2];
    if (difference_excerpts(&arena, &difference, excerpts))
        difference_shorten(&arena, excerpts);
    difference_holds_time(&difference, 0, 1700000000, 1700000003);
    return 0;
}
