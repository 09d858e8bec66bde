#include "base/table.h"

#include <string.h>
#include <xxhash.h>

/* The slot that holds the key, or the empty one where it would go. */
static uint32_t *probe(const Table *table, const void *key, size_t length, uint32_t hash)
{
    for (size_t i = hash;; i++) {
        uint32_t *slot = &table->slots[i & (table->slot_count - 1)];
        if (!*slot)
            return slot;
        const TableEntry *entry = &table->entries[*slot - 1];
        if (entry->hash == hash && entry->length == length &&
            (length == 0 || memcmp(entry->key, key, length) == 0)) /* an empty key may be NULL */
            return slot;
    }
}

static void grow(Arena *arena, Table *table)
{
    table->slot_count = table->slot_count ? 2 * table->slot_count : 16;
    table->slots = ARENA_ARRAY(arena, uint32_t, table->slot_count);
    table->entries = arena_grow(arena, table->entries, table->slot_count / 2, sizeof(TableEntry));
    for (size_t i = 0; i < table->count; i++) {
        const TableEntry *entry = &table->entries[i];
        *probe(table, entry->key, entry->length, entry->hash) = i + 1;
    }
}

TableEntry *table_find_bytes(const Table *table, const void *key, size_t length)
{
    if (!table->count)
        return NULL;
    uint32_t slot = *probe(table, key, length, XXH3_64bits(key, length));
    return slot ? &table->entries[slot - 1] : NULL;
}

TableEntry *table_insert_bytes(Arena *arena, Table *table, const void *key, size_t length,
                               bool *added)
{
    if (2 * table->count >= table->slot_count)
        grow(arena, table);
    uint32_t hash = XXH3_64bits(key, length), *slot = probe(table, key, length, hash);
    if (added)
        *added = !*slot;
    if (!*slot) {
        table->entries[table->count++] =
            (TableEntry){.key = arena_bytes(arena, key, length), .length = length, .hash = hash};
        *slot = table->count;
    }
    return &table->entries[*slot - 1];
}

TableEntry *table_find(const Table *table, const char *key)
{
    return table_find_bytes(table, key, strlen(key));
}

TableEntry *table_insert(Arena *arena, Table *table, const char *key, bool *added)
{
    return table_insert_bytes(arena, table, key, strlen(key), added);
}

TableEntry *table_find_number(const Table *table, uint64_t key)
{
    return table_find_bytes(table, &key, sizeof(key));
}

TableEntry *table_insert_number(Arena *arena, Table *table, uint64_t key, bool *added)
{
    return table_insert_bytes(arena, table, &key, sizeof(key), added);
}

void *table_get(const Table *table, const char *key)
{
    const TableEntry *entry = table_find(table, key);
    return entry ? entry->value : NULL;
}

void table_put(Arena *arena, Table *table, const char *key, const void *value)
{
    table_insert(arena, table, key, NULL)->value = (void *)value;
}

void *table_obtain(Arena *arena, Table *table, const char *key, size_t size)
{
    TableEntry *entry = table_insert(arena, table, key, NULL);
    if (!entry->value)
        entry->value = arena_allocate(arena, 1, size);
    return entry->value;
}

bool table_add(Arena *arena, Table *table, const char *key)
{
    bool added;
    table_insert(arena, table, key, &added);
    return added;
}

void table_add_all(Arena *arena, Table *table, Strings keys)
{
    FOR_EACH (const char *key, keys)
        table_add(arena, table, key);
}

Strings table_differences(Arena *arena, const Table *a, const Table *b, ValuesDiffer *differ)
{
    Strings keys = {0};
    FOR_EACH_ENTRY (entry, a) {
        const TableEntry *other = table_find(b, entry->key);
        if (!other || differ(entry->value, other->value))
            strings_add(arena, &keys, entry->key);
    }
    FOR_EACH_ENTRY (entry, b)
        if (!table_find(a, entry->key))
            strings_add(arena, &keys, entry->key);
    return keys;
}

Strings table_sorted_keys(Arena *arena, const Table *table)
{
    Strings keys = {0};
    FOR_EACH_ENTRY (entry, table)
        strings_add(arena, &keys, entry->key);
    strings_sort_unique(&keys);
    return keys;
}

const TableEntry *table_find_upwards(const Table *table, const char *path, size_t length)
{
    for (const char *end = path + length; table->count && end && end > path;
         end = memrchr(path, '/', end - path)) {
        const TableEntry *entry = table_find_bytes(table, path, end - path);
        if (entry)
            return entry;
    }
    return NULL;
}
