#include "base/file.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/fs.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "base/folder.h"
#include "base/path.h"
#include "base/string_list.h"
#include "base/unique.h"

enum {
    CHUNK = 64 << 10,
    LARGEST_TEXT = 64 << 20,
    MOST_LINKS = 40, /* as in the kernel */
};

/* Whether to try again. A descriptor that came from the caller may be non-blocking. */
static bool worth_retrying(int fd, short events)
{
    if (errno != EAGAIN)
        return errno == EINTR;
    return poll(&(struct pollfd){.fd = fd, .events = events}, 1, -1) >= 0 || errno == EINTR;
}

ssize_t fd_read_fully(int fd, void *bytes, size_t length)
{
    size_t done = 0;
    while (done < length) {
        ssize_t count = read(fd, (char *)bytes + done, length - done);
        if (count == 0)
            break;
        if (count > 0)
            done += count;
        else if (!worth_retrying(fd, POLLIN))
            return -1;
    }
    return done;
}

int fd_write_all(int fd, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t count = write(fd, (const char *)bytes + done, length - done);
        if (count >= 0)
            done += count;
        else if (!worth_retrying(fd, POLLOUT))
            return -1;
    }
    return 0;
}

int fd_read_all(Arena *arena, int fd, const char *name, size_t limit, Text *out, Error *error)
{
    struct stat status;
    size_t expected = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
    Text text = text_new(arena);
    /* One byte more than a regular file holds, so that the first read also finds its end. */
    for (size_t wanted = expected ? expected + 1 : 4096;; wanted = CHUNK) {
        if (expected > limit || text.length > limit)
            return error_set(error, EFBIG, "%s is larger than the limit of %zu bytes", name, limit);
        ssize_t count = fd_read_fully(fd, text_reserve(&text, wanted), wanted);
        if (count < 0)
            return error_errno(error, "read %s", name);
        text_cut(&text, text.length + count);
        if ((size_t)count < wanted && text.length <= limit)
            break;
    }
    *out = text;
    return 0;
}

int file_read(Arena *arena, const char *path, size_t limit, Text *out, Error *error)
{
    SCOPED_FD int fd = TEMP_FAILURE_RETRY(open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY));
    if (fd < 0)
        return error_errno(error, "open %s", path);
    return fd_read_all(arena, fd, path, limit, out, error);
}

const char *file_text(Arena *arena, const char *path)
{
    Text text;
    return file_read(arena, path, LARGEST_TEXT, &text, &(Error){0}) < 0 ? NULL : text.bytes;
}

bool file_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool file_is_regular(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool file_exists_in(Arena *arena, const char *folder, const char *name)
{
    return access(path_join(arena, folder, name), F_OK) == 0;
}

const char *file_temporary_name(Arena *arena, const char *path)
{
    const char *name = arena_printf(arena, ".spinney-%s.tmp", unique_name(arena));
    return path_join(arena, path_parent(arena, path), name);
}

static int write_and_close(Arena *arena, const char *path, int flags, mode_t mode,
                           FileWriter *write, const void *context)
{
    SCOPED_FD int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY | flags, mode);
    if (fd < 0 || write(arena, fd, context) < 0)
        return -1;
    return close(fd_take(&fd)); /* a network file system reports a full disk only here */
}

static bool names_a_descriptor(const char *path)
{
    return string_after(path, "/dev/std") || string_after(path, "/dev/fd/") ||
           string_after(path, "/proc/self/fd/");
}

/* Where a file that does not exist would be made: at the end of the links that lead nowhere. */
static const char *follow_dangling_links(Arena *arena, const char *path)
{
    for (int links = 0; links < MOST_LINKS; links++) {
        const char *target = file_read_link(arena, AT_FDCWD, path);
        if (!target)
            return path;
        path = path_join(arena, path_parent(arena, path), target);
    }
    errno = ELOOP;
    return NULL;
}

static int replace_file(Arena *arena, const char *path, mode_t allowed, FileWriter *write,
                        const void *context, Error *error)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && (!S_ISREG(old.st_mode) || names_a_descriptor(path))) {
        if (write_and_close(arena, path, O_APPEND, 0, write, context) < 0)
            return error_errno(error, "write %s", path);
        return 0;
    }

    const char *real = exists ? path_resolve(arena, path) : follow_dangling_links(arena, path);
    if (!real)
        return error_errno(error, "write %s", path);
    if (!exists && folder_make(arena, path_parent(arena, real), 0777, error) < 0)
        return error_wrap(error, "write %s", path);
    const char *temporary = file_temporary_name(arena, real);
    /* A private file is private from the start. chmod then restores what the umask took. */
    mode_t mode = (exists ? old.st_mode : 0666) & allowed;
    if (write_and_close(arena, temporary, O_CREAT | O_EXCL, mode, write, context) < 0 ||
        (exists && chmod(temporary, mode) < 0) || rename(temporary, real) < 0) {
        error_errno(error, "write %s", path);
        unlink(temporary); /* it may never have been made */
        return -1;
    }
    return 0;
}

int file_write_with(Arena *arena, const char *path, FileWriter *write, const void *context,
                    Error *error)
{
    return replace_file(arena, path, 0777, write, context, error);
}

static int write_bytes(Arena *arena, int fd, const void *context)
{
    (void)arena;
    const struct iovec *bytes = context;
    return fd_write_all(fd, bytes->iov_base, bytes->iov_len);
}

int file_write_atomically(Arena *arena, const char *path, const void *bytes, size_t length,
                          Error *error)
{
    return file_write_with(arena, path, write_bytes, &(struct iovec){(void *)bytes, length}, error);
}

int file_write_string(Arena *arena, const char *path, const char *string, Error *error)
{
    return file_write_atomically(arena, path, string, strlen(string), error);
}

int file_write_privately(Arena *arena, const char *path, const void *bytes, size_t length,
                         Error *error)
{
    return replace_file(arena, path, 0700, write_bytes, &(struct iovec){(void *)bytes, length},
                        error);
}

const char *file_read_link(Arena *arena, int dir, const char *path)
{
    char target[PATH_MAX];
    ssize_t length = readlinkat(dir, path, target, sizeof(target));
    return length < 0 ? NULL : arena_bytes(arena, target, length);
}

int file_make_link(const char *target, const char *path, Error *error)
{
    return symlink(target, path) < 0 ? error_errno(error, "make the link %s", path) : 0;
}

int fd_copy(int from, int to)
{
    if (ioctl(to, FICLONE, from) == 0)
        return 0;
    for (char chunk[CHUNK];;) {
        ssize_t count = fd_read_fully(from, chunk, sizeof(chunk));
        if (count < 0 || fd_write_all(to, chunk, count) < 0)
            return -1;
        if (count < CHUNK)
            return 0;
    }
}
