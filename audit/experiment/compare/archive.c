/* Archives and compressed files, read through libarchive. */
#include <archive.h>
#include <archive_entry.h>
#include <inttypes.h>

#include "audit/experiment/compare/formats.h"
#include "base/clock.h"
#include "base/file.h"

enum {
    BLOCK = 64 << 10
};

typedef struct {
    struct archive *readers[2];
    struct archive_entry *entries[2];
    int64_t *budget;
} ArchivePair;

static struct archive *open_reader(int fd)
{
    struct archive *reader = archive_read_new();
    if (!reader)
        return NULL;
    archive_read_support_filter_bzip2(reader);
    archive_read_support_filter_gzip(reader);
    archive_read_support_filter_rpm(reader);
    archive_read_support_filter_xz(reader);
    archive_read_support_filter_zstd(reader);
    archive_read_support_format_ar(reader);
    archive_read_support_format_cpio(reader);
    archive_read_support_format_raw(reader);
    archive_read_support_format_tar(reader);
    archive_read_support_format_zip(reader);
    if (lseek(fd, 0, SEEK_SET) == 0 && archive_read_open_fd(reader, fd, BLOCK) == ARCHIVE_OK)
        return reader;
    archive_read_free(reader);
    return NULL;
}

static void close_readers(ArchivePair *pair)
{
    for (int side = 0; side < 2; side++) {
        if (pair->readers[side])
            archive_read_free(pair->readers[side]);
        pair->readers[side] = NULL;
    }
}

static bool open_readers(ArchivePair *pair, const FilePair *files)
{
    close_readers(pair);
    for (int side = 0; side < 2; side++)
        pair->readers[side] = open_reader(files->fds[side]);
    return pair->readers[0] && pair->readers[1];
}

/* Steps both to their next member. An entry is NULL at the end. */
static bool next_members(ArchivePair *pair)
{
    for (int side = 0; side < 2; side++) {
        int result = archive_read_next_header(pair->readers[side], &pair->entries[side]);
        if (result == ARCHIVE_EOF)
            pair->entries[side] = NULL;
        else if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
            return false;
    }
    *pair->budget -= 512; /* a header, so that endless empty members also run out */
    return *pair->budget > 0;
}

/* Fills the block unless the member ends. -1 if it is damaged, or the budget is spent. */
static ssize_t read_block(ArchivePair *pair, int side, char *block)
{
    ssize_t filled = 0;
    while (filled < BLOCK) {
        ssize_t count = archive_read_data(pair->readers[side], block + filled, BLOCK - filled);
        if (count < 0)
            return -1;
        if (count == 0)
            break;
        filled += count;
    }
    *pair->budget -= filled;
    return *pair->budget > 0 ? filled : -1;
}

/* 1 if the current members' contents differ, 0 if not, or -1. */
static int contents_differ(ArchivePair *pair)
{
    char blocks[2][BLOCK];
    for (;;) {
        ssize_t first = read_block(pair, 0, blocks[0]);
        ssize_t second = read_block(pair, 1, blocks[1]);
        if (first < 0 || second < 0)
            return -1;
        if (first != second || memcmp(blocks[0], blocks[1], first) != 0)
            return 1;
        if (first == 0)
            return 0;
    }
}

static const char *name_of(Arena *arena, struct archive_entry *entry)
{
    return entry ? arena_string(arena, archive_entry_pathname(entry) ?: "") : "(no more)";
}

typedef enum {
    ATTRIBUTE_NAME,
    ATTRIBUTE_MODE,
    ATTRIBUTE_TARGET,
    ATTRIBUTE_OWNER,
    ATTRIBUTE_TIME,
} Attribute;

static const char *const attribute_names[] = {"the list of members", "the type and mode",
                                              "the link's target", "the owner", "the time"};

static const char *value_of(Arena *arena, struct archive_entry *entry, Attribute attribute)
{
    if (attribute == ATTRIBUTE_NAME)
        return name_of(arena, entry);
    if (attribute == ATTRIBUTE_MODE)
        return arena_printf(arena, "%.10s", archive_entry_strmode(entry));
    if (attribute == ATTRIBUTE_TARGET)
        return archive_entry_symlink(entry) ?: archive_entry_hardlink(entry) ?: "";
    if (attribute == ATTRIBUTE_OWNER)
        return arena_printf(arena, "%s(%" PRId64 "):%s(%" PRId64 ")",
                            archive_entry_uname(entry) ?: "", archive_entry_uid(entry),
                            archive_entry_gname(entry) ?: "", archive_entry_gid(entry));
    const char *seconds = clock_format(arena, archive_entry_mtime(entry), ' ');
    long fraction = archive_entry_mtime_nsec(entry);
    return fraction ? arena_printf(arena, "%s.%09ld", seconds, fraction) : seconds;
}

static bool is_bare_stream(const ArchivePair *pair)
{
    return archive_format(pair->readers[0]) == ARCHIVE_FORMAT_RAW;
}

static bool describe_attributes(Arena *arena, const ArchivePair *pair, Difference *out)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    for (Attribute attribute = 0; attribute < COUNT_OF(attribute_names); attribute++) {
        const char *first = value_of(&scratch, pair->entries[0], attribute);
        const char *second = value_of(&scratch, pair->entries[1], attribute);
        if (string_equal(first, second) && pair->entries[0] && pair->entries[1])
            continue;
        bool is_name = attribute == ATTRIBUTE_NAME;
        out->part = attribute_names[attribute];
        out->values[0] = arena_string(arena, first);
        out->values[1] = arena_string(arena, second);
        out->is_time = attribute == ATTRIBUTE_TIME;
        if (is_bare_stream(pair))
            out->part = arena_printf(arena, "%s in the %s header", is_name ? "the name" : out->part,
                                     archive_filter_name(pair->readers[0], 0));
        else if (!is_name)
            strings_add(arena, &out->members, name_of(arena, pair->entries[0]));
        return true;
    }
    return false;
}

/* The comparison has used the member up, so the archives are read again as far as that one. */
static bool unpack(ArchivePair *pair, const FilePair *files, size_t index, const FilePair *member)
{
    if (!open_readers(pair, files))
        return false;
    for (size_t i = 0; i <= index; i++)
        if (!next_members(pair) || !pair->entries[0] || !pair->entries[1])
            return false;
    char block[BLOCK];
    for (int side = 0; side < 2; side++) {
        ssize_t count;
        while ((count = read_block(pair, side, block)) > 0)
            if (fd_write_all(member->fds[side], block, count) < 0)
                return false;
        if (count < 0)
            return false;
    }
    return true;
}

ArchiveDifference archive_compare(Arena *arena, const FilePair *files, const FilePair *member,
                                  int64_t *budget, Difference *out)
{
    SCOPED(close_readers) ArchivePair pair = {.budget = budget};
    if (!open_readers(&pair, files))
        return ARCHIVE_IS_NONE;
    for (size_t index = 0;; index++) {
        if (!next_members(&pair) || (!pair.entries[0] && !pair.entries[1]))
            return ARCHIVE_IS_NONE;
        /* libarchive takes anything for a bare stream, compressed or not. */
        if (is_bare_stream(&pair) && archive_filter_count(pair.readers[0]) == 1)
            return ARCHIVE_IS_NONE;
        if (describe_attributes(arena, &pair, out))
            return ARCHIVE_DESCRIBED;
        int differ = contents_differ(&pair);
        if (differ == 0)
            continue;
        if (differ < 0 || !unpack(&pair, files, index, member))
            return ARCHIVE_IS_NONE;
        strings_add(arena, &out->members,
                    is_bare_stream(&pair)
                        ? arena_printf(arena, "(%s data)", archive_filter_name(pair.readers[0], 0))
                        : name_of(arena, pair.entries[0]));
        return ARCHIVE_HAS_MEMBER;
    }
}
