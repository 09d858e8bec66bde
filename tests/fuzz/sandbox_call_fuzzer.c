/* Any bytes as linux-sandbox's @FILE. A line that names another file names this one instead. */
#include <sys/mman.h>

#include "base/file.h"
#include "bazel/sandbox/call.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_ARENA Arena arena = {0};
    SCOPED_FD int file = memfd_create("arguments", MFD_CLOEXEC);
    const char *self = arena_printf(&arena, "@/proc/self/fd/%d", file);
    Text text = text_new(&arena);
    for (size_t i = 0; i < size; i++)
        if (data[i] == '@')
            text_printf(&text, "%s\n", self);
        else
            text_add_char(&text, (char)data[i]);
    if (file < 0 || fd_write_all(file, text.bytes, text.length) < 0)
        abort();

    SandboxCall call;
    if (sandbox_call_parse(&arena, &(Strings){&self, 1}, &call, &(Error){0}) == 0 &&
        (call.command.count == 0 || call.bind_sources.count != call.bind_targets.count))
        abort();
    return 0;
}
