#include "base/escape.h"

#include <stdbool.h>
#include <string.h>

#include "base/text.h"

size_t utf8_decode(const char *bytes, size_t available, uint32_t *code_point)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *in = (const unsigned char *)bytes;
    if (available == 0)
        return 0;
    if (in[0] < 0x80) {
        *code_point = in[0];
        return 1;
    }
    size_t length = in[0] >= 0xf0 ? 4 : in[0] >= 0xe0 ? 3 : 2;
    if (in[0] < 0xc0 || in[0] > 0xf4 || length > available)
        return 0;
    uint32_t value = in[0] & (0x7f >> length);
    for (size_t i = 1; i < length; i++) {
        if ((in[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (in[i] & 0x3f);
    }
    if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    *code_point = value;
    return length;
}

/* The length of the character at `bytes` if a terminal only draws it, else 0. */
static size_t printable_length(const char *bytes)
{
    uint32_t c = 0;
    size_t length = utf8_decode(bytes, strnlen(bytes, 4), &c);
    bool control = c < 0x20 || (c >= 0x7f && c < 0xa0);
    bool reorders = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
    return control || reorders ? 0 : length;
}

static bool is_printable(const char *string)
{
    for (size_t length; *string; string += length)
        if (!(length = printable_length(string)))
            return false;
    return true;
}

static void add_escaped(Text *text, const char *string, const char *also)
{
    while (*string) {
        size_t length = printable_length(string);
        if (strchr(also, *string))
            text_printf(text, "\\%c", *string);
        else if (length)
            text_add_bytes(text, string, length);
        else if (*string == '\n' || *string == '\t')
            text_add(text, *string == '\n' ? "\\n" : "\\t");
        else
            text_printf(text, "\\x%02x", (unsigned char)*string);
        string += length ? length : 1;
    }
}

const char *escape_for_display(Arena *arena, const char *string)
{
    if (is_printable(string))
        return string;
    Text text = text_new(arena);
    add_escaped(&text, string, "");
    return text.bytes;
}

const char *escape_for_shell(Arena *arena, const char *string)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_-+=/.,:@%";
    if (*string && !string[strspn(string, plain)])
        return string;

    Text text = text_new(arena);
    if (is_printable(string)) {
        text_add_char(&text, '\'');
        for (; *string; string++)
            text_add_bytes(&text, *string == '\'' ? "'\\''" : string, *string == '\'' ? 4 : 1);
    } else {
        /* The quote is spelt in hexadecimal, so that a shell without $'' still sees one word. */
        text_add(&text, "$'");
        for (const char *end; *string; string = *end ? end + 1 : end) {
            end = strchrnul(string, '\'');
            add_escaped(&text, arena_bytes(arena, string, end - string), "\\");
            text_add(&text, *end ? "\\x27" : "");
        }
    }
    text_add_char(&text, '\'');
    return text.bytes;
}

const char *escape_command(Arena *arena, const char *const *words, size_t count)
{
    Text text = text_new(arena);
    for (size_t i = 0; i < count; i++)
        text_printf(&text, "%s%s", i ? " " : "", escape_for_shell(arena, words[i]));
    return text.bytes;
}
