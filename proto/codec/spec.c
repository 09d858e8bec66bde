#include "proto/codec/spec.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/string_list.h"
#include "proto/codec/json.h"
#include "proto/codec/message.h"

/* JSON starts with blank space, a bracket or a BOM. action.proto lets no message start so. */
static bool looks_like_json(const char *bytes, size_t length)
{
    bool utf16 = length > 1 && bytes[0] == '\0' && bytes[1] == '{';
    return utf16 || (bytes[0] && strchr(" \t\r\n{[\xef\xfe\xff", bytes[0]));
}

/* Recognises YAML, or JSON under a comment. A binary spec starts with the tag of a string. */
static bool looks_like_text(const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if ((uint8_t)bytes[i] < ' ' && !json_is_blank(bytes[i]))
            return false;
    return (bytes[0] & 7) != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
}

Action *spec_decode(Arena *arena, const char *bytes, size_t length, Error *error)
{
    size_t blank = 0;
    while (blank < length && json_is_blank(bytes[blank]))
        blank++;
    if (blank == length)
        return error_set_null(error, EINVAL,
                              "is empty: a spec needs at least args, the command to run");
    if (looks_like_json(bytes, length))
        return json_decode(arena, &action__descriptor, bytes, length, error);

    Action *action = message_decode(arena, &action__descriptor, bytes, length, error);
    if (!action && looks_like_text(bytes, length))
        error_describe(error, EINVAL, "is text, but does not start with { as a JSON spec does");
    else if (!action)
        error_prefix(error, "read as binary protobuf");
    return action;
}

static void free_bytes(char **bytes)
{
    free(*bytes);
}

/* This uses no arena, because realloc grows without a copy, so a pipe costs no more than a file. */
static ssize_t read_whole(int fd, char **bytes, Error *error)
{
    struct stat status;
    size_t expected = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
    for (size_t length = 0; expected <= SPEC_MOST_BYTES; expected = length) {
        size_t room = length ? length / 4 + 4096 : expected + 4096;
        /* Unlike realloc, which the program wraps to exit, this leaves the message to us. */
        char *larger = reallocarray(*bytes, length + room, 1);
        if (!larger)
            return error_set(error, ENOMEM, "is too large for the memory that is available");
        *bytes = larger;
        ssize_t count = fd_read_fully(fd, larger + length, room);
        if (count < 0)
            return error_errno(error, "cannot be read");
        length += count;
        if ((size_t)count < room && length <= SPEC_MOST_BYTES)
            return length;
    }
    return error_set(error, EFBIG, "is too large: the size limit of a spec is %d MiB",
                     SPEC_MOST_BYTES >> 20);
}

Action *spec_read(Arena *arena, const char *path, Error *error)
{
    bool piped = string_equal(path, "-");
    SCOPED_FD int file = piped ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    if (!piped && file < 0)
        return error_errno_null(error, "cannot open %s", path);
    SCOPED(free_bytes) char *bytes = NULL;
    ssize_t length = read_whole(piped ? STDIN_FILENO : file, &bytes, error);
    Action *action = length < 0 ? NULL : spec_decode(arena, bytes, length, error);
    if (!action)
        error_prefix(error, "%s", piped ? "standard input" : path);
    return action;
}
