/* A Bazel that prints any bytes, as its answer to `aquery` or, if they begin like JSON, to `mod`.
 */
#include "bazel/client/query.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_ARENA Arena arena = {0};
    SCOPED_FD int fd = -1;
    const char *answer = fuzz_file(&arena, data, size, &fd);
    BazelClient client = {
        .workspace = "/",
        .command = {(const char *[]){"/bin/sh", "-c", "exec cat \"$0\"", answer}, 4},
    };
    Asking asking = {.arena = &arena, .client = &client};
    bool is_json = size && (data[0] == '{' || data[0] == '[');
    Table found = is_json ? query_apparent_names(&asking)
                          : query_generators(&asking, &(Table){0}, &(Table){0});
    for (size_t i = 0; i < found.count; i++)
        if (!found.entries[i].value)
            abort();
    return 0;
}
