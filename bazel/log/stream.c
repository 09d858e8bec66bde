#include "bazel/log/stream.h"

#include <fcntl.h>
#include <string.h>

#include "base/file.h"

enum {
    CHUNK = 128 << 10
};

static const char ZSTD_MAGIC[] = {0x28, (char)0xb5, 0x2f, (char)0xfd};

static ssize_t read_chunk(const Stream *stream, void *chunk, Error *error)
{
    ssize_t count = fd_read_fully(stream->fd, chunk, CHUNK);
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

int stream_open(Arena *arena, const char *path, Stream *stream, Error *error)
{
    *stream = (Stream){.buffer = text_new(arena)};
    stream->fd = open(path, O_RDONLY | O_CLOEXEC);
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
