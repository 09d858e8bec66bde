#include "proto/codec/json_text.h"

#include <string.h>

#include "base/escape.h"
#include "proto/codec/json.h"

enum {
    ESCAPES = 0xef00 /* the first of 256 code points */
};

static const char ALPHABET[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

const char *json_escape_bytes(Arena *arena, const char *string)
{
    Text text = text_new(arena);
    for (const char *end = string + strlen(string); string < end;) {
        uint32_t code = 0;
        size_t length = utf8_decode(string, end - string, &code);
        if (length && (code & ~0xff) != ESCAPES) {
            text_add_bytes(&text, string, length);
            string += length;
            continue;
        }
        code = ESCAPES + (uint8_t)*string++;
        uint8_t escape[] = {0xe0 | code >> 12, 0x80 | (code >> 6 & 0x3f), 0x80 | (code & 0x3f)};
        text_add_bytes(&text, escape, sizeof(escape));
    }
    return text.bytes;
}

void json_unescape_bytes(char *string)
{
    char *out = string;
    for (const char *in = string; *in;) {
        uint32_t code = 0;
        size_t length = utf8_decode(in, strnlen(in, 3), &code);
        bool escape = code >= ESCAPES + 0x80 && code <= ESCAPES + 0xff;
        *out++ = escape ? (char)(code - ESCAPES) : *in;
        in += escape ? length : 1;
    }
    *out = '\0';
}

const char *base64_encode(Arena *arena, const ProtobufCBinaryData *data)
{
    char *text = arena_allocate(arena, data->len / 3 + 2, 4), *out = text;
    for (size_t at = 0; at < data->len; at += 3) {
        uint32_t group = 0;
        for (size_t i = at; i < at + 3; i++)
            group = group << 8 | (i < data->len ? data->data[i] : 0);
        for (size_t i = 0; i < 4; i++)
            *out++ = at + i <= data->len ? ALPHABET[group >> (18 - 6 * i) & 0x3f] : '=';
    }
    return text;
}

bool base64_decode(Arena *arena, const char *text, ProtobufCBinaryData *out)
{
    uint8_t *bytes = arena_allocate(arena, strlen(text) / 4 + 1, 3);
    size_t length = 0;
    uint32_t pending = 0, bits = 0;
    for (; *text && *text != '='; text++) {
        if (*text == '\n' || *text == '\r')
            continue;
        const char *digit = strchr(ALPHABET, *text == '-' ? '+' : *text == '_' ? '/' : *text);
        if (!digit)
            return false;
        pending = pending << 6 | (digit - ALPHABET);
        bits += 6;
        if (bits >= 8) {
            bits -= 8;
            bytes[length++] = pending >> bits;
        }
    }
    if (bits == 6 || text[strspn(text, "=\r\n")])
        return false;
    *out = (ProtobufCBinaryData){length, bytes};
    return true;
}
