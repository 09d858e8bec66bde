#include "audit/index/state.h"

#include <ctype.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/string_list.h"
#include "bazel/names/exec_root.h"

enum {
    READ_SIZE = 64 << 10,
    /* A second change within one tick of a file system's clock leaves the status as it was. */
    FINE_TICK_MICROS = 10 * 1000,
    COARSE_TICK_MICROS = 2 * 1000 * 1000,
};

const char *state_path(Arena *arena, const Places *places, const ObservedInput *input)
{
    switch (input->place) {
    case OBSERVED_INPUT__PLACE__WORKSPACE:
        return path_join(arena, places->workspace, input->path);
    case OBSERVED_INPUT__PLACE__OUTPUT_BASE:
        return path_join(arena, places->output_base, input->path);
    case OBSERVED_INPUT__PLACE__HOME:
        return path_join(arena, *places->home ? places->home : "/dev/null", input->path);
    default:
        return input->path;
    }
}

const char *state_display(Arena *arena, const ObservedInput *input)
{
    if (input->place == OBSERVED_INPUT__PLACE__HOME)
        return path_join(arena, "~", input->path);
    const char *exec_root = path_beneath(input->path, BAZEL_EXEC_ROOTS);
    const char *within = exec_root ? strchr(exec_root, '/') : NULL;
    if (input->place == OBSERVED_INPUT__PLACE__OUTPUT_BASE && within)
        return within + 1;
    return *input->path ? input->path : ".";
}

static uint64_t inode_of(const struct stat *status)
{
    const uint64_t numbers[] = {status->st_dev, status->st_ino};
    return XXH3_64bits(numbers, sizeof(numbers));
}

static uint64_t stamp_of(const struct stat *status)
{
    const int64_t numbers[] = {status->st_size, status->st_ctim.tv_sec, status->st_ctim.tv_nsec,
                               status->st_mtim.tv_sec, status->st_mtim.tv_nsec};
    return XXH3_64bits_withSeed(numbers, sizeof(numbers), inode_of(status));
}

uint64_t state_stamp(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? stamp_of(&status) : 0;
}

bool state_is_at(const Sighting *sighting, const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && inode_of(&status) == sighting->inode;
}

static uint64_t state_of_status(const struct stat *status)
{
    if (!S_ISREG(status->st_mode))
        return S_ISDIR(status->st_mode) ? STATE_FOLDER : STATE_SPECIAL;
    return XXH3_64bits_withSeed(&status->st_size, sizeof(status->st_size),
                                status->st_mode & S_IXUSR);
}

/* Opening a device can have effects, so the file is first only pinned, and then examined. */
static int open_plain(Arena *arena, const char *path, const struct stat *expected)
{
    static const long made_up[] = {PROC_SUPER_MAGIC, SYSFS_MAGIC, DEBUGFS_MAGIC, TRACEFS_MAGIC};
    SCOPED_FD int pinned = open(path, O_PATH | O_CLOEXEC);
    struct stat status;
    struct statfs system;
    if (pinned < 0 || fstat(pinned, &status) < 0 || fstatfs(pinned, &system) < 0 ||
        (status.st_mode & S_IFMT) != (expected->st_mode & S_IFMT))
        return -1;
    for (size_t i = 0; i < COUNT_OF(made_up); i++)
        if (system.f_type == made_up[i])
            return -1;
    return open(arena_printf(arena, "/proc/self/fd/%d", pinned), O_RDONLY | O_CLOEXEC);
}

static uint64_t hash_contents(Arena *arena, const char *path, const struct stat *status)
{
    static char buffer[READ_SIZE];
    SCOPED_FD int fd = open_plain(arena, path, status);
    uint64_t hash = status->st_mode & S_IXUSR;
    for (ssize_t size = READ_SIZE; size == READ_SIZE;) {
        if (fd < 0 || (size = fd_read_fully(fd, buffer, READ_SIZE)) < 0)
            return STATE_UNREADABLE;
        hash = XXH3_64bits_withSeed(buffer, size, hash);
    }
    return hash;
}

static bool can_be_imported(const struct dirent *entry)
{
    if (string_ends_with_any(entry->d_name, STRINGS(".py", ".pyc", ".so", ".pth")))
        return true;
    for (const char *byte = entry->d_name; *byte; byte++)
        if (isascii(*byte) && !isalnum(*byte) && *byte != '_')
            return false;
    return entry->d_type != DT_REG;
}

/* Python and Bazel leave these behind, and whether they are there yet is chance. */
static bool is_by_product(Arena *arena, DIR *folder, const struct dirent *entry)
{
    if (strings_contain(STRINGS(".", "..", "__pycache__"), entry->d_name))
        return true;
    if (!string_after(entry->d_name, "bazel-"))
        return false;
    const char *target = file_read_link(arena, dirfd(folder), entry->d_name);
    return target && strstr(target, "/" BAZEL_EXEC_ROOTS "/");
}

/* The entries' hashes are summed, since their order is the file system's. */
static uint64_t hash_entries(Arena *arena, const char *path, const struct stat *status,
                             bool only_modules)
{
    SCOPED_FD int fd = open_plain(arena, path, status);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder)
        return STATE_UNREADABLE;
    fd_take(&fd);
    uint64_t sum = XXH3_64bits("", 0);
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (!is_by_product(arena, folder, entry) && (!only_modules || can_be_imported(entry)))
            sum +=
                XXH3_64bits_withSeed(entry->d_name, strlen(entry->d_name), entry->d_type == DT_DIR);
    closedir(folder);
    return sum;
}

static bool needs_reading(ObservedInput__Aspect aspect, const struct stat *status)
{
    if (aspect == OBSERVED_INPUT__ASPECT__CONTENTS)
        return S_ISREG(status->st_mode);
    if (aspect == OBSERVED_INPUT__ASPECT__LINK)
        return S_ISLNK(status->st_mode);
    return S_ISDIR(status->st_mode) &&
           (aspect == OBSERVED_INPUT__ASPECT__ENTRIES || aspect == OBSERVED_INPUT__ASPECT__MODULES);
}

static uint64_t read_state(Arena *arena, ObservedInput__Aspect aspect, const char *path,
                           const struct stat *status)
{
    if (aspect == OBSERVED_INPUT__ASPECT__CONTENTS)
        return hash_contents(arena, path, status);
    if (aspect != OBSERVED_INPUT__ASPECT__LINK)
        return hash_entries(arena, path, status, aspect == OBSERVED_INPUT__ASPECT__MODULES);
    const char *target = file_read_link(arena, AT_FDCWD, path);
    return target ? XXH3_64bits(target, strlen(target)) : STATE_UNREADABLE;
}

static int64_t changed_at(const struct stat *status)
{
    return (int64_t)status->st_ctim.tv_sec * 1000000 + status->st_ctim.tv_nsec / 1000;
}

bool state_changed_since(const Sighting *sighting, int64_t unix_micros)
{
    int64_t tick = sighting->changed_micros % 1000000 ? FINE_TICK_MICROS : COARSE_TICK_MICROS;
    return sighting->changed_micros + tick >= unix_micros;
}

void state_look(Arena *arena, const Places *places, const ObservedInput *input, Sighting *sighting)
{
    const char *path = state_path(arena, places, input);
    int flags = input->aspect == OBSERVED_INPUT__ASPECT__LINK ? AT_SYMLINK_NOFOLLOW : 0;
    struct stat status;
    if (fstatat(AT_FDCWD, path, &status, flags) < 0) {
        *sighting = (Sighting){.state = errno == EACCES ? STATE_UNREADABLE : STATE_ABSENT};
        return;
    }
    sighting->inode = inode_of(&status);
    sighting->changed_micros = changed_at(&status);
    if (!needs_reading(input->aspect, &status)) {
        bool is_twin = input->aspect == OBSERVED_INPUT__ASPECT__TWIN;
        sighting->state =
            is_twin && S_ISREG(status.st_mode) ? STATE_FILE : state_of_status(&status);
        sighting->stamp = 0;
    } else if (sighting->stamp != stamp_of(&status)) {
        bool at_rest = !state_changed_since(sighting, clock_wall_micros());
        sighting->state = read_state(arena, input->aspect, path, &status);
        sighting->stamp = at_rest && sighting->state != STATE_UNREADABLE ? stamp_of(&status) : 0;
        /* It may have changed while it was read. */
        if (fstatat(AT_FDCWD, path, &status, flags) == 0)
            sighting->changed_micros = changed_at(&status);
    }
}
