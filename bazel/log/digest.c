#include "bazel/log/digest.h"

#include <fcntl.h>
#include <nettle/sha2.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/string_list.h"
#include "proto/codec/message.h"

#define HASH_FUNCTION "SHA-256"

static const char *hash_file(Arena *arena, const char *path)
{
    SCOPED_FD int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    struct sha256_ctx hash;
    uint8_t bytes[64 << 10];
    ssize_t count;
    sha256_init(&hash);
    while ((count = fd_read_fully(fd, bytes, sizeof(bytes))) > 0)
        sha256_update(&hash, count, bytes);
    if (count < 0)
        return NULL;
    sha256_digest(&hash, SHA256_DIGEST_SIZE, bytes);
    Text digits = text_new(arena);
    for (size_t i = 0; i < SHA256_DIGEST_SIZE; i++)
        text_printf(&digits, "%02x", bytes[i]);
    return digits.bytes;
}

Likeness digest_compare(Arena *arena, const LoggedFile *logged, const char *path)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    struct stat status;
    if (*logged->symlink_target_path) {
        const char *target = file_read_link(&scratch, AT_FDCWD, path);
        if (!target)
            return errno == EINVAL ? LIKENESS_DIFFERENT : LIKENESS_ABSENT;
        return string_equal(target, logged->symlink_target_path) ? LIKENESS_SAME
                                                                 : LIKENESS_DIFFERENT;
    }
    if (stat(path, &status) < 0)
        return LIKENESS_ABSENT;
    const LoggedDigest *digest = logged->digest;
    if (!S_ISREG(status.st_mode) || status.st_size != (digest ? digest->size_bytes : 0))
        return LIKENESS_DIFFERENT;
    if (!digest || status.st_size == 0)
        return LIKENESS_SAME;
    if (*digest->hash_function_name && !string_equal(digest->hash_function_name, HASH_FUNCTION))
        return LIKENESS_SAME_SIZE;
    const char *hash = hash_file(&scratch, path);
    if (!hash)
        return LIKENESS_ABSENT;
    return string_equal(hash, digest->hash) ? LIKENESS_SAME : LIKENESS_DIFFERENT;
}

LoggedFile *digest_describe(Arena *arena, const char *path, const char *name)
{
    LoggedFile *file = message_new(arena, &logged_file__descriptor);
    file->path = name;
    file->symlink_target_path = file_read_link(arena, AT_FDCWD, path) ?: "";
    if (*file->symlink_target_path)
        return file;
    struct stat status;
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return NULL;
    file->digest = message_new(arena, &logged_digest__descriptor);
    file->digest->size_bytes = status.st_size;
    file->digest->hash = hash_file(arena, path);
    return file->digest->hash ? file : NULL;
}
