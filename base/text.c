#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

Text text_new(Arena *arena)
{
    return (Text){.arena = arena, .bytes = arena_allocate(arena, 64, 1)};
}

char *text_reserve(Text *text, size_t length)
{
    text->bytes = arena_grow(text->arena, text->bytes, text->length + length + 1, 1);
    return text->bytes + text->length;
}

void text_cut(Text *text, size_t length)
{
    text->length = length;
    text->bytes[length] = '\0';
}

void text_add_bytes(Text *text, const void *bytes, size_t length)
{
    if (length)
        memcpy(text_reserve(text, length), bytes, length);
    text_cut(text, text->length + length);
}

void text_add(Text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

void text_add_char(Text *text, char byte)
{
    text_add_bytes(text, &byte, 1);
}

void text_printf(Text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length < 0)
        arena_exhausted(text->arena);

    va_start(arguments, format);
    vsnprintf(text_reserve(text, length), (size_t)length + 1, format, arguments);
    va_end(arguments);
    text->length += length;
}
