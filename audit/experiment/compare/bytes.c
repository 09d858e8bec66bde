#include "audit/experiment/compare/formats.h"

#include <sys/param.h>

enum {
    BLOCK = 64 << 10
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
