/* For LD_PRELOAD: allocation number $FAIL_ALLOCATION fails, and descriptor 3 is told so. */
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);

static bool is_due(void)
{
    static long count;
    const char *due = getenv("FAIL_ALLOCATION");
    if (!due || ++count != strtol(due, NULL, 10))
        return false;
    bool told = write(3, "failed", 6) > 0;
    errno = ENOMEM;
    return told;
}

void *malloc(size_t size)
{
    return is_due() ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return is_due() ? NULL : __libc_calloc(count, size);
}

void *realloc(void *memory, size_t size)
{
    return is_due() ? NULL : __libc_realloc(memory, size);
}
