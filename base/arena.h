/*
 * Memory that is released all at once: what lives as long as an action lives in its arena.
 *
 * Allocation never returns NULL. When memory runs out, the arena calls its owner's `exhausted`,
 * which must not return; without one it aborts. A zeroed Arena is ready for use.
 */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#include "base/scope.h"

typedef struct Arena {
    void (*exhausted)(void);
    struct ArenaBlock *blocks;
    char *next, *end;
    size_t size; /* bytes taken from the system */
} Arena;

#define SCOPED_ARENA SCOPED(arena_release)

/* An empty arena that fails as `model` does: `SCOPED_ARENA Arena scratch = arena_like(arena);` */
Arena arena_like(const Arena *model);

/* Frees everything. The arena can be used again. */
void arena_release(Arena *arena);

/* Makes all of `from` live as long as `arena`, and leaves `from` empty. */
void arena_adopt(Arena *arena, Arena *from);

/* Fails in the arena's way, on behalf of a library whose own allocation failed. */
_Noreturn void arena_exhausted(const Arena *arena);

/* Zeroed memory for `count` objects, aligned to 8 bytes. */
void *arena_allocate(Arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));

/* Like realloc, for NULL or memory from arena_allocate. Growth is geometric; new room is zero. */
void *arena_grow(Arena *arena, void *memory, size_t count, size_t size)
    __attribute__((returns_nonnull));

#define ARENA_NEW(arena, Type) ((Type *)arena_allocate(arena, 1, sizeof(Type)))
#define ARENA_ARRAY(arena, Type, count) ((Type *)arena_allocate(arena, count, sizeof(Type)))

/* Appends to an array that is NULL or from an arena, such as a message's repeated field. */
#define ARENA_PUSH(arena, array, count, ...)                                                       \
    ((array) = arena_grow(arena, array, (count) + 1, sizeof(*(array))),                            \
     (array)[count] = (__VA_ARGS__), (void)(count)++)

/* qsort for an array of pointers, such as a repeated field, which is NULL when it is empty. */
void sort_pointers(void *array, size_t count, int (*compare)(const void *, const void *));

/* Copies, each with a NUL at its end. */
char *arena_bytes(Arena *arena, const void *bytes, size_t length) __attribute__((returns_nonnull));
char *arena_string(Arena *arena, const char *string) __attribute__((returns_nonnull));
char *arena_printf(Arena *arena, const char *format, ...) PRINTF_LIKE(2)
    __attribute__((returns_nonnull));
char *arena_vprintf(Arena *arena, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0), returns_nonnull));
