/* Why a host refuses user namespaces, and what its administrator can do about it. */
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "spawn/launch.h"

static bool setting_is(Arena *arena, const char *name, const char *value)
{
    const char *text = file_text(arena, arena_printf(arena, "/proc/sys/%s", name));
    return text && string_equal(text, arena_printf(arena, "%s\n", value));
}

/* The kernel's test is whether our root is the namespace's, which these two approximate. */
static bool in_chroot(void)
{
    struct statx root;
    struct stat ours, first;
    if (statx(AT_FDCWD, "/", 0, 0, &root) == 0 &&
        root.stx_attributes_mask & STATX_ATTR_MOUNT_ROOT &&
        !(root.stx_attributes & STATX_ATTR_MOUNT_ROOT))
        return true;
    return stat("/", &ours) == 0 && stat("/proc/1/root", &first) == 0 &&
           (ours.st_dev != first.st_dev || ours.st_ino != first.st_ino);
}

static const char *cause_of_eperm(Arena *arena)
{
    if (setting_is(arena, "kernel/unprivileged_userns_clone", "0") && geteuid() != 0)
        return "they are switched off. An administrator can set kernel.unprivileged_userns_clone=1";
    if (in_chroot())
        return "the kernel allows none inside a chroot. Enter the tree with pivot_root instead";
    if (prctl(PR_GET_SECCOMP) > 0)
        return "a seccomp filter forbids it, as Docker's default profile does. Start the container "
               "with --security-opt seccomp=unconfined --security-opt systempaths=unconfined";
    return "a security module forbids it, or this is a chroot, or a sandbox that has no user map";
}

static const char *cause_of_enospc(Arena *arena)
{
    FOR_EACH (const char *kind, STRINGS("user", "mnt", "pid", "ipc", "uts"))
        if (setting_is(arena, arena_printf(arena, "user/max_%s_namespaces", kind), "0"))
            return arena_printf(
                arena, "the limit user.max_%s_namespaces is 0. An administrator can raise it",
                kind);
    return "the limit on their number or nesting is reached. An administrator can raise "
           "user.max_user_namespaces and its siblings";
}

static int refuse(Error *error, const char *cause)
{
    return error_set(
        error, error->code,
        "cannot use user namespaces: %s. Or, for weaker isolation, pass --backend landlock to "
        "Spinney or --spinney_backend=auto to Bazel",
        cause);
}

int refusal_of_namespaces(Arena *arena, Error *error)
{
    switch (error->code) {
    case EPERM:
    case EACCES:
        return refuse(error, cause_of_eperm(arena));
    case ENOSPC:
    case EUSERS:
        return refuse(error, cause_of_enospc(arena));
    case EINVAL:
        return refuse(error, "this kernel was built without them");
    default:
        return -1;
    }
}

int refusal_of_capabilities(Arena *arena, Error *error)
{
    if (error->code == ENOSYS)
        return refuse(error, "mount_setattr is missing. Spinney needs Linux 5.12 or later");
    if (error->code != EPERM && error->code != EACCES)
        return -1;
    if (setting_is(arena, "kernel/apparmor_restrict_unprivileged_userns", "1"))
        return refuse(error,
                      "kernel.apparmor_restrict_unprivileged_userns takes away their "
                      "capabilities. An administrator can install Spinney's AppArmor profile "
                      "by running `share/spinney/system/setup apparmor`, under its prefix");
    return refuse(error, arena_printf(arena,
                                      "one was made, but a security module or a seccomp filter "
                                      "refused its set-up (%s). In Docker, add --security-opt "
                                      "apparmor=unconfined",
                                      error->message));
}
