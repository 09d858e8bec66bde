#include "bazel/worker/worker.h"

#include "base/file.h"
#include "base/path.h"
#include "proto/codec/json.h"
#include "proto/codec/message.h"
#include "proto/codec/stream.h"

enum {
    LARGEST_MESSAGE = 64 << 20,
    VARINT_BITS = 7,
    VARINT_MORE = 1 << VARINT_BITS,
};

static int read_input(Arena *arena, const Action *action, const char *path, Text *out, Error *error)
{
    FOR_EACH_OF (const Input *input, action, inputs) {
        if (input->origin_case == INPUT__ORIGIN_CONTENT && string_equal(input->path, path)) {
            *out = text_new(arena);
            text_add_bytes(out, input->content.data, input->content.len);
            return 0;
        }
    }
    return file_read(arena, path_join(arena, action->exec_root, path), LARGEST_MESSAGE, out, error);
}

/* Bazel puts the lines of an "@FILE" in the request, and passes a "--flagfile=FILE" on as it is. */
static int add_word(Arena *arena, const Action *action, const char *word, WorkerCall *call,
                    Error *error)
{
    const char *named = string_after(word, "--flagfile=") ?: string_after(word, "-flagfile=");
    if (!named && *word != '@') {
        strings_add(arena, &call->command, word);
        return 0;
    }
    if (named || word[1] == '@' || strstr(word, "//")) {
        strings_add(arena, &call->flag_files, named ?: word);
        strings_add(arena, &call->arguments, word);
        return 0;
    }
    Text text;
    if (read_input(arena, action, word + 1, &text, error) < 0)
        return -1;
    Strings lines = strings_split(arena, text.bytes, '\n');
    lines.count -= lines.count && !*lines.items[lines.count - 1];
    strings_add(arena, &call->flag_files, word + 1);
    strings_add_all(arena, &call->arguments, lines);
    return 0;
}

int worker_call_of(Arena *arena, const Action *action, WorkerCall *out, Error *error)
{
    WorkerCall call = {0};
    FOR_EACH_OF (const char *arg, action, args)
        if (add_word(arena, action, arg, &call, error) < 0)
            return -1;
    if (!call.flag_files.count)
        return error_set(error, EINVAL, "its command has no flag file, which a worker needs");
    strings_add(arena, &call.command, "--persistent_worker");
    FOR_EACH_OF (const Action__ExecutionInfoEntry *tag, action, execution_info)
        if (string_equal(tag->key, "requires-worker-protocol"))
            call.speaks_json = string_equal(tag->value, "json");
    *out = call;
    return 0;
}

/* Many workers read one line for each request. A line break within a string is escaped. */
static Text encode_as_json(Arena *arena, const WorkRequest *request)
{
    Text text = text_new(arena);
    json_encode(&request->base, &text);
    for (size_t i = 0; i + 1 < text.length; i++)
        if (text.bytes[i] == '\n')
            text.bytes[i] = ' ';
    return text;
}

static Text encode_with_length(Arena *arena, const WorkRequest *request)
{
    Text body = message_bytes(arena, &request->base), text = text_new(arena);
    size_t length = body.length;
    for (; length >= VARINT_MORE; length >>= VARINT_BITS)
        text_add_char(&text, (char)(length % VARINT_MORE | VARINT_MORE));
    text_add_char(&text, (char)length);
    text_add_bytes(&text, body.bytes, body.length);
    return text;
}

WorkResponse *worker_ask(Arena *arena, const WorkerCall *call, const WorkRequest *request,
                         int to_worker, int from_worker, Error *error)
{
    bool json = call->speaks_json;
    Text asked = json ? encode_as_json(arena, request) : encode_with_length(arena, request);
    Stream stream = stream_borrow(arena, from_worker);
    Wire answer;
    if (fd_write_all(to_worker, asked.bytes, asked.length) < 0 ||
        (json ? stream_next_json : stream_next_delimited)(&stream, LARGEST_MESSAGE, &answer,
                                                          error) <= 0)
        return error_set_null(error, EPROTO, "the worker gave no response to a request");

    const ProtobufCMessageDescriptor *type = &work_response__descriptor;
    return json ? json_decode_foreign(arena, type, (const char *)answer.next, wire_left(&answer),
                                      error)
                : message_decode(arena, type, answer.next, wire_left(&answer), error);
}
