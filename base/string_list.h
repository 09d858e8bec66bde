/* Strings of bytes, and lists of them. Nothing here depends on the locale. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/list.h"

/* A zeroed list is empty. It borrows its strings, and `items` ends with NULL once it has any. */
typedef LIST(const char *) Strings;

/* A list that is written out, and lives as long as its block: STRINGS("a", "b"). It cannot grow. */
#define STRINGS(...)                                                                               \
    ((Strings){(const char *[]){__VA_ARGS__, NULL}, COUNT_OF(((const char *[]){__VA_ARGS__}))})

/* An array, to be read as a list. */
#define STRINGS_IN(array) ((Strings){(const char **)(array), COUNT_OF(array)})

static inline bool string_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

/* What follows `prefix` in `string`, or NULL if it does not start so. */
static inline const char *string_after(const char *string, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(string, prefix, length) == 0 ? string + length : NULL;
}

bool string_ends_with(const char *string, const char *suffix);
bool string_ends_with_any(const char *string, Strings suffixes);

/* XXH3-64. Give an earlier hash as the seed to hash several strings, or else 0. */
uint64_t string_hash(uint64_t seed, const char *string);

/* Two lower-case hexadecimal digits for each byte. */
const char *string_hex(Arena *arena, const uint8_t *bytes, size_t length);

void strings_add(Arena *arena, Strings *list, const char *string);
void strings_addf(Arena *arena, Strings *list, const char *format, ...) PRINTF_LIKE(3);
void strings_add_all(Arena *arena, Strings *list, Strings more);

bool strings_contain(Strings list, const char *string);
#define STRING_AMONG(string, array) strings_contain(STRINGS_IN(array), string)

/* For a message's repeated field of strings. */
#define STRINGS_OF(message, field) ((Strings){(message)->field, (message)->n_##field})
#define FIELD_HAS(message, field, string) strings_contain(STRINGS_OF(message, field), string)

/* A new list. */
Strings strings_concat(Arena *arena, Strings first, Strings second);

/* Sorts by bytes and drops repeats. */
void strings_sort_unique(Strings *list);

/* The pieces between separators, or those that each end with a NUL. Empty ones are included. */
Strings strings_split(Arena *arena, const char *string, char separator);
Strings strings_split_at_nuls(Arena *arena, const char *bytes, size_t length);
char *strings_join(Arena *arena, Strings list, const char *separator);

/* The item that `typed` is most likely a misspelling of, or NULL if none is close. */
const char *strings_nearest(Strings list, const char *typed);
