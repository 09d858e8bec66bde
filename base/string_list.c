#include "base/string_list.h"

#include <stdlib.h>
#include <sys/param.h>
#include <xxhash.h>

#include "base/text.h"

enum {
    LONGEST_NAME = 64
};

bool string_ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string), suffix_length = strlen(suffix);
    return length >= suffix_length && string_equal(string + length - suffix_length, suffix);
}

bool string_ends_with_any(const char *string, Strings suffixes)
{
    FOR_EACH (const char *suffix, suffixes)
        if (string_ends_with(string, suffix))
            return true;
    return false;
}

uint64_t string_hash(uint64_t seed, const char *string)
{
    return XXH3_64bits_withSeed(string, strlen(string), seed);
}

const char *string_hex(Arena *arena, const uint8_t *bytes, size_t length)
{
    Text digits = text_new(arena);
    for (size_t i = 0; i < length; i++)
        text_printf(&digits, "%02x", bytes[i]);
    return digits.bytes;
}

void strings_add(Arena *arena, Strings *list, const char *string)
{
    list->items = arena_grow(arena, list->items, list->count + 2, sizeof(*list->items));
    list->items[list->count++] = string;
    list->items[list->count] = NULL;
}

void strings_addf(Arena *arena, Strings *list, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    strings_add(arena, list, arena_vprintf(arena, format, arguments));
    va_end(arguments);
}

void strings_add_all(Arena *arena, Strings *list, Strings more)
{
    FOR_EACH (const char *string, more)
        strings_add(arena, list, string);
}

Strings strings_concat(Arena *arena, Strings first, Strings second)
{
    Strings both = {0};
    strings_add_all(arena, &both, first);
    strings_add_all(arena, &both, second);
    return both;
}

bool strings_contain(Strings list, const char *string)
{
    FOR_EACH (const char *item, list)
        if (string_equal(item, string))
            return true;
    return false;
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void strings_sort_unique(Strings *list)
{
    if (list->count < 2)
        return;
    qsort(list->items, list->count, sizeof(*list->items), compare_strings);
    size_t kept = 1;
    for (size_t i = 1; i < list->count; i++)
        if (!string_equal(list->items[i], list->items[kept - 1]))
            list->items[kept++] = list->items[i];
    if (kept < list->count)
        list->items[kept] = NULL;
    list->count = kept;
}

Strings strings_split(Arena *arena, const char *string, char separator)
{
    Strings list = {0};
    for (;;) {
        const char *end = strchrnul(string, separator);
        strings_add(arena, &list, arena_bytes(arena, string, end - string));
        if (!*end)
            return list;
        string = end + 1;
    }
}

Strings strings_split_at_nuls(Arena *arena, const char *bytes, size_t length)
{
    Strings list = {0};
    const char *copy = arena_bytes(arena, bytes, length);
    for (const char *word = copy; word < copy + length; word += strlen(word) + 1)
        strings_add(arena, &list, word);
    return list;
}

char *strings_join(Arena *arena, Strings list, const char *separator)
{
    Text text = text_new(arena);
    for (size_t i = 0; i < list.count; i++)
        text_printf(&text, "%s%s", i ? separator : "", list.items[i]);
    return text.bytes;
}

/* Edits from one to the other, where swapping two neighbours is one edit. */
static size_t distance(const char *a, const char *b)
{
    size_t a_length = strnlen(a, LONGEST_NAME), b_length = strnlen(b, LONGEST_NAME);
    size_t cost[LONGEST_NAME + 1][LONGEST_NAME + 1] = {0};
    for (size_t i = 0; i <= LONGEST_NAME; i++)
        cost[i][0] = cost[0][i] = i;
    for (size_t i = 1; i <= a_length; i++) {
        for (size_t j = 1; j <= b_length; j++) {
            size_t best = cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]);
            best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a_length][b_length];
}

const char *strings_nearest(Strings list, const char *typed)
{
    const char *nearest = NULL;
    size_t length = strnlen(typed, LONGEST_NAME);
    size_t best = length / 3 + 2; /* so many edits make it another word */
    FOR_EACH (const char *item, list) {
        size_t edits = distance(typed, item);
        if (length >= 3 && string_after(item, typed))
            edits = MIN(edits, 2); /* an abbreviation */
        if (edits < best) {
            best = edits;
            nearest = item;
        }
    }
    return nearest;
}
