/* Any bytes as a spec. One that is accepted must survive both forms unchanged. */
#include "base/string_list.h"
#include "proto/codec/json.h"
#include "proto/codec/message.h"
#include "proto/codec/spec.h"
#include "tests/fuzz/fuzz.h"

static Text as_json(Arena *arena, const Action *action)
{
    Text text = text_new(arena);
    if (!action)
        abort();
    json_encode(&action->base, &text);
    return text;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_ARENA Arena arena = {0};
    Error error;
    const Action *action = spec_decode(&arena, (const char *)data, size, &error);
    if (!action)
        return 0;
    Text json = as_json(&arena, action), binary = text_new(&arena);
    action = json_decode(&arena, &action__descriptor, json.bytes, json.length, &error);
    if (!action)
        abort();
    message_encode(&action->base, &binary);
    action = message_decode(&arena, &action__descriptor, binary.bytes, binary.length, &error);
    if (!string_equal(as_json(&arena, action).bytes, json.bytes))
        abort();
    return 0;
}
