#include "proto/store/frame.h"

#include <endian.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/param.h>
#include <xxhash.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/file.h"
#include "proto/codec/message.h"

/* A skippable zstd frame of 32 more bytes, and our name. */
#define SIGNATURE "\x53\x2a\x4d\x18\x20\0\0\0spinney"

/* Numbers are little-endian. */
typedef struct {
    char signature[sizeof(SIGNATURE) - 1];
    char kind;
    uint32_t version;
    uint32_t length; /* of what follows the header */
    uint64_t target;
    uint64_t checksum; /* of every other byte of the file */
} StoredHeader;

_Static_assert(sizeof(StoredHeader) == 40, "the header has no padding");

enum {
    /* Level 9 makes a trace 16% smaller, but costs each action a third of a millisecond. */
    USUAL_LEVEL = 3,
    LEVEL_OF_EVIDENCE = 1,
};

static const char *kind_name(int kind)
{
    switch (kind) {
    case FRAME_RECORD:
        return "a Record";
    case FRAME_SHARED_PART:
        return "a shared part of a Record";
    case FRAME_AUDIT:
        return "an audit's index";
    case FRAME_EVIDENCE:
        return "a result's evidence";
    default:
        return "a file of a later release";
    }
}

static uint64_t checksum(const StoredHeader *header, const void *body, size_t length)
{
    uint64_t seed = XXH3_64bits(header, offsetof(StoredHeader, checksum));
    return XXH3_64bits_withSeed(body, length, seed);
}

static int check_size(FrameKind kind, size_t size, Error *error)
{
    size_t limit = kind == FRAME_EVIDENCE ? FRAME_EVIDENCE_LIMIT : FRAME_LIMIT;
    if (size > limit)
        return error_set(error, EFBIG, "it holds %zu bytes, and the limit is %zu", size, limit);
    return 0;
}

/*
 * Each thread keeps its contexts. Making one asks the processor for its features, which in a
 * virtual machine takes longer than a small frame does.
 */
typedef struct {
    ZSTD_CCtx *compressor;
    ZSTD_DCtx *decompressor;
} Contexts;

static _Thread_local Contexts contexts;
static pthread_key_t contexts_key;

static void free_contexts(void *given)
{
    Contexts *ended = given;
    ZSTD_freeCCtx(ended->compressor);
    ZSTD_freeDCtx(ended->decompressor);
}

__attribute__((constructor)) static void make_contexts_key(void)
{
    pthread_key_create(&contexts_key, free_contexts);
}

/* Returns a new context, which goes when its thread does. */
static void *keep(Arena *arena, void *context)
{
    if (!context)
        arena_exhausted(arena);
    pthread_setspecific(contexts_key, &contexts);
    return context;
}

int frame_encode(FrameHeader header, const Text *message, Text *out, Error *error)
{
    size_t room = ZSTD_compressBound(message->length);
    if (check_size(header.kind, message->length, error) < 0)
        return -1;
    char *start = text_reserve(out, sizeof(StoredHeader) + room);
    char *body = start + sizeof(StoredHeader);
    int level = header.kind == FRAME_EVIDENCE ? LEVEL_OF_EVIDENCE : USUAL_LEVEL;
    contexts.compressor = contexts.compressor ?: keep(out->arena, ZSTD_createCCtx());
    size_t length =
        ZSTD_compressCCtx(contexts.compressor, body, room, message->bytes, message->length, level);
    if (ZSTD_isError(length)) /* with room for the worst case, only memory can be short */
        arena_exhausted(out->arena);

    StoredHeader stored = {
        .signature = SIGNATURE,
        .kind = header.kind,
        .version = htole32(FRAME_VERSION),
        .length = htole32(length),
        .target = htole64(header.target),
    };
    stored.checksum = htole64(checksum(&stored, body, length));
    memcpy(start, &stored, sizeof(stored));
    text_cut(out, out->length + sizeof(stored) + length);
    return 0;
}

static bool begins_with_signature(const void *bytes, size_t length)
{
    return memcmp(bytes, SIGNATURE, MIN(length, sizeof(SIGNATURE) - 1)) == 0;
}

static int verify(FrameKind kind, const char *bytes, size_t length, Error *error)
{
    StoredHeader header;
    if (length == 0)
        return error_set(error, EBADMSG, "it is empty");
    if (!begins_with_signature(bytes, length))
        return error_set(error, EBADMSG, "it is not %s, or its header is corrupt", kind_name(kind));
    if (length < sizeof(header))
        return error_set(error, EBADMSG, "it is cut short, inside its header");
    memcpy(&header, bytes, sizeof(header));

    size_t whole = sizeof(header) + le32toh(header.length);
    if (length < whole)
        return error_set(error, EBADMSG, "it is cut short, at %zu of %zu bytes", length, whole);
    if (le64toh(header.checksum) !=
        checksum(&header, bytes + sizeof(header), length - sizeof(header)))
        return error_set(error, EBADMSG, "it is corrupt: its checksum does not match");
    if (le32toh(header.version) > FRAME_VERSION)
        return error_set(error, ENOTSUP,
                         "it has format version %u, and this Spinney reads up to %d; upgrade it",
                         le32toh(header.version), FRAME_VERSION);
    if (header.kind != (char)kind)
        return error_set(error, EBADMSG, "it is %s, not %s", kind_name(header.kind),
                         kind_name(kind));
    return 0;
}

static int decompress(FrameKind kind, const char *body, size_t length, Text *out, Error *error)
{
    unsigned long long size = ZSTD_getFrameContentSize(body, length);
    if (size == ZSTD_CONTENTSIZE_UNKNOWN || size == ZSTD_CONTENTSIZE_ERROR)
        return error_set(error, EBADMSG, "it is corrupt: its contents state no size");
    if (check_size(kind, size, error) < 0)
        return -1;
    contexts.decompressor = contexts.decompressor ?: keep(out->arena, ZSTD_createDCtx());
    size_t result =
        ZSTD_decompressDCtx(contexts.decompressor, text_reserve(out, size), size, body, length);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        arena_exhausted(out->arena);
    if (ZSTD_isError(result))
        return error_set(error, EBADMSG, "it is corrupt: %s", ZSTD_getErrorName(result));
    text_cut(out, result);
    return 0;
}

void *frame_decode(Arena *arena, FrameKind kind, const ProtobufCMessageDescriptor *type,
                   const void *bytes, size_t length, Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Text plain = text_new(&scratch);
    if (verify(kind, bytes, length, error) < 0 ||
        decompress(kind, (const char *)bytes + sizeof(StoredHeader), length - sizeof(StoredHeader),
                   &plain, error) < 0)
        return NULL;
    return message_decode(arena, type, plain.bytes, plain.length, error);
}

ProtobufCBinaryData evidence_encode(Arena *arena, const ProtobufCMessage *message)
{
    Text bytes = message_bytes(arena, message), frame = text_new(arena);
    frame_encode((FrameHeader){.kind = FRAME_EVIDENCE}, &bytes, &frame, &(Error){0});
    return text_as_data(frame);
}

void *evidence_decode(Arena *arena, const ProtobufCMessageDescriptor *type,
                      ProtobufCBinaryData frame)
{
    Error damage;
    return frame_decode(arena, FRAME_EVIDENCE, type, frame.data, frame.len, &damage);
}

int frame_write(Arena *arena, FrameHeader header, const Text *message, const char *path,
                Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Text frame = text_new(&scratch);
    if (frame_encode(header, message, &frame, error) < 0)
        return error_wrap(error, "write %s", path);
    return file_write_privately(&scratch, path, frame.bytes, frame.length, error);
}

void *frame_read(Arena *arena, FrameKind kind, const ProtobufCMessageDescriptor *type,
                 const char *path, Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    SCOPED_FD int fd = TEMP_FAILURE_RETRY(open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY));
    Text frame;
    if (fd < 0)
        return error_set_null(error, errno, "%m");
    if (fd_read_all(&scratch, fd, "it", FRAME_LIMIT, &frame, error) < 0)
        return NULL;
    return frame_decode(arena, kind, type, frame.bytes, frame.length, error);
}

bool frame_is_sound(Arena *arena, FrameKind kind, const char *path)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Error ignored; /* the caller will write the file anew, whatever is wrong with it */
    Text frame;
    return file_read(&scratch, path, FRAME_LIMIT, &frame, &ignored) == 0 &&
           verify(kind, frame.bytes, frame.length, &ignored) == 0;
}

bool frame_peek(const char *path, FrameHeader *out)
{
    /* pread fails on a pipe, and so takes no bytes from whoever reads it afterwards. */
    SCOPED_FD int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    StoredHeader header;
    if (fd < 0 || pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
        !begins_with_signature(&header, sizeof(header)))
        return false;
    *out = (FrameHeader){.kind = header.kind, .target = le64toh(header.target)};
    return true;
}
