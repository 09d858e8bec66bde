#include "audit/experiment/compare/formats.h"

#include <fcntl.h>
#include <sys/stat.h>

enum {
    DEEPEST_ARCHIVE = 8,
    /* From a pair of files, at most LEAST_BUDGET plus this many times their size is unpacked. */
    MOST_EXPANSION = 100,
    LEAST_BUDGET = 256 << 20,
};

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
