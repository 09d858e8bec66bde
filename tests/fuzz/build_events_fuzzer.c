/* The file of --build_event_binary_file. A build that is complete is no worse than itself. */
#include "bazel/client/query_events.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_ARENA Arena arena = {0};
    SCOPED_FD int fd = -1;
    BuildEvents events;
    if (build_events_read(&arena, fuzz_file(&arena, data, size, &fd), &events, &(Error){0}) < 0)
        return 0;
    if (build_events_still_analyse(&events, &events) != events.complete ||
        build_events_still_succeed(&events, &events) != events.complete)
        abort();
    return 0;
}
