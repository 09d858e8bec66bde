#include "proto/codec/stream.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "proto/codec/json.h"

enum {
    CHUNK = 128 << 10,
    LONGEST_VARINT = 10,
};

static const char ZSTD_MAGIC[] = {0x28, (char)0xb5, 0x2f, (char)0xfd};

static ssize_t read_chunk(const Stream *stream, void *chunk, Error *error)
{
    ssize_t count = TEMP_FAILURE_RETRY(read(stream->fd, chunk, CHUNK));
    return count < 0 ? error_errno(error, "cannot be read") : count;
}

static ssize_t unpack_chunk(Stream *stream, void *chunk, Error *error)
{
    ZSTD_outBuffer out = {chunk, CHUNK, 0};
    for (;;) {
        if (stream->within_frame || stream->packed.pos < stream->packed.size) {
            size_t hint = ZSTD_decompressStream(stream->zstd, &out, &stream->packed);
            if (ZSTD_isError(hint))
                return error_set(error, EINVAL, "zstd: %s", ZSTD_getErrorName(hint));
            stream->within_frame = hint != 0;
        }
        if (out.pos)
            return out.pos;
        if (stream->packed.pos < stream->packed.size)
            continue;
        ssize_t count = read_chunk(stream, (void *)stream->packed.src, error);
        if (count == 0 && stream->within_frame)
            return error_set(error, EINVAL, "the compressed data is cut short");
        if (count <= 0)
            return count;
        stream->packed = (ZSTD_inBuffer){stream->packed.src, count, 0};
    }
}

int stream_need(Stream *stream, size_t length, Error *error)
{
    Text *buffer = &stream->buffer;
    while (stream_length(stream) < length) {
        if (stream->start) {
            memmove(buffer->bytes, stream_bytes(stream), stream_length(stream));
            text_cut(buffer, stream_length(stream));
            stream->start = 0;
        }
        char *chunk = text_reserve(buffer, CHUNK);
        ssize_t count =
            stream->zstd ? unpack_chunk(stream, chunk, error) : read_chunk(stream, chunk, error);
        if (count <= 0)
            return count;
        text_cut(buffer, buffer->length + count);
    }
    return 1;
}

Stream stream_borrow(Arena *arena, int fd)
{
    return (Stream){.fd = fd, .buffer = text_new(arena)};
}

int stream_open(Arena *arena, const char *path, Stream *stream, Error *error)
{
    *stream = stream_borrow(arena, open(path, O_RDONLY | O_CLOEXEC));
    if (stream->fd < 0)
        return error_errno(error, "cannot be opened");
    int status = stream_need(stream, sizeof(ZSTD_MAGIC), error);
    if (status <= 0 || memcmp(stream_bytes(stream), ZSTD_MAGIC, sizeof(ZSTD_MAGIC)) != 0)
        return status < 0 ? -1 : 0;

    stream->zstd = ZSTD_createDStream();
    if (!stream->zstd)
        arena_exhausted(arena);
    stream->packed = (ZSTD_inBuffer){stream->buffer.bytes, stream->buffer.length, 0};
    stream->buffer = text_new(arena);
    return 0;
}

void stream_close(Stream *stream)
{
    ZSTD_freeDStream(stream->zstd);
    stream->zstd = NULL;
    fd_close(&stream->fd);
}

/* Takes bytes from the start of the window. */
static Wire take(Stream *stream, size_t length)
{
    const uint8_t *start = (const uint8_t *)stream_bytes(stream);
    stream->start += length;
    stream->offset += length;
    return (Wire){start, start + length};
}

int stream_next_delimited(Stream *stream, size_t limit, Wire *out, Error *error)
{
    stream->message_offset = stream->offset;
    size_t size = 1;
    int status;
    while ((status = stream_need(stream, size, error)) > 0 && size < LONGEST_VARINT &&
           stream_bytes(stream)[size - 1] & 0x80)
        size++;
    if (status < 0 || !stream_length(stream))
        return status;

    uint64_t length;
    Wire prefix = take(stream, MIN(size, stream_length(stream)));
    const char *fault = wire_read_varint(&prefix, &length);
    if (fault)
        return error_set(error, EINVAL, "the entry's length %s", fault);
    if (length > limit)
        return error_set(error, EFBIG, "an entry of %" PRIu64 " bytes is over the limit of %zu MiB",
                         length, limit >> 20);
    status = stream_need(stream, length, error);
    if (status == 0)
        return error_set(error, EINVAL, "an entry of %" PRIu64 " bytes is cut short after %zu",
                         length, stream_length(stream));
    if (status > 0)
        *out = take(stream, length);
    return status;
}

int stream_next_json(Stream *stream, size_t limit, Wire *out, Error *error)
{
    int status;
    while ((status = stream_need(stream, 1, error)) > 0 && json_is_blank(*stream_bytes(stream)))
        take(stream, 1);
    stream->message_offset = stream->offset;
    if (status <= 0)
        return status;
    if (*stream_bytes(stream) != '{')
        return error_set(error, EINVAL, "expected a JSON object");

    JsonExtent extent = {0};
    while (!json_find_end(&extent, stream_bytes(stream), stream_length(stream))) {
        if (extent.length > limit)
            return error_set(error, EFBIG, "an entry is over the limit of %zu MiB", limit >> 20);
        status = stream_need(stream, extent.length + 1, error);
        if (status < 0)
            return -1;
        if (status == 0)
            return error_set(error, EINVAL, "an entry is cut short after %zu bytes", extent.length);
    }
    *out = take(stream, extent.length);
    return 1;
}
