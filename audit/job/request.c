#include "audit/job/request.h"

#include <arpa/inet.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/string_list.h"
#include "base/version.h"
#include "proto/codec/message.h"
#include "proto/codec/spec.h"

static void *refuse(Error *error)
{
    return error_wrap_null(
        error, "if Spinney was upgraded, run `bazel shutdown`: its request is not understood");
}

static void *read_message(Arena *arena, int input, const ProtobufCMessageDescriptor *type,
                          Error *error)
{
    uint32_t header = 0;
    ssize_t got = fd_read_fully(input, &header, sizeof(header));
    size_t length = ntohl(header);
    if (got == 0)
        return error_set_null(error, ENODATA, "it is absent");
    if (got != sizeof(header) || length > SPEC_MOST_BYTES)
        return error_set_null(error, EINVAL, "it is cut short or too large");
    Text message = text_new(arena);
    if (fd_read_fully(input, text_reserve(&message, length), length) != (ssize_t)length)
        return error_set_null(error, EINVAL, "it is cut short");
    return message_decode(arena, type, message.bytes, length, error);
}

void *request_read_any(Arena *arena, int input, const ProtobufCMessageDescriptor *type,
                       Error *error)
{
    return read_message(arena, input, type, error) ?: refuse(error);
}

StrategyRequest *request_read(Arena *arena, int input, Error *error)
{
    StrategyRequest *request = request_read_any(arena, input, &strategy_request__descriptor, error);
    if (!request || (request->action && string_equal(request->release, SPINNEY_VERSION)))
        return request;
    error_describe(error, EINVAL,
                   request->action ? "it is of another release" : "it has no action");
    return refuse(error);
}

int request_answer(Arena *arena, int output, const ProtobufCMessage *reply, Error *error)
{
    uint32_t header = 0;
    Text bytes = text_new(arena);
    text_add_bytes(&bytes, &header, sizeof(header));
    message_encode(reply, &bytes);
    header = htonl(bytes.length - sizeof(header));
    memcpy(bytes.bytes, &header, sizeof(header));
    if (fd_write_all(output, bytes.bytes, bytes.length) < 0)
        return error_errno(error, "reply to Bazel");
    return 0;
}

int request_restore_inputs(Arena *arena, StrategyRequest *request, const Action *remembered,
                           Error *error)
{
    Action *action = request->action;
    size_t first = request->same_first_inputs, last = request->same_last_inputs;
    if (first + last == 0)
        return 0;
    if (!remembered || first + last > remembered->n_inputs || request->remember_inputs)
        return error_set(error, EINVAL, "the request leaves out inputs that were never sent");
    Input **all = ARENA_ARRAY(arena, Input *, first + action->n_inputs + last);
    size_t count = 0;
    for (size_t i = 0; i < first; i++)
        all[count++] = remembered->inputs[i];
    FOR_EACH_OF (Input *input, action, inputs)
        all[count++] = input;
    for (size_t i = remembered->n_inputs - last; i < remembered->n_inputs; i++)
        all[count++] = remembered->inputs[i];
    action->inputs = all;
    action->n_inputs = count;
    return 0;
}

StrategyNotice *notices_add(Arena *arena, StrategyReply *reply, StrategyNotice__Level level,
                            const char *text)
{
    StrategyNotice *notice = message_new(arena, &strategy_notice__descriptor);
    notice->level = level;
    notice->text = text;
    FIELD_ADD(arena, reply, notices, notice);
    return notice;
}

StrategyNotice *notices_add_line(Arena *arena, StrategyReply *reply, StrategyNotice__Level level,
                                 const char *line)
{
    return notices_add(arena, reply, level, escape_for_display(arena, line));
}
