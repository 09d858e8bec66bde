/* A growing run of bytes in an arena. Library code writes reports into one and never prints. */
#pragma once

#include "base/arena.h"

typedef struct {
    Arena *arena;
    char *bytes; /* never NULL, and always followed by a NUL */
    size_t length;
} Text;

Text text_new(Arena *arena);
void text_add(Text *text, const char *string);
void text_add_bytes(Text *text, const void *bytes, size_t length);
void text_add_char(Text *text, char byte);
void text_printf(Text *text, const char *format, ...) PRINTF_LIKE(2);

/* Room for `length` more bytes at the end. Fill some, then set the new length with text_cut. */
char *text_reserve(Text *text, size_t length);
void text_cut(Text *text, size_t length);
