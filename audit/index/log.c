#include "audit/index/log.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "base/folder.h"
#include "base/path.h"
#include "bazel/names/stores.h"
#include "proto/codec/message.h"

#define NEW_SUFFIX ".new"
/* The number rises whenever a log of the last release could be misread. */
#define SIGNATURE "spinney index 1"

/* Numbers are in this machine's order, since the files never leave it. */
typedef struct {
    char signature[sizeof(SIGNATURE)];
    uint64_t size_when_new;
} LogHeader;

typedef struct {
    uint32_t length, checksum;
} UpdateHeader;

typedef struct {
    uint64_t length; /* of the log; or LOST */
    uint64_t inverse;
} Head;

static const uint64_t LOST = UINT64_MAX;

static bool write_at(int fd, const void *bytes, size_t length, uint64_t offset)
{
    return TEMP_FAILURE_RETRY(pwrite(fd, bytes, length, (off_t)offset)) == (ssize_t)length;
}

static bool write_head(const IndexLog *log, uint64_t length)
{
    Head head = {length, ~length};
    return log->head < 0 || write_at(log->head, &head, sizeof(head), 0);
}

/* Without a head, Bazel's action cache is new or was never ours, and any length will do. */
static uint64_t read_head(const IndexLog *log)
{
    Head head;
    ssize_t size = pread(log->head, &head, sizeof(head), 0);
    if (size == 0)
        return 0;
    return size == sizeof(head) && head.inverse == ~head.length ? head.length : LOST;
}

static bool write_header(IndexLog *log)
{
    LogHeader header = {SIGNATURE, log->size_when_new};
    log->log_size = log->log_size ?: sizeof(header);
    return write_at(log->log, &header, sizeof(header), 0);
}

static uint32_t checksum_at(const void *bytes, size_t length, uint64_t offset)
{
    return (uint32_t)XXH3_64bits_withSeed(bytes, length, offset);
}

/* Sets `log_size` to the end of the last sound update. */
static void replay(Arena *arena, IndexLog *log, const char *bytes, size_t size,
                   IndexLogReader *reader, void *context)
{
    LogHeader start;
    memcpy(&start, bytes, sizeof(start));
    if (memcmp(start.signature, SIGNATURE, sizeof(SIGNATURE)) != 0)
        return;
    log->size_when_new = start.size_when_new;
    UpdateHeader header;
    for (log->log_size = sizeof(start); size - log->log_size >= sizeof(header);
         log->log_size += sizeof(header) + header.length) {
        memcpy(&header, bytes + log->log_size, sizeof(header));
        const char *body = bytes + log->log_size + sizeof(header);
        if (header.length > (size_t)(bytes + size - body) ||
            header.checksum != checksum_at(body, header.length, log->log_size))
            return;
        SCOPED_ARENA Arena scratch = arena_like(arena);
        Error damage;
        const IndexUpdate *update =
            message_decode(&scratch, &index_update__descriptor, body, header.length, &damage);
        if (!update || !reader(context, update))
            return;
        FOR_EACH_OF (uint32_t blob_size, update, blob_sizes)
            log->blobs_size += blob_size;
    }
}

static int load(Arena *arena, IndexLog *log, IndexLogReader *reader, void *context, Error *error)
{
    struct stat status;
    if (fstat(log->log, &status) < 0)
        return error_errno(error, "read the index in %s", log->folder);
    size_t size = status.st_size;
    if (size >= sizeof(LogHeader)) {
        void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, log->log, 0);
        if (bytes == MAP_FAILED)
            return error_errno(error, "read the index in %s", log->folder);
        replay(arena, log, bytes, size, reader, context);
        munmap(bytes, size);
    }
    log->lost = log->log_size < size;
    return 0;
}

static int open_in(Arena *arena, const char *folder, const char *name, int flags, int *out,
                   Error *error)
{
    const char *path = path_join(arena, folder, name);
    *out = open(path, flags | O_CLOEXEC, 0600);
    return *out < 0 ? error_errno(error, "open %s", path) : 0;
}

static int open_to_write(Arena *arena, const char *output_base, IndexLog *log, Error *error)
{
    const char *head = path_join(arena, output_base, STORE_INDEX_HEAD);
    if (folder_make(arena, log->folder, 0777, error) < 0 ||
        folder_make(arena, path_parent(arena, head), 0777, error) < 0 ||
        open_in(arena, log->folder, ".", O_RDONLY, &log->lock, error) < 0)
        return -1;
    if (TEMP_FAILURE_RETRY(flock(log->lock, LOCK_EX)) < 0)
        return error_errno(error, "lock %s", log->folder);
    if (open_in(arena, "", head, O_RDWR | O_CREAT, &log->head, error) < 0 ||
        open_in(arena, log->folder, "log", O_RDWR | O_CREAT, &log->log, error) < 0)
        return -1;
    return open_in(arena, log->folder, "blobs", O_RDWR | O_CREAT, &log->blobs, error);
}

/* What follows the noted length was cut off by a kill, before Bazel was told anything of it. */
static int prepare_to_append(IndexLog *log, Error *error)
{
    uint64_t noted = read_head(log);
    log->lost = noted ? log->log_size < noted : log->lost;
    if (!write_head(log, log->lost ? LOST : log->log_size))
        return error_errno(error, "write the index in %s", log->folder);
    if (ftruncate(log->log, (off_t)log->log_size) < 0 || (!log->log_size && !write_header(log)))
        fd_close(&log->log); /* the first append finds that out */
    return 0;
}

int index_log_open(Arena *arena, const char *output_base, bool writes, IndexLogReader *reader,
                   void *context, IndexLog *out, Error *error)
{
    *out = INDEX_LOG_NONE;
    out->folder = path_join(arena, output_base, STORE_INDEX);
    if (writes) {
        if (open_to_write(arena, output_base, out, error) < 0 ||
            load(arena, out, reader, context, error) < 0)
            return -1;
        return prepare_to_append(out, error);
    }
    if (open_in(arena, out->folder, "log", O_RDONLY, &out->log, error) < 0 ||
        open_in(arena, out->folder, "blobs", O_RDONLY, &out->blobs, error) < 0)
        return -1;
    return load(arena, out, reader, context, error);
}

int index_log_append(Arena *arena, IndexLog *log, const IndexUpdate *update, const Text *blobs,
                     Error *error)
{
    UpdateHeader header = {0};
    Text bytes = text_new(arena);
    text_add_bytes(&bytes, &header, sizeof(header));
    message_encode(&update->base, &bytes);
    header.length = bytes.length - sizeof(header);
    header.checksum = checksum_at(bytes.bytes + sizeof(header), header.length, log->log_size);
    memcpy(bytes.bytes, &header, sizeof(header));

    if (blobs->length) /* one that is not written is found damaged, and so is absent */
        write_at(log->blobs, blobs->bytes, blobs->length, log->blobs_size);
    log->blobs_size += blobs->length;
    if (write_at(log->log, bytes.bytes, bytes.length, log->log_size)) {
        log->log_size += bytes.length;
    } else {
        fd_close(&log->log); /* later updates would refer to what is not there */
        log->lost = true;
    }
    if (!write_head(log, log->lost ? LOST : log->log_size))
        return error_errno(error, "write the index in %s", log->folder);
    return 0;
}

void index_log_vouch(IndexLog *log)
{
    if (log->lost && log->log >= 0)
        log->lost = !write_head(log, log->log_size);
}

int index_log_begin_anew(Arena *arena, const IndexLog *old, IndexLog *out, Error *error)
{
    const int flags = O_RDWR | O_CREAT | O_TRUNC;
    *out = INDEX_LOG_NONE;
    out->folder = old->folder;
    if (open_in(arena, old->folder, "log" NEW_SUFFIX, flags, &out->log, error) < 0 ||
        open_in(arena, old->folder, "blobs" NEW_SUFFIX, flags, &out->blobs, error) < 0)
        return -1;
    return write_header(out) ? 0 : error_errno(error, "write the index in %s", old->folder);
}

/* Both logs are whole, so while they change places the head asks only that there be one. */
int index_log_replace(Arena *arena, IndexLog *old, IndexLog *fresh, Error *error)
{
    static const char *const names[] = {"blobs", "log"};
    fresh->size_when_new = fresh->log_size + fresh->blobs_size;
    bool whole = !fresh->lost && write_header(fresh) && write_head(old, sizeof(LogHeader));
    FOR_EACH_IN (const char *name, names, COUNT_OF(names)) {
        const char *path = path_join(arena, old->folder, name);
        const char *temporary = arena_printf(arena, "%s" NEW_SUFFIX, path);
        whole = whole && rename(temporary, path) == 0;
        unlink(temporary);
    }
    if (!whole || !write_head(old, fresh->log_size))
        return error_errno(error, "write the index in %s", old->folder);
    return 0;
}

void index_log_close(IndexLog *log)
{
    fd_close(&log->log);
    fd_close(&log->blobs);
    fd_close(&log->head);
    fd_close(&log->lock);
}
