/*
 * seccomp shows a call before it is made, and never its result. This works the result out from the
 * files: what exists, its type, its permissions and its mount. Where that gives no reason to fail,
 * the call is taken to succeed, so that a doubt is an access too many and not one too few.
 */
#include "bpf/seccomp/held.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include "base/address.h"
#include "base/folder.h"
#include "base/path.h"

/* Spinney sets its own capabilities aside, if it has any, while it asks. */
static int ask_without_capabilities(const Held *held, const char *path, int mode)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct usual[2] = {0};
    bool capable = syscall(SYS_capget, &header, usual) == 0 && usual[0].effective;
    struct __user_cap_data_struct lowered[] = {usual[0], usual[1]};
    lowered[0].effective = 0;
    if (capable)
        syscall(SYS_capset, &header, lowered); /* either way is always allowed */
    int error = faccessat(held->observer->root, from_view(path), mode, AT_EACCESS) < 0 ? errno : 0;
    if (capable)
        syscall(SYS_capset, &header, usual);
    return error;
}

static bool is_read_only(const Held *held, const char *path)
{
    SCOPED_FD int fd =
        openat(held->observer->root, from_view(path), O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct statvfs mount;
    return fstatvfs(fd, &mount) == 0 && mount.f_flag & ST_RDONLY;
}

/* A map such as "0 1000 1" has only Spinney's own user. Any other has everybody. */
static bool maps_only_spinney(const Held *held)
{
    const char *map = held_file(held, "uid_map") ?: "";
    const char *first_line_end = strchr(map, '\n');
    return !first_line_end || (!first_line_end[1] && string_ends_with(map, " 1\n"));
}

/* In a user namespace, a capability counts only for files whose owner and group are mapped. */
static bool overrides_mode(const Held *held, const struct stat *file)
{
    const char *status = held_file(held, "status");
    if (!(proc_status_bits(held->arena, status, "CapEff") & CAP_TO_MASK(CAP_DAC_OVERRIDE)))
        return false;
    return (file->st_uid == geteuid() && file->st_gid == getegid()) || !maps_only_spinney(held);
}

/* What access(2) would tell the held process. */
static int ask_kernel(const Held *held, const char *path, int mode)
{
    int error = ask_without_capabilities(held, path, mode);
    struct stat file;
    if (error != EACCES || fstatat(held->observer->root, from_view(path), &file, 0) < 0 ||
        !overrides_mode(held, &file))
        return error;
    if (mode & X_OK && !S_ISDIR(file.st_mode) && !(file.st_mode & 0111))
        return EACCES;
    return mode & W_OK && is_read_only(held, path) ? EROFS : 0;
}

bool forecast_is_blind(const Held *held, const Target *target)
{
    if (target->error != EACCES)
        return false;
    const char *path = target->resolved.bytes;
    struct stat folder;
    while (fstatat(held->observer->root, from_view(path), &folder, 0) < 0) {
        if (!path[1])
            return false;
        path = path_parent(held->arena, path);
    }
    return overrides_mode(held, &folder);
}

static int ask_landlock(const Held *held, const char *path)
{
    const Strings *writable = held->observer->options.writable;
    bool governed = writable && !string_after(path, "/proc/"); /* a path there leads to a pipe */
    return governed && !path_is_beneath_any(path, *writable) ? EACCES : 0;
}

/* The errno of making or removing a name in the target's folder. */
static int may_change_folder(const Held *held, const Target *target)
{
    const char *folder = path_parent(held->arena, target->resolved.bytes);
    if (is_read_only(held, folder))
        return EROFS;
    return ask_kernel(held, folder, W_OK | X_OK) ?: ask_landlock(held, folder);
}

static int may_create(const Held *held, const Target *target)
{
    if (!target->only_absent)
        return target->error ?: EEXIST;
    return may_change_folder(held, target);
}

static int may_remove(const Held *held, const Target *target)
{
    if (target->error && !target->only_absent)
        return target->error;
    int error = may_change_folder(held, target);
    if (error == EROFS)
        return error;
    return target->error ?: error;
}

static bool is(const Target *target, Access__Type type)
{
    return target->node->type == type;
}

static int may_write(const Held *held, const Target *target, bool truncates)
{
    const char *path = target->resolved.bytes;
    if (truncates && is(target, ACCESS__TYPE__FILE) && is_read_only(held, path))
        return EROFS;
    return ask_kernel(held, path, W_OK) ?: ask_landlock(held, path);
}

static int forecast_open(const Held *held, const Call *call, const Target *target)
{
    bool creates = call_creates_file(call), folder = is(target, ACCESS__TYPE__FOLDER);
    if (target->error)
        return creates ? may_create(held, target) : target->error;
    if (creates && call->flags & O_EXCL)
        return EEXIST;
    if (call->flags & O_DIRECTORY && !folder)
        return ENOTDIR;
    if (call->flags & O_PATH)
        return 0;
    if (is(target, ACCESS__TYPE__LINK))
        return target->followed ? 0 : ELOOP;
    if (folder && (creates || call_writes_file(call)) && (call->flags & O_TMPFILE) != O_TMPFILE)
        return EISDIR;
    int error = call_writes_file(call) ? may_write(held, target, call->flags & O_TRUNC) : 0;
    if (!error && (call->flags & O_ACCMODE) != O_WRONLY)
        error = ask_kernel(held, target->resolved.bytes, R_OK);
    return error;
}

/* All zero if the path cannot be looked at. */
static struct statx mount_status(const Held *held, const char *path)
{
    struct statx status = {0};
    statx(held->observer->root, from_view(path), AT_SYMLINK_NOFOLLOW, STATX_MNT_ID, &status);
    return status;
}

static bool is_mount_point(const Held *held, const char *path)
{
    return mount_status(held, path).stx_attributes & STATX_ATTR_MOUNT_ROOT;
}

static int may_take_away(const Held *held, const Target *target, bool as_folder)
{
    if (is(target, ACCESS__TYPE__FOLDER) != as_folder)
        return as_folder ? ENOTDIR : EISDIR;
    if (!as_folder)
        return 0;
    const char *path = target->resolved.bytes;
    if (is_mount_point(held, path))
        return EBUSY;
    return folder_names(held->arena, held->observer->root, from_view(path)).count ? ENOTEMPTY : 0;
}

static uint64_t mount_above(const Held *held, const Target *target)
{
    return mount_status(held, path_parent(held->arena, target->resolved.bytes)).stx_mnt_id;
}

static int forecast_rename(const Held *held, const Call *call, const Target *from, const Target *to)
{
    for (const Target *target = from; target <= to; target++)
        if (target->error && !target->only_absent)
            return target->error;
    if (mount_above(held, from) != mount_above(held, to))
        return EXDEV;
    int error = may_remove(held, from) ?: may_change_folder(held, to);
    const char *source = from->resolved.bytes, *destination = to->resolved.bytes;
    if (error || string_equal(source, destination))
        return error;
    if (path_beneath(destination, source))
        return EINVAL;
    const ObserverOptions *options = &held->observer->options;
    if (is(from, ACCESS__TYPE__FOLDER) && options->is_shared_folder &&
        options->is_shared_folder(options->context, source))
        return EXDEV;
    if (call->flags & RENAME_EXCHANGE)
        return path_beneath(source, destination) ? EINVAL : to->error;
    if (to->error)
        return 0;
    if (call->flags & RENAME_NOREPLACE)
        return EEXIST;
    return may_take_away(held, to, is(from, ACCESS__TYPE__FOLDER));
}

static int forecast_link(const Held *held, const Target *from, const Target *to)
{
    int error = from->error ?: may_create(held, to);
    if (!error && mount_status(held, from->resolved.bytes).stx_mnt_id != mount_above(held, to))
        return EXDEV;
    if (!error && is(from, ACCESS__TYPE__FOLDER))
        return EPERM;
    return error;
}

static bool is_tcp(const Held *held)
{
    char protocol[16] = "";
    const char *socket =
        arena_printf(held->arena, "/proc/%d/fd/%d", held->task->id, (int)held->arguments[1]);
    return getxattr(socket, "system.sockprotoname", protocol, sizeof(protocol) - 1) >= 0 &&
           string_after(protocol, "TCP");
}

/* Whether the caller's network has a TCP listener at the address's port, or cannot be asked. */
static bool may_have_listener(const Held *held, const char *address)
{
    /* In /proc/net/tcp, only a listener has a peer of zeros. */
    const char *entry =
        arena_printf(held->arena, ":%04lX 00000000", strtoul(strrchr(address, ':') + 1, NULL, 10));
    return strstr(held_file(held, "net/tcp") ?: entry, entry) ||
           strstr(held_file(held, "net/tcp6") ?: "", entry);
}

static int forecast_internet(const Held *held, const char *address, bool binds)
{
    if (binds && is_tcp(held) && may_have_listener(held, address))
        return EADDRINUSE;
    if (address_is_loopback(address))
        return !binds && is_tcp(held) && !may_have_listener(held, address) ? ECONNREFUSED : 0;
    if (proc_namespace(held->arena, held->task->id, "net") == held->host_network)
        return 0;
    return binds ? EADDRNOTAVAIL : ENETUNREACH;
}

static int forecast_address(const Held *held, const Call *call, const Target *target)
{
    bool binds = call->syscall->kind == CALL_BIND;
    if (!call->operands[0].name)
        return call->text[0] == '@' ? 0 : forecast_internet(held, call->text, binds);
    if (binds)
        return target->error ? may_create(held, target) : EADDRINUSE;
    if (target->error)
        return target->error;
    return is(target, ACCESS__TYPE__SPECIAL) ? ask_kernel(held, target->resolved.bytes, W_OK)
                                             : ECONNREFUSED;
}

/* The errno of a call that needs its file to exist, given that it does. */
static int forecast_use(const Held *held, const Call *call, const Target *target)
{
    const char *path = target->resolved.bytes;
    const uint64_t *after_name = &held->arguments[call->syscall->operands[0].name + 1];
    switch (call->syscall->kind) {
    case CALL_ACCESS:
        return is(target, ACCESS__TYPE__LINK) ? 0 : ask_kernel(held, path, *after_name);
    case CALL_READLINK:
        return is(target, ACCESS__TYPE__LINK) ? 0 : EINVAL;
    case CALL_TRUNCATE:
        return is(target, ACCESS__TYPE__FOLDER) ? EISDIR : may_write(held, target, true);
    case CALL_CHANGE:
        return is_read_only(held, path) ? EROFS : 0;
    case CALL_CHDIR:
        return is(target, ACCESS__TYPE__FOLDER) ? ask_kernel(held, path, X_OK) : ENOTDIR;
    default:
        return 0;
    }
}

/* The sandbox's own mounts are locked. Those that the action made have paths in /proc/PID/root. */
static int forecast_mount(const Held *held, const Call *call, const Target targets[2])
{
    const char *path = targets[0].resolved.bytes;
    if (targets[0].error)
        return targets[0].error;
    if (call->operands[1].name)
        return targets[1].error;
    if (!string_equal(path, targets[0].requested.bytes))
        return 0;
    bool lifts_read_only = string_equal(call->syscall->name, "mount") &&
                           (call->flags & (MS_REMOUNT | MS_RDONLY)) == MS_REMOUNT;
    if (lifts_read_only && is_read_only(held, path))
        return EPERM;
    /* After pivot_root, "/" is the old root, which its namespace's maker may detach. */
    bool unmounts = string_equal(call->syscall->name, "umount2") && path[1];
    return unmounts && is_mount_point(held, path) ? EINVAL : 0;
}

int forecast_call(const Held *held, const Call *call, const Target targets[2])
{
    CallKind kind = call->syscall->kind;
    const Target *first = &targets[0];
    if (call_opens(kind))
        return forecast_open(held, call, first);
    if (call_takes_address(kind))
        return forecast_address(held, call, first);
    switch (kind) {
    case CALL_MKDIR:
    case CALL_MKNOD:
    case CALL_SYMLINK:
        return may_create(held, first);
    case CALL_UNLINK:
    case CALL_RMDIR:
        return may_remove(held, first)
                   ?: may_take_away(held, first, kind == CALL_RMDIR || call->flags & AT_REMOVEDIR);
    case CALL_RENAME:
        return call->operands[1].name ? forecast_rename(held, call, first, &targets[1]) : ENOENT;
    case CALL_MOUNT:
        return forecast_mount(held, call, targets);
    case CALL_LINK:
        return call->operands[1].name ? forecast_link(held, first, &targets[1]) : ENOENT;
    default:
        /* A descriptor still has its file when the name has gone. */
        return first->error && call->operands[0].name[0] ? first->error
                                                         : forecast_use(held, call, first);
    }
}

static int may_run(const Held *held, const Target *program)
{
    if (program->error)
        return program->error;
    if (is(program, ACCESS__TYPE__FOLDER) || is(program, ACCESS__TYPE__SPECIAL))
        return EACCES;
    return ask_kernel(held, program->resolved.bytes, X_OK);
}

int forecast_exec(const Held *held, const Target *program, const Interpreters *interpreters)
{
    int error = may_run(held, program);
    if (!error && interpreters->kind == PROGRAM_UNKNOWN)
        return ENOEXEC;
    for (size_t i = 0; i < interpreters->count && !error; i++)
        error = may_run(held, &interpreters->targets[i]);
    return error;
}
