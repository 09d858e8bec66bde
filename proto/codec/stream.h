/*
 * A sequence of messages in a file or a pipe: JSON objects, or binary messages that each follow
 * their length. A file may be compressed with zstd. Only a window of the sequence is in memory.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <zstd.h>

#include "base/error.h"
#include "base/text.h"
#include "proto/codec/wire.h"

typedef struct {
    int fd;
    ZSTD_DStream *zstd; /* NULL for a plain file */
    ZSTD_inBuffer packed;
    bool within_frame;
    Text buffer;
    size_t start;            /* of the window, in the buffer */
    uint64_t offset;         /* of the window, in the file's contents */
    uint64_t message_offset; /* of the last message that was asked for */
} Stream;

/* A Stream on a descriptor that stays the caller's. It needs no closing. */
Stream stream_borrow(Arena *arena, int fd);

/* stream_close must follow, even after a failure. */
int stream_open(Arena *arena, const char *path, Stream *stream, Error *error);
void stream_close(Stream *stream);

/* Widens the window to at least `length` bytes. Returns 1, or 0 if the file ends first, or -1. */
int stream_need(Stream *stream, size_t length, Error *error);

/*
 * Each gives the bytes of the next message, which last until the stream is read again, and reads no
 * further than it must. It returns 1, or 0 at the end, or -1. More than `limit` bytes is EFBIG.
 */
int stream_next_delimited(Stream *stream, size_t limit, Wire *out, Error *error);
int stream_next_json(Stream *stream, size_t limit, Wire *out, Error *error);

static inline const char *stream_bytes(const Stream *stream)
{
    return stream->buffer.bytes + stream->start;
}

static inline size_t stream_length(const Stream *stream)
{
    return stream->buffer.length - stream->start;
}
