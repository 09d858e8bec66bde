#include "bazel/log/latin1.h"

#include <string.h>

#include "base/escape.h"
#include "proto/codec/field.h"

/* Takes one character as a byte, or gives -1 if it is beyond Latin-1. */
static int take_byte(const char **text)
{
    uint32_t code = 0;
    size_t length = utf8_decode(*text, strnlen(*text, 2), &code);
    *text += length;
    return length && code <= 0xff ? (int)code : -1;
}

static bool hides_utf8(const char *text)
{
    while (*text) {
        char bytes[4];
        size_t length = 0;
        for (uint32_t code; !utf8_decode(bytes, length, &code);) {
            int byte = length < sizeof(bytes) ? take_byte(&text) : -1;
            if (byte < 0)
                return false;
            bytes[length++] = byte;
        }
    }
    return true;
}

static void restore_string(char *string)
{
    while ((signed char)*string > 0)
        string++;
    if (!*string || !hides_utf8(string))
        return;
    for (const char *in = string; *in;)
        *string++ = take_byte(&in);
    *string = '\0';
}

void *latin1_restore(void *message)
{
    const ProtobufCMessage *base = message;
    for (size_t i = 0; base && i < base->descriptor->n_fields; i++) {
        Field *field = &base->descriptor->fields[i];
        const void *values;
        size_t count = field_values(base, field, &values);
        for (size_t j = 0; j < count; j++)
            if (field->type == PROTOBUF_C_TYPE_STRING)
                restore_string(((char *const *)values)[j]);
            else if (field->type == PROTOBUF_C_TYPE_MESSAGE)
                latin1_restore(((void *const *)values)[j]);
    }
    return message;
}
