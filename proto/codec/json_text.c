#include "proto/codec/json_text.h"

#include <nettle/base64.h>
#include <string.h>

#include "base/escape.h"
#include "proto/codec/json.h"

enum {
    ESCAPES = 0xef00 /* the first of 256 code points */
};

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
        if (escape) {
            *out++ = (char)(code - ESCAPES);
            in += length;
        } else {
            *out++ = *in++;
        }
    }
    *out = '\0';
}

const char *json_base64(Arena *arena, const ProtobufCBinaryData *data)
{
    char *text = arena_allocate(arena, BASE64_ENCODE_RAW_LENGTH(data->len) + 1, 1);
    base64_encode_raw(text, data->len, data->data);
    return text;
}

bool json_from_base64(Arena *arena, const char *text, ProtobufCBinaryData *out)
{
    struct base64_decode_ctx decoder;
    if (strpbrk(text, "-_"))
        base64url_decode_init(&decoder);
    else
        base64_decode_init(&decoder);
    size_t length = BASE64_DECODE_LENGTH(strlen(text));
    uint8_t *bytes = arena_allocate(arena, length, 1);
    if (strchr(text, ' ') || !base64_decode_update(&decoder, &length, bytes, strlen(text), text))
        return false;
    if (decoder.bits == 6) /* one digit is left over, which is not even a byte */
        return false;
    *out = (ProtobufCBinaryData){length, bytes};
    return true;
}
