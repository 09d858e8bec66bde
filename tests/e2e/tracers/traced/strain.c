/* strain WAY [COUNT]: does what is hard on a tracer. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int miss(long first, long count, long distinct)
{
    char name[64];
    for (long i = first; i < first + count; i++) {
        sprintf(name, "absent/header-%ld.h", i % distinct);
        if (access(name, F_OK) == 0)
            return 1;
    }
    return 0;
}

static int distinct_misses(long count)
{
    return miss(0, count, count);
}

/* After each batch, which fills under half of the ring, it prints a line and waits for one. */
static int paced_misses(long count)
{
    const long batch = 5000;
    char byte = '\n';
    for (long first = 0; first < count; first += batch)
        if (miss(first, batch, count) || write(1, &byte, 1) != 1 || read(0, &byte, 1) != 1)
            return 1;
    return 0;
}

static int repeated_misses(long count)
{
    return miss(0, count, 10);
}

/* A whole pass, of many system calls; one that is given up; and another whole one. */
static int list_thrice(long unused)
{
    (void)unused;
    char entries[64];
    int fd = open("/usr/bin", O_RDONLY | O_DIRECTORY);
    for (int pass = 0; pass < 3; pass++) {
        while (getdents64(fd, entries, sizeof(entries)) > 0 && pass != 1)
            continue;
        lseek(fd, 0, SEEK_SET);
    }
    return 0;
}

static int go_deep(long levels)
{
    char name[201] = {0};
    memset(name, 'd', sizeof(name) - 1);
    for (; levels; levels--)
        if (mkdir(name, 0755) < 0 || chdir(name) < 0)
            return 1;
    return miss(0, 1, 1);
}

static int call_as_32_bit(long unused)
{
    (void)unused;
#ifdef __x86_64__
    long number = 20; /* getpid */
    __asm__ volatile("int $0x80" : "+a"(number) : : "r8", "r9", "r10", "r11", "memory");
    return 0;
#else
    return 77;
#endif
}

static int set_up_uring(long unused)
{
    (void)unused;
    char parameters[120] = {0};
    return syscall(SYS_io_uring_setup, 1, parameters) < 0 ? errno : 0;
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        int (*run)(long count);
    } ways[] = {
        {"distinct", distinct_misses}, {"repeated", repeated_misses},
        {"list", list_thrice},         {"deep", go_deep},
        {"32-bit", call_as_32_bit},    {"uring", set_up_uring},
        {"paced", paced_misses},
    };
    for (size_t i = 0; count > 1 && i < sizeof(ways) / sizeof(*ways); i++)
        if (strcmp(arguments[1], ways[i].name) == 0)
            return ways[i].run(count > 2 ? strtol(arguments[2], NULL, 10) : 0);
    return 2;
}
