/*
 * What a system call does with paths. The rows are in syscall_table.h, and both tracers and the
 * kernel program read them, so that watching another call is adding a row.
 */
#pragma once

#include <linux/types.h>

typedef enum {
    CALL_IGNORED,
    CALL_UNDECODED, /* it may have used a path, in a way that is not understood */
    CALL_OPEN,
    CALL_OPEN_HOW, /* its flags are in a struct open_how */
    CALL_CREAT,
    CALL_STAT,
    CALL_ACCESS, /* its mode follows its path */
    CALL_READLINK,
    CALL_LIST,
    CALL_SEEK, /* may rewind a listing */
    CALL_EXEC, /* its arguments follow its path */
    CALL_TRUNCATE,
    CALL_CHANGE,
    CALL_MKDIR,
    CALL_MKNOD, /* its flags are the mode */
    CALL_SYMLINK,
    CALL_LINK,
    CALL_RENAME,
    CALL_UNLINK,
    CALL_RMDIR,
    CALL_CHDIR,
    CALL_MOUNT,    /* changes the root or the mounts */
    CALL_BIND,     /* its "path" is a socket address, which its length follows */
    CALL_LISTEN,   /* binds a socket that has no port yet */
    CALL_CONNECT,  /* its "path" is a socket address, like that of bind */
    CALL_SENDMSG,  /* its "path" is a struct msghdr */
    CALL_SENDMMSG, /* an array of struct mmsghdr, which their count follows */
} CallKind;

/* Arguments are counted from 1, and 0 stands for none. */
typedef struct {
    __u8 folder; /* the descriptor at which a relative name starts; else the working directory */
    __u8 name;   /* without a name, the descriptor itself is meant */
} SyscallOperand;

typedef struct {
    __u8 kind;
    __u8 no_follow; /* a link at the end of the first name is not followed... */
    __u8 flags;
    __u32 toggle; /* ...or the reverse, if this is among the flags */
    SyscallOperand operands[2];
    char name[20];
} Syscall;

enum {
    /* A row's index is the call's number. Later numbers were not known when this was written. */
    SYSCALL_LAST_KNOWN = 471,
    /* io_uring's operations follow, by their opcodes. */
    SYSCALL_URING = 480,
    SYSCALL_URING_LAST_KNOWN = 64,
    SYSCALL_UNDECODED = SYSCALL_URING + SYSCALL_URING_LAST_KNOWN + 1,
    SYSCALL_ROWS,

    SYSCALL_ARGUMENTS = 6,
};

/* These two travel among an open's O_ flags, in bits that the kernel does not use. */
#define OPEN_IN_ROOT 0x80000000u /* openat2's RESOLVE_IN_ROOT */
#define OPEN_CREATED 0x40000000u /* the open made its file */
#define OPEN_OWN_BITS (OPEN_IN_ROOT | OPEN_CREATED)

extern const Syscall syscalls[SYSCALL_ROWS];

static inline int call_opens(CallKind kind)
{
    return kind == CALL_OPEN || kind == CALL_OPEN_HOW || kind == CALL_CREAT;
}

/* After such a call, the same name may lead elsewhere. */
static inline int call_changes_names(CallKind kind)
{
    return kind >= CALL_MKDIR && kind <= CALL_RMDIR;
}

/* Such a call may leave the choice of a port to the kernel. */
static inline int call_binds(CallKind kind)
{
    return kind == CALL_BIND || kind == CALL_LISTEN;
}

static inline int call_takes_address(CallKind kind)
{
    return kind >= CALL_BIND;
}
