#include "diagnosis/report/baseline.h"
#include "tests/fuzz/fuzz.h"

/* Whatever loads can be written, and loads again with the same entries. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_ARENA Arena arena = {0};
    Error error;
    Baseline first, second;
    if (baseline_parse(&arena, "input", (const char *)data, size, &first, &error) < 0)
        return 0;
    Text text = text_new(&arena);
    baseline_write(&first, &text);
    if (baseline_parse(&arena, "output", text.bytes, text.length, &second, &error) < 0 ||
        second.entries.count != first.entries.count)
        abort();
    for (size_t i = 0; i < first.entries.count; i++)
        if (!table_find(&second.entries, first.entries.entries[i].key))
            abort();
    return 0;
}
