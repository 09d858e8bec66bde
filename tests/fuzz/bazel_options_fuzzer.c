/* The arguments that Bazel's client gives to Java, and the options that an audit looks for. */
#include "bazel/client/options.h"
#include "tests/fuzz/fuzz.h"

/* A value that is in effect is also mentioned, and --jobs never exceeds the processors. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_ARENA Arena arena = {0};
    BazelOptions options;
    if (!bazel_options_parse(&arena, (const char *)data, size, &options))
        return 0;
    Strings mentioned = bazel_options_mentioned(&options, "--vendor_dir");
    Strings in_effect = bazel_options_in_effect(&options, "--vendor_dir");
    for (size_t i = 0; i < in_effect.count; i++)
        if (!strings_contain(mentioned, in_effect.items[i]))
            abort();
    if (bazel_options_jobs(&options, 8) > 8)
        abort();
    return 0;
}
