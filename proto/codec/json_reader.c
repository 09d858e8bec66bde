#include "proto/codec/json_reader.h"

#include <ctype.h>
#include <jansson.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "proto/codec/json.h"
#include "proto/codec/json_text.h"

enum {
    /* At this length a list is counted, so that one too long is refused before it fills memory. */
    LONG_LIST = 100 * 1000
};

static void enter(JsonExtent *extent)
{
    extent->depth++;
    extent->deepest = MAX(extent->deepest, extent->depth);
}

bool json_find_end(JsonExtent *extent, const char *bytes, size_t length)
{
    while (extent->length < length) {
        char byte = bytes[extent->length++];
        if (extent->escaped)
            extent->escaped = false;
        else if (byte == '"')
            extent->in_string = !extent->in_string;
        else if (extent->in_string)
            extent->escaped = byte == '\\';
        else if (byte == ',' && extent->depth == 1)
            extent->commas++;
        else if (byte == '{' || byte == '[')
            enter(extent);
        else if ((byte == '}' || byte == ']') && --extent->depth == 0)
            return true;
    }
    return false;
}

int reader_peek(JsonReader *reader)
{
    while (reader->next < reader->end && json_is_blank(*reader->next))
        reader->next++;
    return reader->next < reader->end ? (uint8_t)*reader->next : -1;
}

static bool accept_byte(JsonReader *reader, char byte)
{
    bool found = reader_peek(reader) == byte;
    if (found)
        reader->next++;
    return found;
}

bool reader_accept_word(JsonReader *reader, const char *word)
{
    size_t length = strlen(word);
    bool found = reader_peek(reader) == (uint8_t)*word &&
                 (size_t)(reader->end - reader->next) >= length &&
                 memcmp(reader->next, word, length) == 0;
    if (found)
        reader->next += length;
    return found;
}

void reader_describe(JsonReader *reader, const FieldPath *path, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *cause = arena_vprintf(reader->arena, format, arguments);
    va_end(arguments);
    size_t line = 1;
    for (const char *at = reader->start; at < reader->next; at++)
        line += *at == '\n';
    if (reader->foreign) /* it is a piece of a file, whose lines are unknown */
        field_describe(reader->error, path, "%s", cause);
    else
        field_describe(reader->error, path, "%s (line %zu)", cause, line);
}

static int fail_cut(JsonReader *reader, const FieldPath *path)
{
    return reader_fail(reader, path, "%s cut short", path ? "is" : "the JSON is");
}

/* Whether no more is left than could be the start of one word, number or character. */
static bool is_at_a_cut(const JsonReader *reader, const char *at)
{
    while (at < reader->end && (isalnum((uint8_t)*at) || (uint8_t)*at >= 0x80))
        at++;
    return at >= reader->end;
}

int reader_fail_expecting(JsonReader *reader, const FieldPath *path, const char *expected)
{
    int byte = reader_peek(reader);
    if (byte < 0 || (path && is_at_a_cut(reader, reader->next)))
        return fail_cut(reader, path);
    JsonExtent extent = {0};
    if (byte == '[' || byte == '{')
        json_find_end(&extent, reader->next, reader->end - reader->next);
    if (extent.deepest > FIELD_MOST_DEPTH)
        return reader_fail(reader, path, "%s nested more than %d deep", path ? "is" : "the JSON is",
                           FIELD_MOST_DEPTH);

    int length = 1;
    while (length < 24 && reader->next + length < reader->end &&
           !strchr("\r\n,", reader->next[length]))
        length++;
    const char *found = byte ? arena_bytes(reader->arena, reader->next, length) : "a NUL byte";
    return reader_fail(reader, path, "expected %s, but found %s", expected, found);
}

static json_t *read_any(JsonReader *reader, const FieldPath *path)
{
    json_error_t fault;
    json_t *value = json_loadb(reader->next, reader->end - reader->next,
                               JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, &fault);
    if (value)
        reader->next += fault.position;
    else if (is_at_a_cut(reader, reader->next + fault.position))
        fail_cut(reader, path);
    else
        reader_describe(reader, path, "bad JSON: %s", fault.text);
    return value;
}

/* The length of the string at the cursor if it is ASCII without escapes, as most are; else -1. */
static ssize_t plain_length(const JsonReader *reader)
{
    for (const char *at = reader->next + 1; at < reader->end; at++) {
        if (*at == '"')
            return at - reader->next - 1;
        if ((signed char)*at < ' ' || *at == '\\')
            break;
    }
    return -1;
}

int reader_string(JsonReader *reader, const FieldPath *path, const char *expected, const char **out)
{
    if (reader_peek(reader) != '"')
        return reader_fail_expecting(reader, path, expected);
    ssize_t length = plain_length(reader);
    if (length >= 0) {
        *out = arena_bytes(reader->arena, reader->next + 1, length);
        reader->next += length + 2;
        return 0;
    }

    json_auto_t *value = read_any(reader, path);
    if (!value)
        return -1;
    char *string = arena_string(reader->arena, json_string_value(value));
    if (strlen(string) < json_string_length(value))
        return reader_fail(reader, path, "holds a NUL byte after \"%.200s\"", string);
    if (!reader->foreign)
        json_unescape_bytes(string);
    *out = string;
    return 0;
}

int reader_number(JsonReader *reader, const FieldPath *path, long double *out)
{
    bool quoted = accept_byte(reader, '"');
    reader_peek(reader); /* to pass over blank space */
    size_t length = 0, left = reader->end - reader->next;
    while (length < left && reader->next[length] && strchr("0123456789+-.eE", reader->next[length]))
        length++;
    char *rest;
    *out = strtold(arena_bytes(reader->arena, reader->next, length), &rest);
    if (length == 0 || *rest)
        return reader_fail_expecting(reader, path, "a number");
    reader->next += length;
    if (quoted && !accept_byte(reader, '"'))
        return reader_fail_expecting(reader, path, "only a number");
    return 0;
}

static size_t count_members_left(const JsonReader *reader)
{
    JsonExtent extent = {.depth = 1};
    json_find_end(&extent, reader->next, reader->end - reader->next);
    return extent.commas + 1;
}

int reader_next_member(JsonReader *reader, const FieldPath *path, const char *brackets, size_t done)
{
    bool list = brackets[0] == '[';
    if (done == 0 && !accept_byte(reader, brackets[0]))
        return reader_fail_expecting(reader, path, list ? "a list" : "an object");
    if (accept_byte(reader, brackets[1]))
        return 0;
    if (done > 0 && !accept_byte(reader, ','))
        return reader_fail_expecting(reader, path, list ? "a comma or ]" : "a comma or }");
    if (done == LONG_LIST && count_members_left(reader) > FIELD_MOST_VALUES - done)
        return reader_fail(reader, path, "has more than %d values", FIELD_MOST_VALUES);
    return 1;
}

int reader_name(JsonReader *reader, const FieldPath *path, const char **out)
{
    if (reader_string(reader, path, "a name in quotes", out) < 0)
        return -1;
    return accept_byte(reader, ':') ? 0 : reader_fail_expecting(reader, path, "a colon");
}

int reader_skip_value(JsonReader *reader, const FieldPath *path)
{
    json_auto_t *value = read_any(reader, path);
    return value ? 0 : -1;
}
