/*
 * The descriptor leads the way through objects and lists, and jansson reads the values in them. A
 * tree of the whole document would take ten times the memory, and could not say in which field a
 * syntax error lies.
 */
#include "proto/json.h"

#include <ctype.h>
#include <jansson.h>
#include <stdlib.h>

#include "base/string_list.h"
#include "proto/field.h"
#include "proto/json_text.h"
#include "proto/message.h"

typedef struct {
    Arena *arena;
    const char *start, *next, *end;
    bool foreign;
    Error *error;
} Reader;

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
        else if ((byte == '{' || byte == '[') && ++extent->depth > extent->deepest)
            extent->deepest = extent->depth;
        else if ((byte == '}' || byte == ']') && --extent->depth == 0)
            return true;
    }
    return false;
}

/* The next byte that is not blank, or -1 at the end. */
static int peek(Reader *reader)
{
    for (; reader->next < reader->end; reader->next++) {
        uint8_t byte = *reader->next;
        if (byte != ' ' && byte != '\n' && byte != '\r' && byte != '\t')
            return byte;
    }
    return -1;
}

static bool accept_byte(Reader *reader, char byte)
{
    bool found = peek(reader) == byte;
    reader->next += found;
    return found;
}

static bool accept_word(Reader *reader, const char *word)
{
    size_t length = strlen(word);
    bool found = peek(reader) == (uint8_t)*word && (size_t)(reader->end - reader->next) >= length &&
                 memcmp(reader->next, word, length) == 0;
    reader->next += found ? length : 0;
    return found;
}

static int fail(Reader *reader, const FieldPath *path, const char *cause)
{
    size_t line = 1;
    for (const char *at = reader->start; at < reader->next; at++)
        line += *at == '\n';
    if (reader->foreign) /* it is a piece of a file, whose lines are unknown */
        return field_fail(reader->error, path, "%s", cause);
    return field_fail(reader->error, path, "%s (line %zu)", cause, line);
}

static int fail_cut(Reader *reader, const FieldPath *path)
{
    return fail(reader, path, path ? "is cut short" : "the JSON is cut short");
}

/* Whether no more is left than could be the start of one word, number or character. */
static bool is_at_a_cut(const Reader *reader, const char *at)
{
    while (at < reader->end && (isalnum((uint8_t)*at) || (uint8_t)*at >= 0x80))
        at++;
    return at >= reader->end;
}

static int fail_expecting(Reader *reader, const FieldPath *path, const char *expected)
{
    int byte = peek(reader);
    if (byte < 0 || (path && is_at_a_cut(reader, reader->next)))
        return fail_cut(reader, path);
    JsonExtent extent = {0};
    if (byte == '[' || byte == '{')
        json_find_end(&extent, reader->next, reader->end - reader->next);
    if (extent.deepest > FIELD_MOST_DEPTH)
        return fail(reader, path,
                    arena_printf(reader->arena, "%s nested more than %d deep",
                                 path ? "is" : "the JSON is", FIELD_MOST_DEPTH));

    int length = 1;
    while (length < 24 && reader->next + length < reader->end &&
           !strchr("\r\n,", reader->next[length]))
        length++;
    const char *found = byte ? arena_bytes(reader->arena, reader->next, length) : "a NUL byte";
    return fail(reader, path,
                arena_printf(reader->arena, "expected %s, but found %s", expected, found));
}

static json_t *read_any(Reader *reader, const FieldPath *path)
{
    json_error_t fault;
    json_t *value = json_loadb(reader->next, reader->end - reader->next,
                               JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, &fault);
    if (value)
        reader->next += fault.position;
    else if (is_at_a_cut(reader, reader->next + fault.position))
        fail_cut(reader, path);
    else
        fail(reader, path, arena_printf(reader->arena, "bad JSON: %s", fault.text));
    return value;
}

/* The length of the string at the cursor if it is ASCII without escapes, as most are; else -1. */
static ssize_t plain_length(const Reader *reader)
{
    for (const char *at = reader->next + 1; at < reader->end; at++) {
        if (*at == '"')
            return at - reader->next - 1;
        if ((signed char)*at < ' ' || *at == '\\')
            break;
    }
    return -1;
}

static int read_string(Reader *reader, const FieldPath *path, const char *expected,
                       const char **out)
{
    if (peek(reader) != '"')
        return fail_expecting(reader, path, expected);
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
        return fail(reader, path,
                    arena_printf(reader->arena, "holds a NUL byte after \"%.200s\"", string));
    if (!reader->foreign)
        json_unescape_bytes(string);
    *out = string;
    return 0;
}

/* A long double holds every 64-bit integer exactly. */
static int read_number(Reader *reader, const FieldPath *path, long double *out)
{
    bool quoted = accept_byte(reader, '"');
    peek(reader);
    size_t length = 0, left = reader->end - reader->next;
    while (length < left && reader->next[length] && strchr("0123456789+-.eE", reader->next[length]))
        length++;
    char *rest;
    *out = strtold(arena_bytes(reader->arena, reader->next, length), &rest);
    if (length == 0 || *rest)
        return fail_expecting(reader, path, "a number");
    reader->next += length;
    return !quoted || accept_byte(reader, '"') ? 0 : fail_expecting(reader, path, "only a number");
}

static int read_integer(Reader *reader, const FieldPath *path, void *slot)
{
    ProtobufCType type = path->field->type;
    bool is_unsigned = type == PROTOBUF_C_TYPE_UINT32 || type == PROTOBUF_C_TYPE_UINT64 ||
                       type == PROTOBUF_C_TYPE_FIXED32 || type == PROTOBUF_C_TYPE_FIXED64;
    uint64_t most = UINT64_MAX >> (64 - 8 * field_value_size(path->field) + !is_unsigned);
    long double least = is_unsigned ? 0 : -(long double)most - 1, number;
    if (read_number(reader, path, &number) < 0)
        return -1;
    bool fits = number >= least && number <= most;
    uint64_t bits = !fits ? 0 : number < 0 ? (uint64_t)(int64_t)number : (uint64_t)number;
    if (!fits || number != (number < 0 ? (long double)(int64_t)bits : (long double)bits))
        return fail(reader, path,
                    arena_printf(reader->arena, "is %Lg, not a whole number from %.0Lf to %.0Lf",
                                 number, least, (long double)most));
    field_store_bits(path->field, slot, bits);
    return 0;
}

static int read_real(Reader *reader, const FieldPath *path, void *slot)
{
    long double number;
    if (read_number(reader, path, &number) < 0)
        return -1;
    if (path->field->type == PROTOBUF_C_TYPE_FLOAT)
        *(float *)slot = number;
    else
        *(double *)slot = number;
    return 0;
}

static int read_enum(Reader *reader, const FieldPath *path, int *slot)
{
    const ProtobufCEnumDescriptor *type = path->field->descriptor;
    const char *name;
    if (peek(reader) != '"')
        return read_integer(reader, path, slot);
    if (read_string(reader, path, "a name", &name) < 0)
        return -1;
    *slot = message_enum_value(type, name);
    if (*slot >= 0)
        return 0;
    Text cause = text_new(reader->arena);
    text_printf(&cause, "\"%.200s\" is not one of", name);
    for (size_t i = 0; i < type->n_values; i++)
        text_printf(&cause, "%s %s", i ? "," : "",
                    message_enum_name(reader->arena, type, type->values[i].value));
    return fail(reader, path, cause.bytes);
}

static int read_message(Reader *reader, const FieldPath *path, ProtobufCMessage *message);

static int read_value(Reader *reader, const FieldPath *path, ProtobufCMessage *message)
{
    void *slot = field_slot(reader->arena, message, path->field);
    const char *text;
    switch (path->field->type) {
    case PROTOBUF_C_TYPE_MESSAGE:
        *(void **)slot = message_new(reader->arena, path->field->descriptor);
        return read_message(reader, path, *(void **)slot);
    case PROTOBUF_C_TYPE_STRING:
        return read_string(reader, path, "a string", slot);
    case PROTOBUF_C_TYPE_BYTES:
        if (read_string(reader, path, "a string of base64", &text) < 0)
            return -1;
        return base64_decode(reader->arena, text, slot) ? 0 : fail(reader, path, "is not base64");
    case PROTOBUF_C_TYPE_BOOL:
        *(protobuf_c_boolean *)slot = accept_word(reader, "true");
        if (*(protobuf_c_boolean *)slot || accept_word(reader, "false"))
            return 0;
        return fail_expecting(reader, path, "true or false");
    case PROTOBUF_C_TYPE_ENUM:
        return read_enum(reader, path, slot);
    case PROTOBUF_C_TYPE_FLOAT:
    case PROTOBUF_C_TYPE_DOUBLE:
        return read_real(reader, path, slot);
    default:
        return read_integer(reader, path, slot);
    }
}

/* Steps to the next member of an object ("{}") or a list ("[]"): 1, or 0 at its end, or -1. */
static int next_member(Reader *reader, const FieldPath *path, const char *brackets, size_t done)
{
    bool list = brackets[0] == '[';
    if (done == 0 && !accept_byte(reader, brackets[0]))
        return fail_expecting(reader, path, list ? "a list" : "an object");
    if (accept_byte(reader, brackets[1]))
        return 0;
    if (done > 0 && !accept_byte(reader, ','))
        return fail_expecting(reader, path, list ? "a comma or ]" : "a comma or }");
    if (done == FIELD_MOST_VALUES)
        return fail(reader, path,
                    arena_printf(reader->arena, "has more than %d values", FIELD_MOST_VALUES));
    return 1;
}

static int read_name(Reader *reader, const FieldPath *path, const char **out)
{
    if (read_string(reader, path, "a name in quotes", out) < 0)
        return -1;
    return accept_byte(reader, ':') ? 0 : fail_expecting(reader, path, "a colon");
}

static int read_list(Reader *reader, const FieldPath *path, ProtobufCMessage *message)
{
    FieldPath item = *path;
    int more;
    while ((more = next_member(reader, path, "[]", item.position++)) > 0)
        if (read_value(reader, &item, message) < 0)
            return -1;
    return more;
}

static int read_map(Reader *reader, const FieldPath *path, ProtobufCMessage *message)
{
    const ProtobufCMessageDescriptor *type = path->field->descriptor;
    int more;
    for (size_t done = 0; (more = next_member(reader, path, "{}", done)) > 0; done++) {
        ProtobufCMessage *entry = message_new(reader->arena, type);
        *(void **)field_slot(reader->arena, message, path->field) = entry;
        const char **key = field_slot(reader->arena, entry, &type->fields[0]);
        if (read_name(reader, path, key) < 0)
            return -1;

        /* The entry's second field, under the map's name. */
        ProtobufCFieldDescriptor value = type->fields[1];
        value.name = path->field->name;
        FieldPath step = field_path_enter(path->parent, &value);
        step.key = *key;
        if (!accept_word(reader, "null") && read_value(reader, &step, entry) < 0)
            return -1;
    }
    return more;
}

/* Either spelling: "exec_root" or "execRoot". */
static Field *find_field(const ProtobufCMessageDescriptor *type, const char *name)
{
    char camel[FIELD_NAME_SIZE];
    for (Field *field = type->fields; field < type->fields + type->n_fields; field++)
        if (*field->name == *name &&
            (string_equal(field->name, name) || string_equal(field_json_name(field, camel), name)))
            return field;
    return NULL;
}

static int read_unknown(Reader *reader, const FieldPath *path,
                        const ProtobufCMessageDescriptor *type, const char *name)
{
    Arena *arena = reader->arena;
    if (reader->foreign) {
        json_auto_t *passed_over = read_any(reader, path);
        return passed_over ? 0 : -1;
    }
    Strings known = {0};
    for (size_t i = 0; i < type->n_fields; i++)
        strings_add(arena, &known,
                    field_json_name(&type->fields[i], ARENA_ARRAY(arena, char, FIELD_NAME_SIZE)));
    const char *nearest = strings_nearest(known.items, known.count, name);
    const char *help = nearest ?: strings_join(arena, known.items, known.count, ", ");
    return fail(reader, path,
                arena_printf(arena, "unknown field \"%.200s\"; %s %s", name,
                             nearest ? "the nearest is" : "the fields are", help));
}

/* Refuses a field that was given already, or whose oneof was. */
static int claim(Reader *reader, const FieldPath *path, ProtobufCMessage *message, bool *given)
{
    if (*given)
        return fail(reader, path, "is given twice");
    *given = true;
    if (!(path->field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF))
        return 0;
    uint32_t chosen = *(uint32_t *)((char *)message + path->field->quantifier_offset);
    Field *rival = protobuf_c_message_descriptor_get_field(message->descriptor, chosen);
    char name[FIELD_NAME_SIZE];
    if (!rival)
        return 0;
    return fail(reader, path,
                arena_printf(reader->arena, "cannot be given together with %s",
                             field_json_name(rival, name)));
}

static int read_field(Reader *reader, const FieldPath *path, ProtobufCMessage *message)
{
    if (path->depth > FIELD_MOST_DEPTH)
        return fail(reader, path,
                    arena_printf(reader->arena, "is nested more than %d deep", FIELD_MOST_DEPTH));
    if (path->field->label != PROTOBUF_C_LABEL_REPEATED)
        return read_value(reader, path, message);
    return (field_is_map(path->field) ? read_map : read_list)(reader, path, message);
}

static int read_message(Reader *reader, const FieldPath *path, ProtobufCMessage *message)
{
    const ProtobufCMessageDescriptor *type = message->descriptor;
    bool given[type->n_fields + 1];
    memset(given, 0, sizeof(given));
    int more;
    for (size_t done = 0; (more = next_member(reader, path, "{}", done)) > 0; done++) {
        const char *name;
        if (read_name(reader, path, &name) < 0)
            return -1;
        FieldPath step = field_path_enter(path, find_field(type, name));
        if (!step.field) {
            if (read_unknown(reader, path, type, name) < 0)
                return -1;
        } else if (!accept_word(reader, "null")) {
            if (claim(reader, &step, message, &given[step.field - type->fields]) < 0 ||
                read_field(reader, &step, message) < 0)
                return -1;
        }
    }
    return more;
}

static void *read_document(Reader *reader, const ProtobufCMessageDescriptor *type)
{
    /* JSON starts with two ASCII characters, so a wider encoding has a NUL in its first 4 bytes. */
    if (reader->end - reader->start >= 4 && memchr(reader->start, '\0', 4)) {
        error_describe(reader->error, EINVAL, "the JSON is in UTF-16 or UTF-32; save it as UTF-8");
        return NULL;
    }
    accept_word(reader, "\xef\xbb\xbf");
    ProtobufCMessage *message = message_new(reader->arena, type);
    if (read_message(reader, NULL, message) < 0)
        return NULL;
    if (peek(reader) < 0)
        return message;
    fail_expecting(reader, NULL, "nothing after the closing brace");
    return NULL;
}

void *json_decode(Arena *arena, const ProtobufCMessageDescriptor *type, const char *bytes,
                  size_t length, Error *error)
{
    return read_document(&(Reader){arena, bytes, bytes, bytes + length, false, error}, type);
}

void *json_decode_foreign(Arena *arena, const ProtobufCMessageDescriptor *type, const char *bytes,
                          size_t length, Error *error)
{
    return read_document(&(Reader){arena, bytes, bytes, bytes + length, true, error}, type);
}
