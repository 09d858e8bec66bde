#include "bazel/log/digest.h"

#include <fcntl.h>
#include <nettle/sha2.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/string_list.h"

#define HASH_FUNCTION "SHA-256"

bool digest_is_sha256(const LoggedDigest *digest)
{
    return !*digest->hash_function_name || string_equal(digest->hash_function_name, HASH_FUNCTION);
}

const char *digest_of_file(Arena *arena, const char *path)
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
    return string_hex(arena, bytes, SHA256_DIGEST_SIZE);
}

const char *digest_compare(Arena *arena, const LoggedFile *logged, const char *path)
{
    static const char gone[] = "is gone", changed[] = "has changed";
    SCOPED_ARENA Arena scratch = arena_like(arena);
    if (*logged->symlink_target_path) {
        const char *target = file_read_link(&scratch, AT_FDCWD, path);
        if (!target)
            return errno == EINVAL ? changed : gone;
        return string_equal(target, logged->symlink_target_path) ? NULL : changed;
    }

    struct stat status;
    if (stat(path, &status) < 0)
        return gone;
    const LoggedDigest *digest = logged->digest;
    if (!S_ISREG(status.st_mode) || status.st_size != (digest ? digest->size_bytes : 0))
        return changed;
    if (!digest || status.st_size == 0 || !digest_is_sha256(digest))
        return NULL;
    const char *hash = digest_of_file(&scratch, path);
    if (!hash)
        return gone;
    return string_equal(hash, digest->hash) ? NULL : changed;
}
