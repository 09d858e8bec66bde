#include "spawn/relay.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/list.h"

enum {
    BUFFER_SIZE = 64 << 10,
    TAIL_SIZE = 64 << 10
};

/* A stream that passes through a pipe. */
typedef struct {
    int from, command_end, to;
    char *buffer;
    size_t start, end; /* what is in the buffer and has yet to be written */
} RelayedStream;

/* A stream that the command writes to a file by itself. */
typedef struct {
    int fd; /* lent */
    off_t start;
} OutputFile;

struct Relay {
    RelayedStream streams[RELAY_STREAMS];
    LIST(OutputFile) files;
    Text tail;
    int failure;
};

/* Where the next byte written to a file will go. */
static off_t position_in(int fd, const struct stat *status)
{
    off_t offset = lseek(fd, 0, SEEK_CUR);
    return offset < 0 || fcntl(fd, F_GETFL) & O_APPEND ? status->st_size : offset;
}

/* Returns the descriptor that the command is to write to. */
static int stream_open(Relay *relay, size_t index, int to, const struct stat *status)
{
    if (S_ISREG(status->st_mode)) {
        LIST_ADD(relay->tail.arena, &relay->files, (OutputFile){to, position_in(to, status)});
        return to;
    }
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    relay->streams[index] = (RelayedStream){.from = ends[0], .command_end = ends[1], .to = to};
    return fcntl(ends[0], F_SETFL, O_NONBLOCK) < 0 ? -1 : ends[1];
}

static int open_streams(Relay *relay, int descriptors[3])
{
    struct stat out, err;
    if (fstat(descriptors[1], &out) < 0 || fstat(descriptors[2], &err) < 0)
        return -1;
    bool same = out.st_dev == err.st_dev && out.st_ino == err.st_ino;
    int first = stream_open(relay, 0, descriptors[1], &out);
    int second = same || first < 0 ? first : stream_open(relay, 1, descriptors[2], &err);
    if (second < 0)
        return -1;
    descriptors[1] = first;
    descriptors[2] = second;
    return 0;
}

Relay *relay_open(Arena *arena, int descriptors[3], Error *error)
{
    Relay *relay = ARENA_NEW(arena, Relay);
    relay->tail = text_new(arena);
    relay->streams[0] = relay->streams[1] = (RelayedStream){.from = -1, .command_end = -1};
    if (open_streams(relay, descriptors) == 0)
        return relay;
    error_errno(error, "make pipes for the command's output");
    relay_close(relay);
    return NULL;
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
static void flush(Relay *relay, RelayedStream *stream)
{
    /* A pipe that polls as writable has room for PIPE_BUF bytes, and perhaps no more. */
    size_t length = MIN(PIPE_BUF, stream->end - stream->start);
    if (fd_write_all(stream->to, stream->buffer + stream->start, length) < 0) {
        relay->failure = errno == EPIPE ? relay->failure : errno;
        fd_close(&stream->from);
        length = stream->end - stream->start;
    }
    stream->start += length;
}

void relay_pump(Relay *relay, const struct pollfd watched[RELAY_STREAMS])
{
    for (size_t i = 0; relay && i < RELAY_STREAMS; i++) {
        if (watched[i].revents && watched[i].events == POLLOUT)
            flush(relay, &relay->streams[i]);
        else if (watched[i].revents)
            fill(relay, &relay->streams[i]);
    }
}

/* Lists the streams that have something left to write. Returns whether there is any. */
static bool describe_unwritten(Relay *relay, struct pollfd watched[RELAY_STREAMS])
{
    bool any = false;
    for (size_t i = 0; i < RELAY_STREAMS; i++) {
        RelayedStream *stream = &relay->streams[i];
        bool has_more = stream->start < stream->end || (stream->from >= 0 && fill(relay, stream));
        watched[i] = (struct pollfd){.fd = has_more ? stream->to : -1, .events = POLLOUT};
        any |= has_more;
    }
    return any;
}

/* Both at once, since a reader may not touch one until it has had the other. */
static void drain(Relay *relay, int signals)
{
    struct pollfd watched[RELAY_STREAMS + 1];
    while (describe_unwritten(relay, watched)) {
        watched[RELAY_STREAMS] = (struct pollfd){.fd = signals, .events = POLLIN};
        int ready = TEMP_FAILURE_RETRY(poll(watched, COUNT_OF(watched), -1));
        if (ready < 0 || (ready == 1 && watched[RELAY_STREAMS].revents)) {
            relay->failure = ready < 0 ? errno : EINTR;
            return;
        }
        relay_pump(relay, watched);
    }
}

/* The descriptor is for writing, so the file is opened again. If it may not be, it adds nothing. */
static void remember_file(Text *tail, const OutputFile *file, off_t most)
{
    SCOPED_FD int fd =
        open(arena_printf(tail->arena, "/proc/self/fd/%d", file->fd), O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return;
    off_t start = status.st_size < file->start ? 0 : file->start; /* or it was truncated */
    start = MAX(start, status.st_size - most);
    size_t wanted = status.st_size - start;
    ssize_t count = pread(fd, text_reserve(tail, wanted), wanted, start);
    text_cut(tail, tail->length + MAX(count, 0));
}

static ProtobufCBinaryData take_tail(Relay *relay)
{
    Text *tail = &relay->tail;
    bool shared = tail->length || relay->files.count > 1;
    FOR_EACH (const OutputFile *file, relay->files)
        remember_file(tail, file, shared ? TAIL_SIZE / 2 : TAIL_SIZE);
    size_t length = MIN(tail->length, TAIL_SIZE);
    return (ProtobufCBinaryData){length, (uint8_t *)tail->bytes + tail->length - length};
}

int relay_finish(Relay *relay, int signals, Outcome *outcome, Error *error)
{
    if (!relay)
        return 0;
    drain(relay, signals);
    if (outcome->exit_code != 0)
        outcome->output_tail = take_tail(relay);
    errno = relay->failure;
    return errno ? error_errno(error, "pass on the command's output") : 0;
}

void relay_close(Relay *relay)
{
    relay_hand_over(relay);
    for (size_t i = 0; relay && i < RELAY_STREAMS; i++)
        fd_close(&relay->streams[i].from);
}
