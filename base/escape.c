#include "base/escape.h"

#include <stdbool.h>
#include <string.h>

#include "base/string_list.h"
#include "base/text.h"

/* How many bytes a sequence has, going by its first; or 0 if none begins so. */
static size_t sequence_length(unsigned char first)
{
    if (first < 0xc0 || first > 0xf4)
        return 0;
    if (first >= 0xf0)
        return 4;
    return first >= 0xe0 ? 3 : 2;
}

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
    size_t length = sequence_length(in[0]);
    if (length == 0 || length > available)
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

/* Unicode's Bidi_Control characters, and its separators of lines and paragraphs. */
static bool rearranges_text(uint32_t c)
{
    bool mark = c == 0x061c || c == 0x200e || c == 0x200f;
    return mark || (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

/* The length of the character at `bytes` if a terminal only draws it, else 0. */
static size_t printable_length(const char *bytes)
{
    uint32_t c = 0;
    size_t length = utf8_decode(bytes, strnlen(bytes, 4), &c);
    bool control = c < 0x20 || (c >= 0x7f && c < 0xa0);
    return control || rearranges_text(c) ? 0 : length;
}

static bool is_printable(const char *string)
{
    while (*string) {
        size_t length = printable_length(string);
        if (length == 0)
            return false;
        string += length;
    }
    return true;
}

/* With backslash escapes: for people, or to stand between a shell's $' and '. */
static void add_escaped(Text *text, const char *string, bool for_shell)
{
    while (*string) {
        size_t length = printable_length(string);
        if (for_shell && *string == '\\')
            text_add(text, "\\\\");
        else if (for_shell && *string == '\'')
            text_add(text, "\\x27"); /* not \', so that a shell without $'' still sees one word */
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
    add_escaped(&text, string, false);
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
        Strings pieces = strings_split(arena, string, '\'');
        text_printf(&text, "'%s", strings_join(arena, pieces, "'\\''"));
    } else {
        text_add(&text, "$'");
        add_escaped(&text, string, true);
    }
    text_add_char(&text, '\'');
    return text.bytes;
}

const char *escape_command(Arena *arena, Strings words)
{
    Text text = text_new(arena);
    for (size_t i = 0; i < words.count; i++)
        text_printf(&text, "%s%s", i ? " " : "", escape_for_shell(arena, words.items[i]));
    return text.bytes;
}
