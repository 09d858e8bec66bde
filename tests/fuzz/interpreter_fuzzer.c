/* A program that an action ran: its interpreter, and the shared libraries that it needs. */
#include "bpf/trace/accesses.h"
#include "diagnosis/survey/inspect.h"
#include "tests/fuzz/fuzz.h"

/* Scripts and dynamic programs name an interpreter, and nothing else does. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_ARENA Arena arena = {0};
    SCOPED_FD int fd = -1;
    needed_libraries(&arena, fuzz_file(&arena, data, size, &fd), &(Table){0});
    const char *name = NULL;
    ProgramKind kind = interpreter_read(&arena, fd, &name);
    if ((kind == PROGRAM_SCRIPT || kind == PROGRAM_DYNAMIC) != (name && *name))
        abort();
    return 0;
}
