#include "audit/remote/join.h"
#include "diagnosis/diagnose.h"
#include "proto/codec/message.h"
#include "proto/store/frame.h"
#include "tests/fuzz/fuzz.h"

/* No mutation gets past the checksum, so the bytes are the message inside a frame. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_ARENA Arena arena = {0};
    Error error;
    Text message = text_new(&arena), frame = text_new(&arena);
    text_add_bytes(&message, data, size);
    frame_encode((FrameHeader){.kind = FRAME_EVIDENCE}, &message, &frame, &error);
    RemoteTrace *trace = remote_trace_decode(&arena, text_as_data(frame));
    if (!trace)
        return 0;

    Output output = OUTPUT__INIT;
    output.path = "out";
    Action *action = message_new(&arena, &action__descriptor);
    action->workspace = "/usr/share";
    ARENA_PUSH(&arena, action->args, action->n_args, "sh");
    ARENA_PUSH(&arena, action->outputs, action->n_outputs, &output);
    PolicyResult policy = {.confinement = message_new(&arena, &confinement__descriptor),
                           .ruling = message_new(&arena, &ruling__descriptor)};
    RemoteClient client = {.action = action, .policy = &policy, .home = "", .platform = "//:p"};
    Record *record = remote_join(&arena, trace, &client, &error);
    if (record) {
        remote_survey(&arena, record, trace, &client);
        diagnose(&arena, record, &(DiagnoseOptions){0});
        remote_complete(&arena, record, &client);
    }
    return 0;
}
