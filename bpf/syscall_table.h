/*
 * Every system call that takes a path or an address. Whoever includes this defines:
 *   CALL(name, x86_64, arm64, ...)   a call, with its number on each architecture;
 *   LEGACY(name, x86_64, ...)        one that arm64 never had;
 *   URING(name, opcode, ...)         an operation of io_uring. Its "arguments" are these fields of
 *                                    the entry: fd, addr, len, addr2, the flags, addr3.
 * The rest of a row initialises a Syscall.
 */
/* clang-format off */
#define PATH(name)                    .operands = {{0, name}}
#define AT(folder, name)              .operands = {{folder, name}}
#define FD(descriptor)                .operands = {{descriptor, 0}}
#define TWO(folder, name, folder2, name2) .operands = {{folder, name}, {folder2, name2}}
#define NO_FOLLOW                     .no_follow = 1
#define FLAGS(argument)               .flags = (argument)
#define NO_FOLLOW_IF(argument, flag)  .flags = (argument), .toggle = (flag)
#define FOLLOW_IF(argument, flag)     NO_FOLLOW, NO_FOLLOW_IF(argument, flag)
#define USUAL_FLAGS(argument)         NO_FOLLOW_IF(argument, 0x100 /* AT_SYMLINK_NOFOLLOW */)
#define LINK_FLAGS(argument)          FOLLOW_IF(argument, 0x400 /* AT_SYMLINK_FOLLOW */)

LEGACY(open,              2,      CALL_OPEN,     PATH(1), FLAGS(2))
LEGACY(creat,            85,      CALL_CREAT,    PATH(1))
LEGACY(uselib,          134,      CALL_OPEN,     PATH(1))
CALL(openat,            257,  56, CALL_OPEN,     AT(1, 2), FLAGS(3))
CALL(openat2,           437, 437, CALL_OPEN_HOW, AT(1, 2), FLAGS(3))
CALL(open_by_handle_at, 304, 265, CALL_UNDECODED)

LEGACY(stat,              4,      CALL_STAT,     PATH(1))
LEGACY(lstat,             6,      CALL_STAT,     PATH(1), NO_FOLLOW)
CALL(newfstatat,        262,  79, CALL_STAT,     AT(1, 2), USUAL_FLAGS(4))
CALL(statx,             332, 291, CALL_STAT,     AT(1, 2), USUAL_FLAGS(3))
CALL(statfs,            137,  43, CALL_STAT,     PATH(1))
CALL(getxattr,          191,   8, CALL_STAT,     PATH(1))
CALL(lgetxattr,         192,   9, CALL_STAT,     PATH(1), NO_FOLLOW)
CALL(getxattrat,        464, 464, CALL_STAT,     AT(1, 2), USUAL_FLAGS(3))
CALL(listxattr,         194,  11, CALL_STAT,     PATH(1))
CALL(llistxattr,        195,  12, CALL_STAT,     PATH(1), NO_FOLLOW)
CALL(listxattrat,       465, 465, CALL_STAT,     AT(1, 2), USUAL_FLAGS(3))
CALL(file_getattr,      468, 468, CALL_STAT,     AT(1, 2), USUAL_FLAGS(5))
CALL(name_to_handle_at, 303, 264, CALL_STAT,     AT(1, 2), LINK_FLAGS(5))
CALL(inotify_add_watch, 254,  27, CALL_STAT,     PATH(2), NO_FOLLOW_IF(3, 0x2000000))
CALL(fanotify_mark,     301, 263, CALL_STAT,     AT(4, 5), NO_FOLLOW_IF(2, 0x4))
CALL(open_tree,         428, 428, CALL_STAT,     AT(1, 2), USUAL_FLAGS(3))
CALL(open_tree_attr,    467, 467, CALL_STAT,     AT(1, 2), USUAL_FLAGS(3))
CALL(fspick,            433, 433, CALL_STAT,     AT(1, 2), NO_FOLLOW_IF(3, 0x2))
CALL(mount_setattr,     442, 442, CALL_STAT,     AT(1, 2), USUAL_FLAGS(3))
CALL(quotactl,          179,  60, CALL_STAT,     PATH(2))
CALL(acct,              163,  89, CALL_STAT,     PATH(1))
CALL(swapon,            167, 224, CALL_STAT,     PATH(1))
CALL(swapoff,           168, 225, CALL_STAT,     PATH(1))
LEGACY(access,           21,      CALL_ACCESS,   PATH(1))
CALL(faccessat,         269,  48, CALL_ACCESS,   AT(1, 2))
CALL(faccessat2,        439, 439, CALL_ACCESS,   AT(1, 2), USUAL_FLAGS(4))
LEGACY(readlink,         89,      CALL_READLINK, PATH(1), NO_FOLLOW)
CALL(readlinkat,        267,  78, CALL_READLINK, AT(1, 2), NO_FOLLOW)

LEGACY(getdents,         78,      CALL_LIST,     FD(1))
CALL(getdents64,        217,  61, CALL_LIST,     FD(1))
CALL(lseek,               8,  62, CALL_SEEK,     FD(1))

CALL(execve,             59, 221, CALL_EXEC,     PATH(1))
CALL(execveat,          322, 281, CALL_EXEC,     AT(1, 2), USUAL_FLAGS(5))

CALL(truncate,           76,  45, CALL_TRUNCATE, PATH(1))
LEGACY(chmod,            90,      CALL_CHANGE,   PATH(1))
CALL(fchmod,             91,  52, CALL_CHANGE,   FD(1))
CALL(fchmodat,          268,  53, CALL_CHANGE,   AT(1, 2))
CALL(fchmodat2,         452, 452, CALL_CHANGE,   AT(1, 2), USUAL_FLAGS(4))
LEGACY(chown,            92,      CALL_CHANGE,   PATH(1))
LEGACY(lchown,           94,      CALL_CHANGE,   PATH(1), NO_FOLLOW)
CALL(fchown,             93,  55, CALL_CHANGE,   FD(1))
CALL(fchownat,          260,  54, CALL_CHANGE,   AT(1, 2), USUAL_FLAGS(5))
LEGACY(utime,           132,      CALL_CHANGE,   PATH(1))
LEGACY(utimes,          235,      CALL_CHANGE,   PATH(1))
LEGACY(futimesat,       261,      CALL_CHANGE,   AT(1, 2))
CALL(utimensat,         280,  88, CALL_CHANGE,   AT(1, 2), USUAL_FLAGS(4))
CALL(setxattr,          188,   5, CALL_CHANGE,   PATH(1))
CALL(lsetxattr,         189,   6, CALL_CHANGE,   PATH(1), NO_FOLLOW)
CALL(fsetxattr,         190,   7, CALL_CHANGE,   FD(1))
CALL(setxattrat,        463, 463, CALL_CHANGE,   AT(1, 2), USUAL_FLAGS(3))
CALL(removexattr,       197,  14, CALL_CHANGE,   PATH(1))
CALL(lremovexattr,      198,  15, CALL_CHANGE,   PATH(1), NO_FOLLOW)
CALL(fremovexattr,      199,  16, CALL_CHANGE,   FD(1))
CALL(removexattrat,     466, 466, CALL_CHANGE,   AT(1, 2), USUAL_FLAGS(3))
CALL(file_setattr,      469, 469, CALL_CHANGE,   AT(1, 2), USUAL_FLAGS(5))

LEGACY(mkdir,            83,      CALL_MKDIR,    PATH(1), NO_FOLLOW)
CALL(mkdirat,           258,  34, CALL_MKDIR,    AT(1, 2), NO_FOLLOW)
LEGACY(mknod,           133,      CALL_MKNOD,    PATH(1), NO_FOLLOW, FLAGS(2))
CALL(mknodat,           259,  33, CALL_MKNOD,    AT(1, 2), NO_FOLLOW, FLAGS(3))
/* The new name comes first, and then the target, which is only text. */
LEGACY(symlink,          88,      CALL_SYMLINK,  TWO(0, 2, 0, 1), NO_FOLLOW)
CALL(symlinkat,         266,  36, CALL_SYMLINK,  TWO(2, 3, 0, 1), NO_FOLLOW)
LEGACY(link,             86,      CALL_LINK,     TWO(0, 1, 0, 2), NO_FOLLOW)
CALL(linkat,            265,  37, CALL_LINK,     TWO(1, 2, 3, 4), LINK_FLAGS(5))
LEGACY(rename,           82,      CALL_RENAME,   TWO(0, 1, 0, 2), NO_FOLLOW)
CALL(renameat,          264,  38, CALL_RENAME,   TWO(1, 2, 3, 4), NO_FOLLOW)
CALL(renameat2,         316, 276, CALL_RENAME,   TWO(1, 2, 3, 4), NO_FOLLOW, FLAGS(5))
LEGACY(unlink,           87,      CALL_UNLINK,   PATH(1), NO_FOLLOW)
CALL(unlinkat,          263,  35, CALL_UNLINK,   AT(1, 2), NO_FOLLOW, FLAGS(3))
LEGACY(rmdir,            84,      CALL_RMDIR,    PATH(1), NO_FOLLOW)

CALL(chdir,              80,  49, CALL_CHDIR,    PATH(1))
CALL(fchdir,             81,  50, CALL_CHDIR,    FD(1))
CALL(chroot,            161,  51, CALL_MOUNT,    PATH(1))
CALL(pivot_root,        155,  41, CALL_MOUNT,    TWO(0, 1, 0, 2))
/* The target comes first. The source is a path only for some flags. */
CALL(mount,             165,  40, CALL_MOUNT,    TWO(0, 2, 0, 1), FLAGS(4))
CALL(move_mount,        429, 429, CALL_MOUNT,    TWO(3, 4, 1, 2))
CALL(umount2,           166,  39, CALL_MOUNT,    PATH(1), NO_FOLLOW_IF(2, 0x8))

CALL(bind,               49, 200, CALL_BIND,     PATH(2), NO_FOLLOW)
CALL(listen,             50, 201, CALL_LISTEN,   FD(1))
CALL(connect,            42, 203, CALL_CONNECT,  PATH(2))
CALL(sendto,             44, 206, CALL_CONNECT,  PATH(5))
CALL(sendmsg,            46, 211, CALL_SENDMSG,  PATH(2))
CALL(sendmmsg,          307, 269, CALL_SENDMMSG, PATH(2))

URING(openat,            18,      CALL_OPEN,     AT(1, 2), FLAGS(5))
URING(openat2,           28,      CALL_OPEN_HOW, AT(1, 2), FLAGS(4))
URING(statx,             21,      CALL_STAT,     AT(1, 2), USUAL_FLAGS(5))
URING(getxattr,          44,      CALL_STAT,     PATH(6))
URING(setxattr,          42,      CALL_CHANGE,   PATH(6))
URING(fsetxattr,         41,      CALL_CHANGE,   FD(1))
URING(mkdirat,           37,      CALL_MKDIR,    AT(1, 2), NO_FOLLOW)
URING(symlinkat,         38,      CALL_SYMLINK,  TWO(1, 4, 0, 2), NO_FOLLOW)
URING(linkat,            39,      CALL_LINK,     TWO(1, 2, 3, 4), LINK_FLAGS(5))
URING(renameat,          35,      CALL_RENAME,   TWO(1, 2, 3, 4), NO_FOLLOW, FLAGS(5))
URING(unlinkat,          36,      CALL_UNLINK,   AT(1, 2), NO_FOLLOW, FLAGS(5))
/* For these the kernel program puts the address's length after it, as the system calls have it. */
URING(bind,              56,      CALL_BIND,     PATH(2), NO_FOLLOW)
URING(connect,           16,      CALL_CONNECT,  PATH(2))
URING(send,              26,      CALL_CONNECT,  PATH(4))
URING(send_zc,           47,      CALL_CONNECT,  PATH(4))
URING(sendmsg,            9,      CALL_SENDMSG,  PATH(2))
URING(sendmsg_zc,        48,      CALL_SENDMSG,  PATH(2))
/* clang-format on */
