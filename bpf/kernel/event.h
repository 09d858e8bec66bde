/* What the kernel program and its readers share. A change here is a new SERVICE_VERSION. */
#pragma once

#include <linux/types.h>

enum {
    RING_BYTES = 4 << 20,
    RING_SLOTS = 2048,
};

typedef enum {
    EVENT_CALL,      /* a row of the table was called. With a `number`, its result comes later */
    EVENT_RESULT,    /* of the call with this `number` */
    EVENT_FORK,      /* `number` is the child */
    EVENT_EXEC,      /* an exec succeeded */
    EVENT_VIEWPOINT, /* defines `viewpoint`. `number` names its mounts, unless the sandbox's own */
    EVENT_MOUNT,     /* one of the mounts that `number` names */
} EventKind;

/*
 * What follows an Event, in this order. A name is a string as the process gave it, or a socket
 * address. A path is the kernel's own: each component with a NUL, the last one first, and a NUL.
 */
typedef enum {
    FIELD_NAME,
    FIELD_SECOND_NAME,
    FIELD_BASE, /* the path of the descriptor at which the name starts, or that it spells */
    FIELD_SECOND_BASE,
    FIELD_REACHED, /* the path of what was opened or run */
    FIELD_ARGUMENTS,
    FIELD_COUNT,

    /* EVENT_EXEC */
    FIELD_INTERPRETER = FIELD_SECOND_NAME,
    FIELD_LOADER = FIELD_SECOND_BASE,
    /* EVENT_VIEWPOINT */
    FIELD_ROOT = FIELD_BASE,
    FIELD_DIRECTORY = FIELD_SECOND_BASE,
    /* EVENT_MOUNT */
    FIELD_FILE_SYSTEM = FIELD_NAME,
    FIELD_MOUNT_POINT = FIELD_BASE,
    FIELD_MOUNT_ROOT = FIELD_SECOND_BASE,
} EventField;

typedef struct {
    __u8 kind;
    __u8 quiet;      /* no result will come if the call succeeds */
    __u16 row;       /* in `syscalls` */
    __u32 pid;       /* as the sandbox numbers it */
    __u32 viewpoint; /* the root, working directory and mounts at the time */
    __u32 number;
    union {
        struct {
            __u32 flags, error;
            __u16 mode; /* of FIELD_REACHED */
            __u16 port; /* that a socket has after bind or listen */
        };
        struct {
            __u32 id, parent, device;
        } mount;
    };
    __u16 lengths[FIELD_COUNT];
} Event;

/* Why something did not reach the ring. */
typedef enum {
    MISS_LOST,
    MISS_CUT,
    MISS_UNREADABLE,
    MISS_UNDECODED,
    MISS_URING, /* io_uring was used on a kernel that lacks its tracepoints */
    MISS_KINDS,
} Miss;

typedef struct {
    __u64 counts[MISS_KINDS];
} Misses;

/* A registered sandbox, under the inode number of its user namespace. */
typedef struct WatchedSandbox {
    __u64 salt; /* random and secret; it tells this sandbox from an earlier one of that number */
    __u32 ring;

    /* The kernel program learns these at the first exec. */
    __s32 init;
    __u32 pid_level;
    __u64 init_mounts, command_mounts; /* their mount namespaces, which may be the same */

    __u32 rearranged; /* some process has changed its root or its mounts */
    __u64 epoch;      /* rises whenever a name may have changed its meaning */
    __u64 moves;      /* rises whenever a folder's dentry may have got another path */
    __u32 removed;    /* since then something was removed, whose dentry a new folder may reuse */
    __u32 calls;      /* about how many were delivered */
    __u64 serial;
    Misses misses;
} WatchedSandbox;
