/* The text of a source file, as the search for a symbol reads it. */
#include "bazel/client/query_words.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_ARENA Arena arena = {0};
    SourceWords words = source_words(&arena, arena_bytes(&arena, data, size));
    for (size_t i = 0; i < words.defined.count; i++)
        if (!table_find(&words.used, words.defined.entries[i].key))
            abort();
    return 0;
}
