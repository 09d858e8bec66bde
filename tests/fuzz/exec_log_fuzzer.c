/* Any bytes as an execution log, with every spawn expanded. */
#include "bazel/log/exec_log.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_ARENA Arena arena = {0};
    SCOPED_FD int fd = -1;
    const char *path = fuzz_file(&arena, data, size, &fd);
    Error error;
    SCOPED(exec_log_close) ExecLog *log = exec_log_open(&arena, path, &error);
    const LoggedSpawn *spawn;
    while (log && exec_log_next(log, &spawn, &error) > 0 && exec_log_keep(log, &error))
        continue;
    return 0;
}
