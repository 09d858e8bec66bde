/* Any bytes as a persistent worker's response, in each of the two protocols. */
#include <fcntl.h>
#include <sys/mman.h>

#include "base/file.h"
#include "bazel/worker/worker.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_ARENA Arena arena = {0};
    SCOPED_FD int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    SCOPED_FD int response = memfd_create("response", MFD_CLOEXEC);
    if (nowhere < 0 || response < 0 || fd_write_all(response, data, size) < 0)
        abort();
    for (int json = 0; json <= 1; json++) {
        Error error = {0};
        lseek(response, 0, SEEK_SET);
        if (!worker_ask(&arena, &(WorkerCall){.speaks_json = json},
                        &(WorkRequest)WORK_REQUEST__INIT, nowhere, response, &error) &&
            !*error.message)
            abort();
    }
    return 0;
}
