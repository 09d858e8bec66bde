/*
 * Preloaded into the programs of a rerun, to change what no namespace can: the wall clock, the
 * order of a folder's entries, and the number of processors that sysconf reports.
 *
 * libfaketime does the first of these, but it would have to be installed on every host, and it
 * calls dlsym from clock_gettime, which deadlocks in allocators that read the clock as they start.
 * Here the clock and stat go straight to the kernel. Nothing is linked, so that the library loads
 * with any release of the C library.
 */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "audit/experiment/preload/settings.h"

// The C library's headers give these functions' parameters names that are reserved to it.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

/* On a 64-bit machine NAME64 is NAME, with a type of another name. */
#define ALSO_NAMED(other, name) __asm__(".globl " #other "\n.set " #other ", " #name)

static const volatile PreloadSettings settings = {.mark = PRELOAD_MARK};

int clock_gettime(clockid_t clock, struct timespec *now)
{
    int result = syscall(SYS_clock_gettime, clock, now);
    if (result < 0 || (clock != CLOCK_REALTIME && clock != CLOCK_REALTIME_COARSE))
        return result;
    if (settings.frozen_at)
        *now = (struct timespec){.tv_sec = settings.frozen_at};
    now->tv_sec += settings.clock_shift;
    return 0;
}

time_t time(time_t *out)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if (out)
        *out = now.tv_sec;
    return now.tv_sec;
}

int timespec_get(struct timespec *now, int base)
{
    return base == TIME_UTC && clock_gettime(CLOCK_REALTIME, now) == 0 ? base : 0;
}

/* The header says that `out` is never NULL, but the kernel allows it. */
__attribute__((used)) static int get_time_of_day(struct timeval *out, void *zone)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if (out)
        TIMESPEC_TO_TIMEVAL(out, &now);
    return zone ? syscall(SYS_gettimeofday, NULL, zone) : 0;
}
ALSO_NAMED(gettimeofday, get_time_of_day);

static int is_frozen(int64_t seconds, int64_t nanoseconds)
{
    return seconds >= settings.started / 1000000000 &&
           (__int128)seconds * 1000000000 + nanoseconds >= settings.started;
}

/* Staging and reading set a file's other two times, so those always stand still. */
int fstatat(int dir, const char *path, struct stat *status, int flags)
{
    int result = syscall(SYS_newfstatat, dir, path, status, flags);
    if (result < 0 || !settings.frozen_at)
        return result;
    status->st_atim = status->st_ctim = (struct timespec){.tv_sec = settings.frozen_at};
    if (is_frozen(status->st_mtim.tv_sec, status->st_mtim.tv_nsec))
        status->st_mtim = status->st_ctim;
    return 0;
}
ALSO_NAMED(fstatat64, fstatat);

int stat(const char *path, struct stat *status)
{
    return fstatat(AT_FDCWD, path, status, 0);
}
ALSO_NAMED(stat64, stat);

int lstat(const char *path, struct stat *status)
{
    return fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}
ALSO_NAMED(lstat64, lstat);

int fstat(int fd, struct stat *status)
{
    return fstatat(fd < 0 ? -1 : fd, "", status, AT_EMPTY_PATH); /* never AT_FDCWD */
}
ALSO_NAMED(fstat64, fstat);

int statx(int dir, const char *path, int flags, unsigned mask, struct statx *status)
{
    int result = syscall(SYS_statx, dir, path, flags, mask, status);
    if (result < 0 || !settings.frozen_at)
        return result;
    struct statx_timestamp frozen = {.tv_sec = settings.frozen_at};
    status->stx_atime = status->stx_btime = status->stx_ctime = frozen;
    if (is_frozen(status->stx_mtime.tv_sec, status->stx_mtime.tv_nsec))
        status->stx_mtime = frozen;
    return 0;
}

/* A program built against glibc 2.32 or older calls these instead, with a version first. */
__attribute__((used)) static int old_stat(int version, const char *path, struct stat *status)
{
    (void)version;
    return stat(path, status);
}
ALSO_NAMED(__xstat, old_stat);
ALSO_NAMED(__xstat64, old_stat);

__attribute__((used)) static int old_lstat(int version, const char *path, struct stat *status)
{
    (void)version;
    return lstat(path, status);
}
ALSO_NAMED(__lxstat, old_lstat);
ALSO_NAMED(__lxstat64, old_lstat);

__attribute__((used)) static int old_fstat(int version, int fd, struct stat *status)
{
    (void)version;
    return fstat(fd, status);
}
ALSO_NAMED(__fxstat, old_fstat);
ALSO_NAMED(__fxstat64, old_fstat);

long libc_sysconf(int name) __asm__("__sysconf");

long sysconf(int name)
{
    if (settings.cpu_count && (name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF))
        return settings.cpu_count;
    return libc_sysconf(name);
}

int get_nprocs(void)
{
    return settings.cpu_count ?: ((int (*)(void))dlsym(RTLD_NEXT, "get_nprocs"))();
}

/* All the entries of an open folder, read at its first readdir. */
typedef struct {
    struct dirent **entries;
    size_t count, next;
} Listing;

enum {
    MOST_DESCRIPTORS = 4096 /* a folder opened beyond these keeps its own order */
};

static Listing *listings[MOST_DESCRIPTORS];

static struct dirent *libc_readdir(DIR *dir)
{
    static struct dirent *(*next)(DIR *);
    if (!next)
        next = dlsym(RTLD_NEXT, "readdir");
    return next(dir);
}

/* Some programs pass over the first two entries, so "." and ".." stay in front. */
static int rank_dots(const char *name)
{
    if (strcmp(name, ".") == 0)
        return 0;
    return strcmp(name, "..") == 0 ? 1 : 2;
}

static int compare_entries(const void *left, const void *right)
{
    const char *a = (*(struct dirent *const *)left)->d_name;
    const char *b = (*(struct dirent *const *)right)->d_name;
    if (rank_dots(a) != rank_dots(b))
        return rank_dots(a) - rank_dots(b);
    return settings.listing_order < 0 ? strcmp(b, a) : strcmp(a, b);
}

static void forget_listing(int fd)
{
    Listing *listing = fd >= 0 && fd < MOST_DESCRIPTORS ? listings[fd] : NULL;
    if (!listing)
        return;
    listings[fd] = NULL;
    for (size_t i = 0; i < listing->count; i++)
        free(listing->entries[i]);
    free(listing->entries);
    free(listing);
}

static int add_entry(Listing *listing, const struct dirent *entry)
{
    if ((listing->count & (listing->count - 1)) == 0) { /* it is full at each power of two */
        void *larger = realloc(listing->entries, (2 * listing->count + 1) * sizeof(void *));
        if (!larger)
            return -1;
        listing->entries = larger;
    }
    /* A caller may copy a whole struct dirent, which is longer than most entries. */
    struct dirent *copy = calloc(1, sizeof(*copy) + entry->d_reclen);
    if (!copy)
        return -1;
    listing->entries[listing->count++] = memcpy(copy, entry, entry->d_reclen);
    return 0;
}

static Listing *read_listing(DIR *dir, int fd)
{
    Listing *listing = listings[fd] = calloc(1, sizeof(*listing));
    if (!listing)
        return NULL;
    int saved = errno;
    errno = 0;
    for (const struct dirent *entry; (entry = libc_readdir(dir)) && add_entry(listing, entry) == 0;)
        errno = 0;
    if (errno) {
        forget_listing(fd);
        return NULL;
    }
    if (listing->count)
        qsort(listing->entries, listing->count, sizeof(void *), compare_entries);
    errno = saved;
    return listing;
}

struct dirent *readdir(DIR *dir)
{
    int fd = dirfd(dir);
    if (fd < 0 || fd >= MOST_DESCRIPTORS)
        return libc_readdir(dir);
    Listing *listing = listings[fd] ?: read_listing(dir, fd);
    return listing && listing->next < listing->count ? listing->entries[listing->next++] : NULL;
}
ALSO_NAMED(readdir64, readdir);

void rewinddir(DIR *dir)
{
    forget_listing(dirfd(dir));
    ((void (*)(DIR *))dlsym(RTLD_NEXT, "rewinddir"))(dir);
}

int closedir(DIR *dir)
{
    forget_listing(dirfd(dir));
    return ((int (*)(DIR *))dlsym(RTLD_NEXT, "closedir"))(dir);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
