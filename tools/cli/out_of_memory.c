#include "tools/cli/out_of_memory.h"

#include "base/file.h"

static int exit_status = 1;

void out_of_memory_set_status(int status)
{
    exit_status = status;
}

void out_of_memory(void)
{
    static const char message[] = "spinney: out of memory\n";
    fd_write_all(STDERR_FILENO, message, sizeof(message) - 1);
    _exit(exit_status);
}

void *__real_malloc(size_t size), *__wrap_malloc(size_t size);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size), *__wrap_realloc(void *memory, size_t size);

static void *checked(void *memory, size_t size)
{
    if (!memory && size)
        out_of_memory();
    return memory;
}

void *__wrap_malloc(size_t size)
{
    return checked(__real_malloc(size), size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return checked(__real_calloc(count, size), count && size);
}

void *__wrap_realloc(void *memory, size_t size)
{
    return checked(__real_realloc(memory, size), size);
}
