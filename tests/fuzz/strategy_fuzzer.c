/* What Bazel's side of the strategy says to its helper and to the keeper, and hears back. */
#include <stdbool.h>
#include <string.h>

#include "proto/codec/message.h"
#include "proto/keeper.pb-c.h"
#include "tests/fuzz/fuzz.h"

/* The message in the encoder's own spelling, or false if the bytes are not such a message. */
static bool respell(const ProtobufCMessageDescriptor *type, const void *bytes, size_t size,
                    Text *out)
{
    const ProtobufCMessage *message = message_decode(out->arena, type, bytes, size, &(Error){0});
    if (message)
        message_encode(message, out);
    return message != NULL;
}

/* Whatever is decoded can be encoded, and comes back the same. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const ProtobufCMessageDescriptor *const types[] = {
        &strategy_request__descriptor,
        &strategy_reply__descriptor,
        &keeper_request__descriptor,
    };
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        SCOPED_ARENA Arena arena = {0};
        Text first = text_new(&arena);
        Text second = text_new(&arena);
        if (!respell(types[i], data, size, &first))
            continue;
        if (!respell(types[i], first.bytes, first.length, &second) ||
            second.length != first.length || memcmp(first.bytes, second.bytes, first.length) != 0)
            abort();
    }
    return 0;
}
