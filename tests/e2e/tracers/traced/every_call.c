/*
 * Makes each system call and io_uring operation that takes a path, and prints what a trace should
 * say of it: "CALL OPERATION ERRNO NAME". Each call has a file of its own name.
 *
 *   every_call prepare   makes the folder "real", those files, and a link "way" to the folder;
 *   every_call FOLDER    makes the calls on FOLDER/NAME.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <liburing.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/fanotify.h>
#include <sys/inotify.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

/* Newer than Debian 12's headers. They are the same on every architecture. */
enum {
    NEW_fchmodat2 = 452,
    NEW_setxattrat = 463,
    NEW_getxattrat,
    NEW_listxattrat,
    NEW_removexattrat,
    NEW_open_tree_attr,
    NEW_file_getattr,
    NEW_file_setattr,
    URING_BIND = 56,
};

typedef enum {
    ABSENT,
    REGULAR,
    FOLDER,
    LINK,
} Prepared;

static const char *folder; /* NULL while preparing */
static int dir;
static const char *name;
static char path[100], second[100], buffer[4096];
static struct sockaddr_un address = {AF_UNIX, ""};
static struct io_uring ring;

/* Returns whether the call is to be made. */
static int begin(const char *call, Prepared prepared)
{
    name = call;
    snprintf(path, sizeof(path), "%s/%s", folder ?: "real", call);
    snprintf(second, sizeof(second), "%s/%s.2", folder ?: "real", call);
    snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
    if (folder)
        return 1;
    if ((prepared == REGULAR && mknod(path, S_IFREG | 0644, 0) < 0) ||
        (prepared == FOLDER && mkdir(path, 0755) < 0) ||
        (prepared == LINK && symlink("x", path) < 0))
        _exit(1);
    return 0;
}

/* `operations` is "READ", or "REMOVE CREATE" for a call with two paths. */
static void expect(const char *operations, long result)
{
    int error = result < 0 ? errno : 0, length = strcspn(operations, " ");
    printf("%s %.*s %d %s\n", name, length, operations, error, name);
    if (operations[length])
        printf("%s%s %d %s.2\n", name, operations + length, error, name);
}

#define NUMBERED(number, call, prepared, operations, ...)                                          \
    (begin(call, prepared) ? expect(operations, syscall(number, __VA_ARGS__)) : (void)0)
#define CASE(call, ...) NUMBERED(SYS_##call, #call, __VA_ARGS__)
#define NEW_CASE(call, ...) NUMBERED(NEW_##call, #call, __VA_ARGS__)

/* Relative to `dir`, for the calls that take a folder's descriptor. */
#define AT dir, (dir == AT_FDCWD ? path : name)
#define AT_SECOND dir, (dir == AT_FDCWD ? second : second + strlen(folder) + 1)
#define OPENED open(path, O_RDONLY)

static void legacy_calls(void)
{
#ifdef SYS_open
    CASE(open, REGULAR, "READ", path, O_RDONLY);
    CASE(creat, ABSENT, "WRITE", path, 0644);
    CASE(uselib, REGULAR, "READ", path);
    CASE(stat, REGULAR, "STAT", path, buffer);
    CASE(lstat, LINK, "STAT", path, buffer);
    CASE(access, REGULAR, "STAT", path, R_OK);
    CASE(readlink, LINK, "READLINK", path, buffer, sizeof(buffer));
    CASE(getdents, FOLDER, "LIST", OPENED, buffer, sizeof(buffer));
    CASE(chmod, REGULAR, "CHANGE", path, 0600);
    CASE(chown, REGULAR, "CHANGE", path, -1, -1);
    CASE(lchown, LINK, "CHANGE", path, -1, -1);
    CASE(utime, REGULAR, "CHANGE", path, NULL);
    CASE(utimes, REGULAR, "CHANGE", path, NULL);
    CASE(futimesat, REGULAR, "CHANGE", AT, NULL);
    CASE(mkdir, ABSENT, "MKDIR", path, 0755);
    CASE(mknod, ABSENT, "CREATE", path, S_IFIFO | 0644, 0);
    CASE(symlink, ABSENT, "CREATE", "x", path);
    CASE(link, REGULAR, "STAT CREATE", path, second);
    CASE(rename, REGULAR, "REMOVE CREATE", path, second);
    CASE(unlink, LINK, "REMOVE", path);
    CASE(rmdir, FOLDER, "REMOVE", path);
#endif
}

static void lookups(void)
{
    struct open_how how = {.flags = O_WRONLY};
    uint64_t xattr[2] = {0}, attributes[4] = {0};
    struct file_handle handle = {0};
    CASE(openat, REGULAR, "READ", AT, O_RDONLY);
    CASE(openat2, REGULAR, "WRITE", AT, &how, sizeof(how));
    CASE(newfstatat, LINK, "STAT", AT, buffer, AT_SYMLINK_NOFOLLOW);
    CASE(statx, REGULAR, "STAT", AT, 0, 0, buffer);
    CASE(statfs, REGULAR, "STAT", path, buffer);
    CASE(getxattr, REGULAR, "STAT", path, "user.a", NULL, 0);
    CASE(lgetxattr, LINK, "STAT", path, "user.a", NULL, 0);
    NEW_CASE(getxattrat, REGULAR, "STAT", AT, 0, "user.a", xattr, sizeof(xattr));
    CASE(listxattr, REGULAR, "STAT", path, NULL, 0);
    CASE(llistxattr, LINK, "STAT", path, NULL, 0);
    NEW_CASE(listxattrat, REGULAR, "STAT", AT, 0, NULL, 0);
    NEW_CASE(file_getattr, REGULAR, "STAT", AT, attributes, 24, 0);
    CASE(name_to_handle_at, LINK, "STAT", AT, &handle, buffer, 0);
    CASE(inotify_add_watch, REGULAR, "STAT", inotify_init1(0), path, IN_OPEN);
    CASE(fanotify_mark, REGULAR, "STAT", fanotify_init(FAN_REPORT_FID, 0), FAN_MARK_ADD, FAN_OPEN,
         AT);
    CASE(open_tree, REGULAR, "STAT", AT, 0);
    NEW_CASE(open_tree_attr, REGULAR, "STAT", AT, 0, NULL, 0);
    CASE(faccessat, REGULAR, "STAT", AT, R_OK);
    CASE(faccessat2, LINK, "STAT", AT, F_OK, AT_SYMLINK_NOFOLLOW);
    CASE(readlinkat, LINK, "READLINK", AT, buffer, sizeof(buffer));
    CASE(getdents64, FOLDER, "LIST", OPENED, buffer, sizeof(buffer));
    CASE(execve, REGULAR, "EXEC", path, NULL, NULL);
    CASE(execveat, REGULAR, "EXEC", AT, NULL, NULL, 0);
}

static void changes(void)
{
    uint64_t xattr[2] = {0}, attributes[4] = {0};
    CASE(truncate, REGULAR, "WRITE", path, 0);
    CASE(fchmod, REGULAR, "CHANGE", OPENED, 0600);
    CASE(fchmodat, REGULAR, "CHANGE", AT, 0600);
    NEW_CASE(fchmodat2, REGULAR, "CHANGE", AT, 0600, 0);
    CASE(fchown, REGULAR, "CHANGE", OPENED, -1, -1);
    CASE(fchownat, LINK, "CHANGE", AT, -1, -1, AT_SYMLINK_NOFOLLOW);
    CASE(utimensat, REGULAR, "CHANGE", AT, NULL, 0);
    CASE(setxattr, REGULAR, "CHANGE", path, "user.a", "", 0, 0);
    CASE(lsetxattr, LINK, "CHANGE", path, "user.a", "", 0, 0);
    CASE(fsetxattr, REGULAR, "CHANGE", OPENED, "user.a", "", 0, 0);
    NEW_CASE(setxattrat, REGULAR, "CHANGE", AT, 0, "user.a", xattr, sizeof(xattr));
    CASE(removexattr, REGULAR, "CHANGE", path, "user.a");
    CASE(lremovexattr, LINK, "CHANGE", path, "user.a");
    CASE(fremovexattr, REGULAR, "CHANGE", OPENED, "user.a");
    NEW_CASE(removexattrat, REGULAR, "CHANGE", AT, 0, "user.a");
    NEW_CASE(file_setattr, REGULAR, "CHANGE", AT, attributes, 24, 0);
    CASE(mkdirat, ABSENT, "MKDIR", AT, 0755);
    CASE(mknodat, ABSENT, "CREATE", AT, S_IFIFO | 0644, 0);
    CASE(symlinkat, ABSENT, "CREATE", "x", AT);
    CASE(linkat, REGULAR, "STAT CREATE", AT, AT_SECOND, 0);
    CASE(renameat, REGULAR, "REMOVE CREATE", AT, AT_SECOND);
    CASE(renameat2, REGULAR, "REMOVE CREATE", AT, AT_SECOND, RENAME_NOREPLACE);
    CASE(unlinkat, FOLDER, "REMOVE", AT, AT_REMOVEDIR);
}

/* A sandbox has no capabilities, so the kernel refuses each of these. */
static void privileged_calls(void)
{
    uint64_t attributes[4] = {1};
    CASE(fspick, FOLDER, "STAT", AT, 0);
    CASE(mount_setattr, FOLDER, "STAT", AT, 0, attributes, sizeof(attributes));
    CASE(quotactl, REGULAR, "STAT", 0x80000400, path, 0, buffer);
    CASE(acct, REGULAR, "STAT", path);
    CASE(swapon, REGULAR, "STAT", path, 0);
    CASE(swapoff, REGULAR, "STAT", path);
    CASE(chroot, FOLDER, "STAT", path);
    CASE(pivot_root, FOLDER, "STAT STAT", path, second);
    CASE(mount, FOLDER, "STAT STAT", second, path, NULL, MS_BIND, NULL);
    CASE(move_mount, FOLDER, "STAT STAT", AT_SECOND, AT, 0);
    CASE(umount2, FOLDER, "STAT", path, 0);
}

#define SOCKET socket(AF_UNIX, SOCK_DGRAM, 0)

static void socket_calls(void)
{
    struct mmsghdr message = {{.msg_name = &address, .msg_namelen = sizeof(address)}, 0};
    CASE(bind, ABSENT, "BIND", SOCKET, &address, sizeof(address));
    CASE(connect, REGULAR, "CONNECT", SOCKET, &address, sizeof(address));
    CASE(sendto, REGULAR, "CONNECT", SOCKET, "", 1, 0, &address, sizeof(address));
    CASE(sendmsg, REGULAR, "CONNECT", SOCKET, &message, 0);
    CASE(sendmmsg, REGULAR, "CONNECT", SOCKET, &message, 1, 0);
}

static void submit(const char *operations, struct io_uring_sqe *entry)
{
    struct io_uring_probe *probe = io_uring_get_probe_ring(&ring);
    int supported = io_uring_opcode_supported(probe, entry->opcode);
    struct io_uring_cqe *done;
    io_uring_free_probe(probe);
    *io_uring_get_sqe(&ring) = *entry;
    if (io_uring_submit(&ring) < 0 || io_uring_wait_cqe(&ring, &done) < 0)
        _exit(1);
    int result = done->res, more = done->flags & IORING_CQE_F_MORE;
    io_uring_cqe_seen(&ring, done);
    if (more && io_uring_wait_cqe(&ring, &done) == 0)
        io_uring_cqe_seen(&ring, done);
    errno = supported ? -result : ENOSYS;
    expect(operations, result);
}

/* What follows `operations` fills in `e`. */
#define URING(call, prepared, operations, ...)                                                     \
    (begin("io_uring_" #call, prepared) ? (__VA_ARGS__, submit(operations, e)) : (void)0)

static void uring_operations(void)
{
    struct io_uring_sqe *e = &(struct io_uring_sqe){0};
    struct open_how how = {.flags = O_WRONLY};
    struct sockaddr *to = (struct sockaddr *)&address;
    struct msghdr message = {.msg_name = to, .msg_namelen = sizeof(address)};
    URING(openat, REGULAR, "READ", io_uring_prep_openat(e, AT, O_RDONLY, 0));
    URING(openat2, REGULAR, "WRITE", io_uring_prep_openat2(e, AT, &how));
    URING(statx, LINK, "STAT", io_uring_prep_statx(e, AT, AT_SYMLINK_NOFOLLOW, 0, (void *)buffer));
    URING(getxattr, REGULAR, "STAT", io_uring_prep_getxattr(e, "user.a", buffer, path, 1));
    URING(setxattr, REGULAR, "CHANGE", io_uring_prep_setxattr(e, "user.a", "", path, 0, 1));
    URING(fsetxattr, REGULAR, "CHANGE", io_uring_prep_fsetxattr(e, OPENED, "user.a", "", 0, 1));
    URING(mkdirat, ABSENT, "MKDIR", io_uring_prep_mkdirat(e, AT, 0755));
    URING(symlinkat, ABSENT, "CREATE", io_uring_prep_symlinkat(e, "x", AT));
    URING(linkat, REGULAR, "STAT CREATE", io_uring_prep_linkat(e, AT, AT_SECOND, 0));
    URING(renameat, REGULAR, "REMOVE CREATE", io_uring_prep_renameat(e, AT, AT_SECOND, 0));
    URING(unlinkat, LINK, "REMOVE", io_uring_prep_unlinkat(e, AT, 0));
    URING(connect, REGULAR, "CONNECT", io_uring_prep_connect(e, SOCKET, to, sizeof(address)));
    URING(bind, ABSENT, "BIND", io_uring_prep_rw(URING_BIND, e, SOCKET, to, 0, sizeof(address)));
    URING(sendmsg, REGULAR, "CONNECT", io_uring_prep_sendmsg(e, SOCKET, &message, 0));
    URING(sendmsg_zc, REGULAR, "CONNECT", io_uring_prep_sendmsg_zc(e, SOCKET, &message, 0));
    URING(send, REGULAR, "CONNECT", io_uring_prep_send(e, SOCKET, "", 1, 0),
          io_uring_prep_send_set_addr(e, to, sizeof(address)));
    URING(send_zc, REGULAR, "CONNECT", io_uring_prep_send_zc(e, SOCKET, "", 1, 0, 0),
          io_uring_prep_send_set_addr(e, to, sizeof(address)));
}

int main(int count, char **arguments)
{
    if (count != 2)
        return 2;
    if (strcmp(arguments[1], "prepare") != 0)
        folder = arguments[1];
    else if (mkdir("real", 0755) < 0 || symlink("real", "way") < 0)
        return 1;
    if (!folder || (dir = open(folder, O_PATH)) < 0)
        dir = AT_FDCWD;
    legacy_calls();
    lookups();
    changes();
    privileged_calls();
    socket_calls();
    if (!folder || io_uring_queue_init(4, &ring, 0) == 0)
        uring_operations();

    int start = open(".", O_PATH);
    CASE(fchdir, FOLDER, "STAT", OPENED);
    if (fchdir(start) < 0)
        return 1;
    CASE(chdir, FOLDER, "STAT", path);
    return 0;
}
