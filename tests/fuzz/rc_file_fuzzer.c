/* A workspace's .bazelrc, and the options that an audit looks for in it. */
#include "base/text.h"
#include "bazel/client/rc_files.h"
#include "tests/fuzz/fuzz.h"

/* Only the slash of "%workspace%/" is kept, so that no import reads a file of the host. */
static Text without_paths(Arena *arena, const uint8_t *data, size_t size)
{
    Text text = text_new(arena);
    for (size_t i = 0; i < size; i++)
        if (data[i] != '/' || string_ends_with(text.bytes, "%workspace%"))
            text_add_char(&text, (char)data[i]);
    return text;
}

/* A value that is in effect is also mentioned, and --jobs never exceeds the processors. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_ARENA Arena arena = {0};
    SCOPED_FOLDER const char *workspace = fuzz_folder(&arena);
    Text text = without_paths(&arena, data, size);
    fuzz_write(&arena, workspace, ".bazelrc", text.bytes, text.length);

    Strings words = strings_split(&arena, "bazel --nosystem_rc test --config=ci", ' ');
    BazelCommand command;
    if (!bazel_command_parse(&arena, &words, &command))
        abort();
    RcOptions options = rc_options_read(&arena, &command, workspace, NULL);
    Strings mentioned = rc_options_mentioned(&arena, &options, "--vendor_dir");
    Strings in_effect = rc_options_in_effect(&arena, &options, "--vendor_dir");
    for (size_t i = 0; i < in_effect.count; i++)
        if (!strings_contain(mentioned.items, mentioned.count, in_effect.items[i]))
            abort();
    if (rc_options_jobs(&arena, &options, 8) > 8)
        abort();
    return 0;
}
