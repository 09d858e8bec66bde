/* Two outputs that differ: the first half of the input, and the second. */
#include "audit/experiment/compare/difference.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_ARENA Arena arena = {0};
    SCOPED_FD int first = -1, second = -1;
    const char *paths[] = {fuzz_file(&arena, data, size / 2, &first),
                           fuzz_file(&arena, data + size / 2, size - size / 2, &second)};
    Difference difference;
    if (difference_find(&arena, paths, "/dev/shm", &difference, &(Error){0}) < 0)
        return 0;
    const char *excerpts[2];
    if (difference_excerpts(&arena, &difference, excerpts))
        difference_shorten(&arena, excerpts);
    difference_holds_time(&difference, 0, 1700000000, 1700000003);
    return 0;
}
