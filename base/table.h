/*
 * A hash table from runs of bytes to pointers, in an arena. A zeroed Table is empty.
 * Keys are copied, and `entries` lists them in the order of insertion. Nothing is ever removed.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/string_list.h"

typedef struct {
    const char *key; /* followed by a NUL */
    uint32_t length, hash;
    union { /* zero in a new entry */
        void *value;
        size_t number;
    };
} TableEntry;

typedef struct {
    TableEntry *entries;
    size_t count;
    uint32_t *slots; /* 1 + an index into entries, or 0 */
    size_t slot_count;
} Table;

/* In the order of insertion, including entries that the loop adds. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH_ENTRY(entry, table)                                                               \
    FOR_EACH_IN (TableEntry *entry, (table)->entries, (table)->count)
/* NOLINTEND(bugprone-macro-parentheses) */

/* An entry's address holds until the next insertion. `added` may be NULL. */
TableEntry *table_find_bytes(const Table *table, const void *key, size_t length);
TableEntry *table_insert_bytes(Arena *arena, Table *table, const void *key, size_t length,
                               bool *added);

/* The same, for keys that are strings. */
TableEntry *table_find(const Table *table, const char *key);
TableEntry *table_insert(Arena *arena, Table *table, const char *key, bool *added);

/* The same, for keys that are numbers. */
TableEntry *table_find_number(const Table *table, uint64_t key);
TableEntry *table_insert_number(Arena *arena, Table *table, uint64_t key, bool *added);

/* The value under `key`, or NULL. */
void *table_get(const Table *table, const char *key);
void table_put(Arena *arena, Table *table, const char *key, const void *value);

/* The value under `key`. If there is none, `size` zeroed bytes are put there first. */
void *table_obtain(Arena *arena, Table *table, const char *key, size_t size);

/* For keys that are paths: the entry for the first `length` bytes of one, or else for the nearest
 * folder above. NULL if there is none. */
const TableEntry *table_find_upwards(const Table *table, const char *path, size_t length);

/* For a table used as a set: adds `key`, and says whether it was new. */
bool table_add(Arena *arena, Table *table, const char *key);
void table_add_all(Arena *arena, Table *table, Strings keys);

/* The keys that only one table has, or whose values `differ`: first those of `a`, in its order. */
typedef bool ValuesDiffer(const void *a, const void *b);
Strings table_differences(Arena *arena, const Table *a, const Table *b, ValuesDiffer *differ);

/* Keys that are strings, sorted by bytes. The list borrows them. */
Strings table_sorted_keys(Arena *arena, const Table *table);
