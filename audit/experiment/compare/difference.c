#include "audit/experiment/compare/formats.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>

enum {
    BLOCK = 64 << 10,
    DEEPEST_ARCHIVE = 8,
    /* From a pair of files, at most LEAST_BUDGET plus this many times their size is unpacked. */
    MOST_EXPANSION = 100,
    LEAST_BUDGET = 256 << 20,
};

static size_t read_at(int fd, void *bytes, size_t length, uint64_t offset)
{
    ssize_t count = TEMP_FAILURE_RETRY(pread(fd, bytes, length, (off_t)offset));
    return count < 0 ? 0 : (size_t)count;
}

static Surroundings surround(int fd, uint64_t start, uint64_t length, uint64_t at)
{
    Surroundings around = {.at = MIN(at, DIFFERENCE_CONTEXT)};
    size_t wanted = around.at + MIN(length - at, DIFFERENCE_CONTEXT);
    around.length = read_at(fd, around.bytes, wanted, start + at - around.at);
    around.at = MIN(around.at, around.length);
    return around;
}

bool bytes_compare(const FilePair *files, const uint64_t starts[2], const uint64_t lengths[2],
                   Difference *out)
{
    unsigned char blocks[2][BLOCK];
    uint64_t at = 0;
    for (;;) {
        size_t counts[2];
        for (int side = 0; side < 2; side++)
            counts[side] = read_at(files->fds[side], blocks[side], MIN(BLOCK, lengths[side] - at),
                                   starts[side] + at);
        size_t common = MIN(counts[0], counts[1]);
        size_t equal = memcmp(blocks[0], blocks[1], common) == 0 ? common : 0;
        while (equal < common && blocks[0][equal] == blocks[1][equal])
            equal++;
        at += equal;
        if (equal < MAX(counts[0], counts[1]))
            break;
        if (equal == 0)
            return false;
    }
    out->offset = (int64_t)(starts[0] + at);
    for (int side = 0; side < 2; side++)
        out->surroundings[side] = surround(files->fds[side], starts[side], lengths[side], at);
    return true;
}

static void close_pair(FilePair *files)
{
    fd_close(&files->fds[0]);
    fd_close(&files->fds[1]);
}

static Difference compare_plainly(const FilePair *files)
{
    Difference difference = {.part = "", .offset = -1};
    bytes_compare(files, (uint64_t[]){0, 0}, (uint64_t[]){INT64_MAX, INT64_MAX}, &difference);
    return difference;
}

/* Goes down through the members that differ. False if the files are better taken as plain bytes. */
static bool descend(Arena *arena, const FilePair *files, const char *scratch, int depth,
                    int64_t *budget, Difference *out)
{
    if (elf_compare(arena, files, out) || rpm_compare(arena, files, out))
        return true;
    SCOPED(close_pair) FilePair member;
    for (int side = 0; side < 2; side++)
        member.fds[side] = open(scratch, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (depth > DEEPEST_ARCHIVE || member.fds[0] < 0 || member.fds[1] < 0)
        return false;

    ArchiveDifference found = archive_compare(arena, files, &member, budget, out);
    if (found == ARCHIVE_HAS_MEMBER)
        return descend(arena, &member, scratch, depth + 1, budget, out);
    if (found == ARCHIVE_DESCRIBED)
        return true;
    /* A member that is damaged is plain bytes, within an archive that is still sound. */
    Strings members = out->members;
    *out = compare_plainly(files);
    out->members = members;
    return *budget > 0;
}

int difference_find(Arena *arena, const char *const paths[2], const char *scratch, Difference *out,
                    Error *error)
{
    SCOPED(close_pair) FilePair files = {{-1, -1}};
    int64_t budget = LEAST_BUDGET;
    for (int side = 0; side < 2; side++) {
        struct stat status;
        files.fds[side] = open(paths[side], O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (files.fds[side] < 0 || fstat(files.fds[side], &status) < 0)
            return error_errno(error, "open %s", paths[side]);
        budget += MOST_EXPANSION * status.st_size;
    }
    Difference difference = {.part = "", .offset = -1};
    bool understood = descend(arena, &files, scratch, 0, &budget, &difference);
    *out = understood ? difference : compare_plainly(&files);
    return 0;
}
