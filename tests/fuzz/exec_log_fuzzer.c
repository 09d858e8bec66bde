/* Any bytes as an execution log, with every spawn expanded. */
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/file.h"
#include "bazel/log/exec_log.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_ARENA Arena arena = {0};
    SCOPED_FD int file = memfd_create("log", MFD_CLOEXEC);
    if (file < 0 || fd_write_all(file, data, size) < 0)
        abort();
    Error error;
    const char *path = arena_printf(&arena, "/proc/self/fd/%d", file);
    SCOPED(exec_log_close) ExecLog *log = exec_log_open(&arena, path, &error);
    const LoggedSpawn *spawn;
    while (log && exec_log_next(log, &spawn, &error) > 0 && exec_log_keep(log, &error))
        continue;
    return 0;
}
