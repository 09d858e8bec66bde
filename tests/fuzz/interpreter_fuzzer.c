#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/file.h"
#include "bpf/trace/interpreter.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Scripts and dynamic programs name an interpreter, and nothing else does. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_ARENA Arena arena = {0};
    SCOPED_FD int fd = memfd_create("program", MFD_CLOEXEC);
    if (fd < 0 || fd_write_all(fd, data, size) < 0)
        abort();
    const char *name = NULL;
    ProgramKind kind = interpreter_read(&arena, fd, &name);
    if ((kind == PROGRAM_SCRIPT || kind == PROGRAM_DYNAMIC) != (name && *name))
        abort();
    return 0;
}
