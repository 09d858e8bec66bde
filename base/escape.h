/* Keeps users' bytes as text, wherever they are shown. */
#pragma once

#include <stdint.h>

#include "base/string_list.h"

/* The length of the valid UTF-8 sequence at `bytes`, with its code point; or 0 if it is not one. */
size_t utf8_decode(const char *bytes, size_t available, uint32_t *code_point);

/*
 * For a terminal or a log: one line of valid UTF-8, in which control characters, marks that
 * reorder text and invalid bytes appear as \n, \t or \xNN. For people; it cannot be reversed.
 */
const char *escape_for_display(Arena *arena, const char *string);

/* One shell word that means exactly these bytes, and is safe to display. */
const char *escape_for_shell(Arena *arena, const char *string);

/* A command line of such words. */
const char *escape_command(Arena *arena, Strings words);
