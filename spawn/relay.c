#include "spawn/relay.h"

#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"

enum {
    BUFFER_SIZE = 64 << 10,
    TAIL_SIZE = 64 << 10
};

typedef struct {
    int from, command_end, to;
    bool to_file; /* which takes any amount without waiting for a reader */
    char *buffer;
    size_t start, end;
} RelayedStream;

struct Relay {
    RelayedStream streams[RELAY_STREAMS];
    Text tail;
    int failure;
};

static int stream_open(RelayedStream *stream, int to, const struct stat *status)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    *stream = (RelayedStream){ends[0], ends[1], to, S_ISREG(status->st_mode), NULL, 0, 0};
    return fcntl(stream->from, F_SETFL, O_NONBLOCK);
}

Relay *relay_open(Arena *arena, int descriptors[3], Error *error)
{
    Relay *relay = ARENA_NEW(arena, Relay);
    RelayedStream *out = &relay->streams[0], *err = &relay->streams[1];
    *out = *err = (RelayedStream){.from = -1, .command_end = -1};
    relay->tail = text_new(arena);

    struct stat first, second;
    bool known = fstat(descriptors[1], &first) == 0 && fstat(descriptors[2], &second) == 0;
    bool same = known && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
    if (!known || stream_open(out, descriptors[1], &first) < 0 ||
        (!same && stream_open(err, descriptors[2], &second) < 0)) {
        error_errno(error, "make pipes for the command's output");
        relay_close(relay);
        return NULL;
    }
    descriptors[1] = out->command_end;
    descriptors[2] = same ? out->command_end : err->command_end;
    return relay;
}

void relay_hand_over(Relay *relay)
{
    for (size_t i = 0; relay && i < RELAY_STREAMS; i++)
        fd_close(&relay->streams[i].command_end);
}

void relay_describe(const Relay *relay, struct pollfd watched[RELAY_STREAMS])
{
    for (size_t i = 0; i < RELAY_STREAMS; i++) {
        const RelayedStream *stream = relay ? &relay->streams[i] : NULL;
        if (stream && stream->start < stream->end)
            watched[i] = (struct pollfd){.fd = stream->to, .events = POLLOUT};
        else
            watched[i] = (struct pollfd){.fd = stream ? stream->from : -1, .events = POLLIN};
    }
}

static void remember(Text *tail, const char *bytes, size_t length)
{
    if (tail->length > 2 * (size_t)TAIL_SIZE) {
        memmove(tail->bytes, tail->bytes + tail->length - TAIL_SIZE, TAIL_SIZE);
        text_cut(tail, TAIL_SIZE);
    }
    text_add_bytes(tail, bytes, length);
}

static bool fill(Relay *relay, RelayedStream *stream)
{
    char first[PIPE_BUF];
    /* Most commands say nothing, and so never need the buffer. */
    ssize_t count = TEMP_FAILURE_RETRY(
        read(stream->from, stream->buffer ?: first, stream->buffer ? BUFFER_SIZE : sizeof(first)));
    if (count == 0 || (count < 0 && errno != EAGAIN)) {
        relay->failure = count < 0 ? errno : relay->failure;
        fd_close(&stream->from);
    }
    if (count <= 0)
        return false;
    if (!stream->buffer)
        stream->buffer = memcpy(arena_allocate(relay->tail.arena, BUFFER_SIZE, 1), first, count);
    stream->start = 0;
    stream->end = count;
    remember(&relay->tail, stream->buffer, count);
    return true;
}

/* After a failure the pipe is closed, so that the command learns of it as it would without us. */
static void flush(Relay *relay, RelayedStream *stream, size_t most)
{
    size_t length = MIN(most, stream->end - stream->start);
    if (length && fd_write_all(stream->to, stream->buffer + stream->start, length) < 0) {
        relay->failure = errno == EPIPE ? relay->failure : errno;
        fd_close(&stream->from);
        length = stream->end - stream->start;
    }
    stream->start += length;
}

void relay_pump(Relay *relay, const struct pollfd watched[RELAY_STREAMS])
{
    for (size_t i = 0; relay && i < RELAY_STREAMS; i++) {
        RelayedStream *stream = &relay->streams[i];
        /* A pipe that polls as writable has room for PIPE_BUF bytes, and perhaps no more. */
        if (watched[i].revents && watched[i].events == POLLOUT)
            flush(relay, stream, PIPE_BUF);
        else if (watched[i].revents && fill(relay, stream) && stream->to_file)
            flush(relay, stream, BUFFER_SIZE);
    }
}

static void drain(Relay *relay, RelayedStream *stream, int signals)
{
    while (stream->start < stream->end || (stream->from >= 0 && fill(relay, stream))) {
        struct pollfd watched[] = {{.fd = stream->to, .events = POLLOUT},
                                   {.fd = signals, .events = POLLIN}};
        /* If poll fails, the write does the waiting. */
        if (poll(watched, COUNT_OF(watched), -1) > 0 && !watched[0].revents) {
            relay->failure = EINTR;
            return;
        }
        flush(relay, stream, stream->to_file ? BUFFER_SIZE : PIPE_BUF);
    }
}

int relay_finish(Relay *relay, int signals, Error *error)
{
    for (size_t i = 0; relay && i < RELAY_STREAMS; i++)
        drain(relay, &relay->streams[i], signals);
    errno = relay ? relay->failure : 0;
    return errno ? error_errno(error, "pass on the command's output") : 0;
}

ProtobufCBinaryData relay_tail(const Relay *relay)
{
    if (!relay)
        return (ProtobufCBinaryData){0};
    size_t length = MIN(relay->tail.length, TAIL_SIZE);
    return (ProtobufCBinaryData){length,
                                 (uint8_t *)relay->tail.bytes + relay->tail.length - length};
}

void relay_close(Relay *relay)
{
    relay_hand_over(relay);
    for (size_t i = 0; relay && i < RELAY_STREAMS; i++)
        fd_close(&relay->streams[i].from);
}
