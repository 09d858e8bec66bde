/* A window that moves through a file, which may be compressed with zstd. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <zstd.h>

#include "base/error.h"
#include "base/text.h"

typedef struct {
    int fd;
    ZSTD_DStream *zstd; /* NULL for a plain file */
    ZSTD_inBuffer packed;
    bool within_frame;
    Text buffer;
    size_t start;    /* of the window, in the buffer */
    uint64_t offset; /* of the window, in the file's contents */
} Stream;

/* stream_close must follow, even after a failure. */
int stream_open(Arena *arena, const char *path, Stream *stream, Error *error);
void stream_close(Stream *stream);

/* Widens the window to at least `length` bytes. Returns 1, or 0 if the file ends first, or -1. */
int stream_need(Stream *stream, size_t length, Error *error);

static inline const char *stream_bytes(const Stream *stream)
{
    return stream->buffer.bytes + stream->start;
}

static inline size_t stream_length(const Stream *stream)
{
    return stream->buffer.length - stream->start;
}

static inline void stream_skip(Stream *stream, size_t length)
{
    stream->start += length;
    stream->offset += length;
}
