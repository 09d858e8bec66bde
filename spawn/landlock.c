/* The backend for hosts without user namespaces: outside writes are refused, and no more. */
#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/path.h"
#include "spawn/launch.h"
#include "spawn/policy/downgrade.h"

#ifndef LANDLOCK_ACCESS_FS_REFER
#define LANDLOCK_ACCESS_FS_REFER (1ULL << 13)
#endif
#ifndef LANDLOCK_ACCESS_FS_TRUNCATE
#define LANDLOCK_ACCESS_FS_TRUNCATE (1ULL << 14)
#endif

#define FILE_WRITES (LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_TRUNCATE)
#define ALL_WRITES                                                                                 \
    (FILE_WRITES | LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE |                \
     LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG |    \
     LANDLOCK_ACCESS_FS_MAKE_SOCK | LANDLOCK_ACCESS_FS_MAKE_FIFO | LANDLOCK_ACCESS_FS_MAKE_BLOCK | \
     LANDLOCK_ACCESS_FS_MAKE_SYM | LANDLOCK_ACCESS_FS_REFER)

/* Version 1 refuses every rename between folders, which few builds survive. */
enum {
    OLDEST_USABLE = 2,
    FIRST_WITH_TRUNCATE = 3
};

static int kernel_version(void)
{
    return syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

/* Landlock's rules only add rights, so none can take back part of a writable folder. */
static void note_left_writable(Arena *arena, Confinement *confinement, const char *path)
{
    const char *real = path_resolve(arena, path);
    bool writable = confinement->host == CONFINEMENT__HOST__WRITABLE;
    for (size_t i = 0; !writable && i < confinement->n_writable; i++)
        writable = path_beneath(real, path_resolve(arena, confinement->writable[i])) != NULL;
    if (writable)
        downgrade_note(arena, confinement, path, "writable",
                       "the landlock backend cannot protect what lies beneath a writable path");
}

/* The first thing asked for that only a mount can do, or NULL. */
static const char *need_for_mounts(const Confinement *confinement)
{
    if (confinement->host == CONFINEMENT__HOST__ABSENT)
        return "leave out the host";
    if (confinement->n_hidden)
        return "hide a path";
    if (confinement->n_tmpfs)
        return "mount a tmpfs";
    return confinement->n_binds ? "bind a path" : NULL;
}

int landlock_adapt(Arena *arena, Confinement *confinement, Error *error)
{
    const char *impossible = need_for_mounts(confinement);
    if (impossible)
        return error_set(error, ENOTSUP, "the landlock backend has no mounts, so it cannot %s",
                         impossible);

    const char *why = "the landlock backend has no namespaces";
    if (confinement->network != CONFINEMENT__NETWORK__SHARED)
        downgrade_note(arena, confinement, "network", "shared", why);
    if (confinement->identity != CONFINEMENT__IDENTITY__CALLER)
        downgrade_note(arena, confinement, "identity", "caller", why);
    if (confinement->fake_hostname)
        downgrade_note(arena, confinement, "fake_hostname", "false", why);
    if (*confinement->host_name)
        downgrade_note(arena, confinement, "host_name", "", why);
    FOR_EACH_OF (const char *path, confinement, readable)
        note_left_writable(arena, confinement, path);
    confinement->network = CONFINEMENT__NETWORK__SHARED;
    confinement->identity = CONFINEMENT__IDENTITY__CALLER;
    confinement->fake_hostname = false;
    confinement->host_name = "";
    /* Without a user namespace, capabilities are the host's: only the unconfined keep them. */
    if (confinement->host != CONFINEMENT__HOST__WRITABLE)
        confinement->keep_capabilities = false;
    if (confinement->stage == CONFINEMENT__STAGE__AUTO)
        confinement->stage = CONFINEMENT__STAGE__SYMLINK;

    confinement->backend = CONFINEMENT__BACKEND__LANDLOCK;
    if (kernel_version() < OLDEST_USABLE) {
        confinement->backend = CONFINEMENT__BACKEND__UNENFORCED;
        downgrade_note(arena, confinement, "backend", "unenforced",
                       "this kernel has no usable Landlock, so nothing stops outside writes");
    }
    return 0;
}

static int allow(int ruleset, const char *path, uint64_t rights)
{
    struct stat status;
    SCOPED_FD int fd = open(path, O_PATH | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) < 0)
        return -1;
    struct landlock_path_beneath_attr rule = {
        .allowed_access = S_ISDIR(status.st_mode) ? rights : rights & FILE_WRITES,
        .parent_fd = fd,
    };
    return syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

static void plan_writable(Launch *launch, const char *path)
{
    strings_add(launch->arena, &launch->writable, path);
    LIST_ADD(launch->arena, &launch->mounts.list,
             (PlannedMount){MOUNT_WRITABLE, path, .target = path});
}

void landlock_plan(Launch *launch)
{
    const Confinement *confinement = launch->confinement;
    launch->identity.capable = confinement->keep_capabilities;
    launch->mounts.host =
        launch_uses_landlock(launch) ? confinement->host : CONFINEMENT__HOST__WRITABLE;
    FOR_EACH_OF (const char *path, confinement, writable)
        plan_writable(launch, path_resolve(launch->arena, path));
    FOR_EACH (const char *device,
              strings_concat(launch->arena, USUAL_DEVICES, STRINGS("/dev/ptmx", "/dev/pts")))
        if (access(device, F_OK) == 0)
            plan_writable(launch, device);
    if (launch->options.place != PLACE_IN_PLACE)
        plan_writable(launch, launch->place);
    if (launch->private_tmp)
        plan_writable(launch, launch->private_tmp);
}

int landlock_restrict(const Launch *launch, Error *error)
{
    uint64_t rights = ALL_WRITES;
    if (kernel_version() < FIRST_WITH_TRUNCATE)
        rights &= ~LANDLOCK_ACCESS_FS_TRUNCATE;
    struct landlock_ruleset_attr handled = {.handled_access_fs = rights};
    SCOPED_FD int ruleset = syscall(SYS_landlock_create_ruleset, &handled, sizeof(handled), 0);
    if (ruleset < 0)
        return error_errno(error, "make a Landlock ruleset");

    /* These fail for a pipe, which Landlock leaves alone anyway. */
    allow(ruleset, "/dev/stdout", rights);
    allow(ruleset, "/dev/stderr", rights);
    FOR_EACH (const char *path, launch->writable)
        if (allow(ruleset, path, rights) < 0)
            return error_errno(error, "make %s writable", path);
    if (syscall(SYS_landlock_restrict_self, ruleset, 0) < 0)
        return error_errno(error, "enforce the Landlock ruleset");
    return 0;
}
