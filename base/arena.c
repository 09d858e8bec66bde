#include "base/arena.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

typedef struct ArenaBlock {
    struct ArenaBlock *next;
    size_t mapped; /* its size, or 0 if it came from calloc */
    char bytes[];
} ArenaBlock;

enum {
    ALIGNMENT = 8,
    FIRST_BLOCK = 16 << 10,
    HUGE_PAGE = 2 << 20,
    LARGEST_BLOCK = 2 * HUGE_PAGE - sizeof(ArenaBlock),
};

Arena arena_like(const Arena *model)
{
    return (Arena){.exhausted = model->exhausted};
}

void arena_release(Arena *arena)
{
    int saved = errno;
    for (ArenaBlock *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        if (block->mapped)
            munmap(block, block->mapped);
        else
            free(block);
    }
    *arena = arena_like(arena);
    errno = saved;
}

void arena_adopt(Arena *arena, Arena *from)
{
    ArenaBlock **end = &from->blocks;
    while (*end)
        end = &(*end)->next;
    *end = arena->blocks;
    arena->blocks = from->blocks;
    arena->size += from->size;
    *from = arena_like(from);
}

void arena_exhausted(const Arena *arena)
{
    if (arena->exhausted)
        arena->exhausted();
    abort();
}

/*
 * A large action spends more time in page faults than in anything else, unless its pages are huge.
 * Since Linux 6.7 a mapping of whole huge pages is also aligned to them.
 */
static ArenaBlock *map_block(size_t size)
{
    size = (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    ArenaBlock *block =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED)
        return NULL;
    madvise(block, size, MADV_HUGEPAGE); /* only advice */
    block->mapped = size;
    return block;
}

static char *add_block(Arena *arena, size_t size)
{
    int saved = errno;
    size_t whole = sizeof(ArenaBlock) + size;
    ArenaBlock *block = whole < HUGE_PAGE ? calloc(1, whole) : map_block(whole);
    if (!block)
        arena_exhausted(arena);
    block->next = arena->blocks;
    arena->blocks = block;
    arena->size += size;
    errno = saved;
    return block->bytes;
}

static size_t next_block_size(const Arena *arena)
{
#ifdef __SANITIZE_ADDRESS__
    (void)arena;
    return 0; /* a block for each object, so that the sanitizer sees its bounds */
#else
    if (arena->size < FIRST_BLOCK)
        return FIRST_BLOCK;
    /* Clearing a huge page would cost an ordinary action more than it saves. */
    return arena->size < HUGE_PAGE ? arena->size : LARGEST_BLOCK;
#endif
}

static char *take(Arena *arena, size_t size, size_t alignment)
{
    size_t padding = -(uintptr_t)arena->next & (alignment - 1);
    if (!arena->next || padding + size > (size_t)(arena->end - arena->next)) {
        size_t block_size = next_block_size(arena);
        if (size > block_size / 2)
            return add_block(arena, size);
        arena->next = add_block(arena, block_size);
        arena->end = arena->next + block_size;
        padding = 0;
    }
    char *memory = arena->next + padding;
    arena->next = memory + size;
    return memory;
}

static size_t product(const Arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 4)
        arena_exhausted(arena);
    return bytes;
}

/* The size stands before the memory, so that any array can grow without a capacity beside it. */
void *arena_allocate(Arena *arena, size_t count, size_t size)
{
    size_t bytes = product(arena, count, size);
    size_t *header = (size_t *)take(arena, sizeof(*header) + bytes, ALIGNMENT);
    *header = bytes;
    return header + 1;
}

void *arena_grow(Arena *arena, void *memory, size_t count, size_t size)
{
    size_t needed = product(arena, count, size);
    if (!memory)
        return arena_allocate(arena, needed, 1);
    size_t held = ((size_t *)memory)[-1];
    if (needed <= held)
        return memory;
    return memcpy(arena_allocate(arena, needed > 2 * held ? needed : 2 * held, 1), memory, held);
}

void sort_pointers(void *array, size_t count, int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(array, count, sizeof(void *), compare);
}

char *arena_bytes(Arena *arena, const void *bytes, size_t length)
{
    char *copy = take(arena, length + 1, 1);
    return length ? memcpy(copy, bytes, length) : copy;
}

char *arena_string(Arena *arena, const char *string)
{
    return arena_bytes(arena, string, strlen(string));
}

char *arena_vprintf(Arena *arena, const char *format, va_list arguments)
{
    char brief[256];
    va_list copy;
    va_copy(copy, arguments);
    int length = vsnprintf(brief, sizeof(brief), format, copy);
    va_end(copy);
    if (length < 0)
        arena_exhausted(arena);
    if ((size_t)length < sizeof(brief))
        return arena_bytes(arena, brief, length);

    char *string = take(arena, (size_t)length + 1, 1);
    vsnprintf(string, (size_t)length + 1, format, arguments);
    return string;
}

char *arena_printf(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *string = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return string;
}
