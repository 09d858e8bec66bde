/* The first byte at which two files differ, and the text or the time that stands around it. */
#include <ctype.h>
#include <endian.h>
#include <stdlib.h>
#include <sys/param.h>

#include "audit/experiment/compare/formats.h"
#include "base/escape.h"

enum {
    BLOCK = 64 << 10,
    SHORTEST_TEXT = 4,
    SHOWN_CONTEXT = 36,
    EPOCH_DIGITS = 10, /* in decimal, until the year 2286 */
    QUARTER_HOUR = 15 * 60,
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

/* The length of the printable character at `at`, or 0. */
static size_t character_at(const Surroundings *around, size_t at)
{
    uint32_t code = 0;
    size_t length = utf8_decode((const char *)around->bytes + at, around->length - at, &code);
    return code == '\t' || (code >= ' ' && code != 0x7f) ? length : 0;
}

/* The printable characters around the difference, or up to it. NULL amid binary data. */
static const char *excerpt(Arena *arena, const Surroundings *around)
{
    size_t start = 0, end = 0;
    while (end < around->length) {
        size_t length = character_at(around, end);
        if (!length && end >= around->at)
            break;
        if (length)
            end += length;
        else
            start = ++end; /* the text can begin only after this byte */
    }
    bool starts_a_line = start == 0 || around->bytes[start - 1] == '\n';
    bool ends_a_line =
        end == around->length || around->bytes[end] == '\n' || around->bytes[end] == '\r';
    if (end - start < SHORTEST_TEXT && !(starts_a_line && ends_a_line))
        return NULL;
    return arena_bytes(arena, around->bytes + start, end - start);
}

bool difference_excerpts(Arena *arena, const Difference *difference, const char *excerpts[2])
{
    if (!difference->values[0] && difference->offset < 0)
        return false;
    const char *first = difference->values[0] ?: excerpt(arena, &difference->surroundings[0]);
    const char *second = difference->values[1] ?: excerpt(arena, &difference->surroundings[1]);
    if (!first || !second || string_equal(first, second))
        return false;
    excerpts[0] = first;
    excerpts[1] = second;
    return true;
}

static bool is_within_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

void difference_shorten(Arena *arena, const char *excerpts[2])
{
    size_t at = 0;
    while (excerpts[0][at] && excerpts[0][at] == excerpts[1][at])
        at++;
    size_t start = at - MIN(at, SHOWN_CONTEXT);
    while (start > 0 && is_within_character(excerpts[0][start]))
        start--;
    for (int side = 0; side < 2; side++) {
        const char *text = excerpts[side];
        size_t end = at + strnlen(text + at, SHOWN_CONTEXT);
        while (is_within_character(text[end]))
            end++;
        excerpts[side] = arena_printf(arena, "%s%.*s%s", start ? "..." : "", (int)(end - start),
                                      text + start, text[end] ? "..." : "");
    }
}

typedef struct {
    int64_t from, to;
} Period;

static bool is_within(Period period, int64_t seconds)
{
    return seconds >= period.from && seconds <= period.to;
}

/* Whatever the time zone, a local time is as far into its quarter of an hour as UTC is. */
static bool is_local_time_within(Period period, int minutes, int seconds)
{
    int64_t past =
        (minutes * 60 + seconds - period.from % QUARTER_HOUR + QUARTER_HOUR) % QUARTER_HOUR;
    return minutes < 60 && seconds < 60 && past <= period.to - period.from;
}

/* As seconds in 32 or 64 bits, or as a finer unit in 64. */
static bool holds_binary_time(const Surroundings *around, Period period)
{
    for (size_t at = around->at - MIN(around->at, 7); at <= around->at; at++) {
        uint32_t narrow = 0;
        uint64_t wide = 0;
        memcpy(&narrow, around->bytes + at, MIN(sizeof(narrow), around->length - at));
        memcpy(&wide, around->bytes + at, MIN(sizeof(wide), around->length - at));
        if (is_within(period, le32toh(narrow)) || is_within(period, be32toh(narrow)))
            return true;
        for (uint64_t unit = 1000; unit <= 1000000000; unit *= 1000)
            if (is_within(period, (int64_t)(le64toh(wide) / unit)) ||
                is_within(period, (int64_t)(be64toh(wide) / unit)))
                return true;
    }
    return false;
}

static int two_digits(const char *text)
{
    if (!isdigit((unsigned char)text[0]) || !isdigit((unsigned char)text[1]))
        return -1;
    return (text[0] - '0') * 10 + text[1] - '0';
}

/* As seconds since 1970, perhaps with a fraction; or as "MM:SS" or the end of "HHMMSS". */
static bool holds_written_time(const Surroundings *around, Period period)
{
    char text[sizeof(around->bytes) + EPOCH_DIGITS + 1] = "";
    memcpy(text, around->bytes, around->length);
    size_t start = around->at;
    while (start > 0 && text[start - 1] && strchr("0123456789:.", text[start - 1]))
        start--;
    for (size_t at = start; at <= around->at; at++) {
        char digits[EPOCH_DIGITS + 1] = "";
        memcpy(digits, text + at, EPOCH_DIGITS);
        if (is_within(period, strtoll(digits, NULL, 10)))
            return true;
        bool follows_hours = at >= 2 && (text[at - 1] == ':' || two_digits(text + at - 2) >= 0);
        bool has_colon = text[at + 2] == ':';
        int minutes = two_digits(text + at);
        int seconds = two_digits(text + at + 2 + has_colon);
        bool ends =
            !isalnum((unsigned char)text[at + 4 + has_colon]) || text[at + 4 + has_colon] == 'Z';
        if (follows_hours && ends && minutes >= 0 && seconds >= 0 &&
            is_local_time_within(period, minutes, seconds))
            return true;
    }
    return false;
}

bool difference_holds_time(const Difference *difference, int side, int64_t from, int64_t to)
{
    const Surroundings *around = &difference->surroundings[side];
    Period period = {from, to};
    return difference->is_time || holds_binary_time(around, period) ||
           holds_written_time(around, period);
}
