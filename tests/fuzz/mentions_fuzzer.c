/* A failed command's output, as the rules read it. Its first line is also a path to look for. */
#include <string.h>

#include "diagnosis/knowledge/mentions.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_ARENA Arena arena = {0};
    Outcome outcome = OUTCOME__INIT;
    Record record = RECORD__INIT;
    record.outcome = &outcome;
    outcome.output_tail = (ProtobufCBinaryData){size, (uint8_t *)data};
    Mentions mentions = mentions_of(&arena, &record);

    char *path = arena_bytes(&arena, data, size);
    *strchrnul(path, '\n') = '\0';
    mentions_path(&mentions, path);
    return 0;
}
