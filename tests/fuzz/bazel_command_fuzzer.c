#include "bazel/client/command.h"
#include "tests/fuzz/fuzz.h"

/* Each word but the verb and "--" ends up in exactly one part. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_ARENA Arena arena = {0};
    Strings words = strings_split(&arena, arena_bytes(&arena, data, size), ' ');
    BazelCommand command;
    if (!bazel_command_parse(&arena, &words, &command))
        return 0;
    BazelClient client = bazel_command_client(&arena, &command, "/");
    size_t placed = command.startup.count + command.arguments.count + command.rest.count;
    if (placed + 2 != bazel_command_words(&arena, &command).count || words.count - placed > 2 ||
        client.build_options.count > command.arguments.count)
        abort();
    return 0;
}
