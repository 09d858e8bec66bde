#include "audit/build/repair_journal.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/path.h"
#include "base/string_list.h"
#include "proto/codec/message.h"

#define JOURNAL "spinney-fix.journal"

enum {
    LARGEST_FILE = 1 << 30,
    PAGE_BYTES = 4096,
};

static int sync_path(const char *path, Error *error)
{
    SCOPED_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || (fsync(fd) < 0 && errno != EINVAL)) /* some file systems cannot sync a folder */
        return error_errno(error, "sync %s", path);
    return 0;
}

static int write_durably(Arena *arena, const char *path, const void *bytes, size_t length,
                         Error *error)
{
    if (file_write_atomically(arena, path, bytes, length, error) < 0 || sync_path(path, error) < 0)
        return -1;
    return sync_path(path_parent(arena, path), error);
}

static bool starts(const ProtobufCBinaryData *whole, const Text *part)
{
    return part->length <= whole->len &&
           (!part->length || memcmp(whole->data, part->bytes, part->length) == 0);
}

static bool is_same(const ProtobufCBinaryData *expected, const Text *text)
{
    return text->length == expected->len && starts(expected, text);
}

/*
 * After a power cut a new file may have only its first pages, or none. A text that ends anywhere
 * else is somebody's work, even if all that they did was to delete the last rule.
 */
static bool is_what_was_written(const ProtobufCBinaryData *written, const Text *text)
{
    return is_same(written, text) || (starts(written, text) && text->length % PAGE_BYTES == 0);
}

static int put_on_trial(Arena *arena, const BuildFileChange *change, Error *error)
{
    Text now;
    if (file_read(arena, change->path, LARGEST_FILE, &now, error) < 0)
        return -1;
    if (!is_same(&change->checked, &now))
        return error_set(error, EBUSY, "%s was changed while it was being mended", change->path);
    if (write_durably(arena, change->path, change->on_trial.data, change->on_trial.len, error) < 0)
        return -1;
    /* Where the file system can, keep room for the old text, in case the disk fills up. */
    SCOPED_FD int fd = open(change->path, O_WRONLY | O_CLOEXEC);
    if (fd >= 0)
        fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, change->checked.len);
    return 0;
}

int journal_begin(Arena *arena, const char *output_base, const RepairJournal *journal, Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Text encoded = message_bytes(&scratch, &journal->base);
    if (write_durably(&scratch, path_join(&scratch, output_base, JOURNAL), encoded.bytes,
                      encoded.length, error) < 0)
        return -1;
    FOR_EACH_OF (const BuildFileChange *change, journal, changes)
        if (put_on_trial(&scratch, change, error) < 0)
            return -1;
    return 0;
}

int journal_commit(Arena *arena, const char *output_base, Error *error)
{
    const char *path = path_join(arena, output_base, JOURNAL);
    if (unlink(path) < 0)
        return error_errno(error, "remove %s", path);
    return 0;
}

/* On a full disk there is no room for a second copy, so the file's own blocks are reused. */
static int restore(Arena *arena, const BuildFileChange *change, Error *error)
{
    const ProtobufCBinaryData *text = &change->checked;
    if (write_durably(arena, change->path, text->data, text->len, error) == 0)
        return 0;
    SCOPED_FD int fd = open(change->path, O_WRONLY | O_CLOEXEC);
    if (fd < 0 || fd_write_all(fd, text->data, text->len) < 0 || ftruncate(fd, text->len) < 0)
        return error_errno(error, "restore %s", change->path);
    return 0;
}

int journal_revert(Arena *arena, const char *output_base, Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    const char *path = path_join(&scratch, output_base, JOURNAL);
    Text encoded;
    if (file_read(&scratch, path, LARGEST_FILE, &encoded, error) < 0)
        return error->code == ENOENT ? 0 : -1;
    const RepairJournal *journal =
        message_decode(&scratch, &repair_journal__descriptor, encoded.bytes, encoded.length, error);
    if (!journal)
        return error_wrap(error, "%s", path);

    int restored = 0;
    bool failed = false;
    Strings changed_by_others = {0};
    FOR_EACH_OF (const BuildFileChange *change, journal, changes) {
        Text now;
        Error reading;
        if (file_read(&scratch, change->path, LARGEST_FILE, &now, &reading) < 0) {
            if (reading.code != ENOENT) {
                *error = reading;
                failed = true;
            }
        } else if (is_same(&change->checked, &now)) {
            continue;
        } else if (!is_what_was_written(&change->on_trial, &now)) {
            strings_add(&scratch, &changed_by_others, change->path);
        } else if (restore(&scratch, change, error) < 0) {
            failed = true;
        } else {
            restored++;
        }
    }
    if (failed)
        return error_wrap(error,
                          "an edit on trial is still there, and the next audit will undo it");
    if (journal_commit(&scratch, output_base, error) < 0)
        return -1;
    if (changed_by_others.count)
        return error_set(error, EBUSY,
                         "%s was changed while it was being mended, and is left as it is; it may "
                         "hold an edit that was on trial",
                         strings_join(&scratch, changed_by_others, ", "));
    return restored;
}
