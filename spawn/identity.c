#include "spawn/identity.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "base/file.h"
#include "base/string_list.h"

enum {
    NOBODY = 65534,
    TTY_GROUP = 5,
};

typedef struct __user_cap_data_struct Capabilities[_LINUX_CAPABILITY_U32S_3];

static int capability_call(long number, Capabilities sets)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    return syscall(number, &header, sets);
}

static bool has_capability(int capability)
{
    Capabilities sets = {0};
    return capability_call(SYS_capget, sets) == 0 &&
           sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

Identity identity_choose(const Confinement *confinement)
{
    Identity identity = {.outer_uid = geteuid(), .outer_gid = getegid()};
    if (confinement->identity == CONFINEMENT__IDENTITY__CALLER) {
        identity.inner_uid = identity.outer_uid;
        identity.inner_gid = identity.outer_gid;
    } else if (confinement->identity == CONFINEMENT__IDENTITY__NOBODY) {
        identity.inner_uid = identity.inner_gid = NOBODY;
    } else if (confinement->identity == CONFINEMENT__IDENTITY__GIVEN) {
        identity.inner_uid = confinement->uid;
        identity.inner_gid = confinement->gid;
    }
    if (confinement->pseudoterminal)
        identity.inner_gid = TTY_GROUP;
    /* Since Linux 5.12, mapping root takes CAP_SETFCAP, which root may lack within a sandbox. */
    identity.unmapped = identity.outer_uid == 0 && !has_capability(CAP_SETFCAP);
    identity.capable =
        confinement->keep_capabilities && identity.inner_uid == 0 && !identity.unmapped;
    /* Without the bounding set, exec refuses a program that has file capabilities, such as ping. */
    identity.keeps_bounding_set = confinement->keep_capabilities && identity.inner_uid != 0;
    /* Unconfined root must be able to give files away, as tar does. */
    identity.maps_everyone = identity.capable && confinement->host == CONFINEMENT__HOST__WRITABLE &&
                             confinement->identity == CONFINEMENT__IDENTITY__CALLER &&
                             !confinement->pseudoterminal && has_capability(CAP_SETUID) &&
                             has_capability(CAP_SETGID);
    identity.raw_sockets = confinement->identity == CONFINEMENT__IDENTITY__ROOT &&
                           confinement->network != CONFINEMENT__NETWORK__SHARED;
    return identity;
}

static int write_setting(const char *path, const char *text, Error *error)
{
    SCOPED_FD int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0 || TEMP_FAILURE_RETRY(write(fd, text, strlen(text))) < 0)
        return error_errno(error, "write %s", path);
    return 0;
}

static int write_map(const char *path, unsigned inner, unsigned outer, Error *error)
{
    char line[32];
    snprintf(line, sizeof(line), "%u %u 1", inner, outer);
    return write_setting(path, line, error);
}

/* Maps every id that we have to itself. Each line of our own map is "FIRST OUTER COUNT". */
static int pass_on_map(Arena *arena, pid_t init, const char *name, Error *error)
{
    const char *ours = file_text(arena, arena_printf(arena, "/proc/self/%s", name));
    if (!ours)
        return error_errno(error, "read /proc/self/%s", name);
    Text theirs = text_new(arena);
    FOR_EACH (const char *line, strings_split(arena, ours, '\n')) {
        unsigned long first = strtoul(line, NULL, 10);
        if (*line)
            text_printf(&theirs, "%lu %lu%s\n", first, first, strrchr(line, ' '));
    }
    return write_setting(arena_printf(arena, "/proc/%d/%s", init, name), theirs.bytes, error);
}

int identity_map_everyone(Arena *arena, pid_t init, Error *error)
{
    if (pass_on_map(arena, init, "uid_map", error) < 0)
        return -1;
    return pass_on_map(arena, init, "gid_map", error);
}

int identity_map(const Identity *identity, Error *error)
{
    if (identity->unmapped || identity->maps_everyone)
        return 0;
    if (write_setting("/proc/self/setgroups", "deny", error) < 0 ||
        write_map("/proc/self/uid_map", identity->inner_uid, identity->outer_uid, error) < 0)
        return -1;
    return write_map("/proc/self/gid_map", identity->inner_gid, identity->outer_gid, error);
}

static int drop_capabilities(const Identity *identity, Error *error)
{
    /* Without a user namespace we may lack CAP_SETPCAP; no_new_privs is then what holds. */
    for (int capability = 0; capability < 64 && !identity->keeps_bounding_set; capability++) {
        if ((identity->raw_sockets && capability == CAP_NET_RAW) ||
            prctl(PR_CAPBSET_DROP, capability) == 0)
            continue;
        if (errno != EINVAL && errno != EPERM)
            return error_errno(error, "empty the bounding set");
        break;
    }
    Capabilities sets = {0};
    if (identity->raw_sockets)
        sets[0].effective = sets[0].permitted = CAP_TO_MASK(CAP_NET_RAW);
    if (capability_call(SYS_capset, sets) < 0)
        return error_errno(error, "drop capabilities");
    return 0;
}

int identity_drop_privileges(const Identity *identity, Error *error)
{
    if (!identity->capable && drop_capabilities(identity, error) < 0)
        return -1;
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return error_errno(error, "set no_new_privs");
    return 0;
}
