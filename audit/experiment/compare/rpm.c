/*
 * The header of an RPM package, which libarchive passes over. A package is a lead of 96 bytes, a
 * signature, the header and the payload. The two in the middle each have an index of tags, and then
 * the tags' values.
 */
#include <endian.h>

#include "audit/experiment/compare/formats.h"

enum {
    LEAD_SIZE = 96,
    MOST_TAGS = 0xffff,
    TYPE_INT32 = 4,
    TYPE_STRING = 6,
    LONGEST_VALUE = 200,
};

/* All numbers are big-endian. */
typedef struct {
    unsigned char magic[8];
    uint32_t tag_count, values_size;
} RpmIntro;

typedef struct {
    uint32_t tag, type, offset, count;
} RpmIndexEntry;

/* What rpmbuild takes from its surroundings. Sizes and digests only follow from the payload. */
static const struct {
    const char *name;
    uint32_t tag;
    bool is_time;
} tags[] = {
    {"BUILDTIME", 1006, true}, {"BUILDHOST", 1007, false}, {"VERSION", 1001, false},
    {"RELEASE", 1002, false},  {"PACKAGER", 1015, false},  {"COOKIE", 1094, false},
    {"OPTFLAGS", 1122, false},
};

static bool read_exactly(int fd, void *bytes, size_t length, uint64_t offset)
{
    return pread(fd, bytes, length, (off_t)offset) == (ssize_t)length;
}

static bool read_intro(int fd, uint64_t offset, RpmIntro *out)
{
    if (!read_exactly(fd, out, sizeof(*out), offset) || memcmp(out->magic, "\x8e\xad\xe8", 3) != 0)
        return false;
    out->tag_count = be32toh(out->tag_count);
    out->values_size = be32toh(out->values_size);
    return out->tag_count <= MOST_TAGS;
}

/* Finds where a tag's value is in the file, and its type. */
static bool find_tag(int fd, uint32_t tag, uint64_t *start, uint32_t *type)
{
    unsigned char magic[4];
    RpmIntro signature, header;
    if (!read_exactly(fd, magic, sizeof(magic), 0) || memcmp(magic, "\xed\xab\xee\xdb", 4) != 0 ||
        !read_intro(fd, LEAD_SIZE, &signature))
        return false;
    uint64_t at = LEAD_SIZE + sizeof(signature) + signature.tag_count * sizeof(RpmIndexEntry) +
                  signature.values_size;
    at = (at + 7) / 8 * 8;
    if (!read_intro(fd, at, &header))
        return false;
    uint64_t index = at + sizeof(header);
    for (size_t i = 0; i < header.tag_count; i++) {
        RpmIndexEntry entry;
        if (!read_exactly(fd, &entry, sizeof(entry), index + i * sizeof(entry)))
            return false;
        if (be32toh(entry.tag) == tag) {
            *start = index + header.tag_count * sizeof(entry) + be32toh(entry.offset);
            *type = be32toh(entry.type);
            return true;
        }
    }
    return false;
}

/* A number or a string, as text; NULL if the tag is absent or of another type. */
static const char *read_value(Arena *arena, int fd, uint32_t tag, uint64_t *start)
{
    uint32_t type, number;
    char text[LONGEST_VALUE + 1] = "";
    if (!find_tag(fd, tag, start, &type))
        return NULL;
    if (type == TYPE_INT32 && read_exactly(fd, &number, sizeof(number), *start))
        return arena_printf(arena, "%u", be32toh(number));
    if (type == TYPE_STRING && pread(fd, text, LONGEST_VALUE, (off_t)*start) > 0)
        return arena_string(arena, text);
    return NULL;
}

bool rpm_compare(Arena *arena, const FilePair *files, Difference *out)
{
    for (size_t i = 0; i < COUNT_OF(tags); i++) {
        uint64_t starts[2];
        const char *first = read_value(arena, files->fds[0], tags[i].tag, &starts[0]);
        const char *second = read_value(arena, files->fds[1], tags[i].tag, &starts[1]);
        if (!first || !second || string_equal(first, second))
            continue;
        out->part = arena_printf(arena, "the header's %s", tags[i].name);
        out->offset = (int64_t)starts[0];
        out->values[0] = first;
        out->values[1] = second;
        out->is_time = tags[i].is_time;
        return true;
    }
    return false;
}
