#include "audit/remote/worker/packages.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/path.h"

enum {
    CHUNK_SIZE = 32 << 10
};

/* rpm's database is too large to hash for each action. A copy of an image keeps its size and time.
 */
static uint64_t stamp_of_rpm(void)
{
    static const char *const databases[] = {
        "/usr/lib/sysimage/rpm/rpmdb.sqlite",
        "/usr/lib/sysimage/rpm/Packages.db",
        "/var/lib/rpm/rpmdb.sqlite",
        "/var/lib/rpm/Packages",
    };
    struct stat status;
    FOR_EACH_IN (const char *database, databases, COUNT_OF(databases))
        if (stat(database, &status) == 0)
            return XXH3_64bits_withSeed(&status.st_size, sizeof(status.st_size), status.st_mtime);
    return 0;
}

uint64_t remote_packages_stamp(Arena *arena)
{
    SCOPED_FD int fd =
        open(path_join(arena, packages_dpkg_database(), "status"), O_RDONLY | O_CLOEXEC);
    char chunk[CHUNK_SIZE];
    uint64_t hash = 0;
    for (ssize_t size; fd >= 0 && (size = fd_read_fully(fd, chunk, sizeof(chunk))) > 0;)
        hash = XXH3_64bits_withSeed(chunk, size, hash);
    return hash ?: stamp_of_rpm();
}
