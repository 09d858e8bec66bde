/*
 * One message in a file: a checksummed header, and then the message, compressed with zstd.
 * The header is a skippable zstd frame, so `zstd -dc FILE` prints the message. Its numbers are
 * little-endian:
 *
 *     offset  bytes
 *          0     15  53 2a 4d 18 20 00 00 00, then "spinney"
 *         15      1  the FrameKind
 *         16      4  the format version
 *         20      4  the length of what follows the header
 *         24      8  for a Record, the XXH3-64 of its label
 *         32      8  the XXH3-64 of what follows, seeded with the XXH3-64 of the 32 bytes above
 *
 * A file is renamed into place, so a reader never sees half of one, and only its owner may read it.
 */
#pragma once

#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>

#include "base/error.h"
#include "base/text.h"

enum {
    /* It rises only when an older reader would misread a file. The header never changes. */
    FRAME_VERSION = 1,
    /* The most bytes in a file, and in the message that it holds. */
    FRAME_LIMIT = 1 << 30,
    /* The same for evidence, which may come from anybody who can write to the cache. */
    FRAME_EVIDENCE_LIMIT = 64 << 20,
};

typedef enum {
    FRAME_RECORD = 'R',
    FRAME_SHARED_PART = 'S',
    FRAME_AUDIT = 'A',
    /* Evidence in the index or a cache. Every action makes some, so it is compressed lightly. */
    FRAME_EVIDENCE = 'E',
} FrameKind;

typedef struct {
    FrameKind kind;
    uint64_t target; /* of a Record: the hash of its label, by which files can be sorted unread */
} FrameHeader;

/* Appends the frame of a message that is already encoded. */
int frame_encode(FrameHeader header, const Text *message, Text *out, Error *error);

/* Says whether the bytes are foreign, cut, corrupt, too large or of a later format. Or NULL. */
void *frame_decode(Arena *arena, FrameKind kind, const ProtobufCMessageDescriptor *type,
                   const void *bytes, size_t length, Error *error);

/* The same two, for files. Writing is atomic. An error of frame_read does not name the file. */
int frame_write(Arena *arena, FrameHeader header, const Text *message, const char *path,
                Error *error);
void *frame_read(Arena *arena, FrameKind kind, const ProtobufCMessageDescriptor *type,
                 const char *path, Error *error);

/* A FRAME_EVIDENCE in memory. One that is too large is empty, and a damaged one gives NULL. */
ProtobufCBinaryData evidence_encode(Arena *arena, const ProtobufCMessage *message);
void *evidence_decode(Arena *arena, const ProtobufCMessageDescriptor *type,
                      ProtobufCBinaryData frame);

/* Whether a file exists and matches its checksum. */
bool frame_is_sound(Arena *arena, FrameKind kind, const char *path);

/* Whether a file begins as a frame does. Only the header is read, and it is not verified. */
bool frame_peek(const char *path, FrameHeader *out);
