/*
 * The kernel program's maps, and how an event is put together and delivered.
 *
 * Functions that are not static are verified once, whoever calls them, which keeps loading fast.
 * The verifier makes them return a number and check their pointers. Loops keep their state in the
 * Work, where the verifier does not follow it.
 */
#pragma once

#include "bpf/kernel/event.h"
#include "bpf/kernel/types.h"
#include "bpf/syscall.h"

enum {
    PATH_MAX = 4096,
    NAME_MAX = 255,
    DATA_BYTES = 6 * PATH_MAX,
    SEEN_SLOTS = 1 << 16,
    /* A sandbox starts with a stretch of so many, which stays in the processor's cache. */
    FIRST_SEEN_SLOTS = 1 << 10,
    CALLS_IN_FIRST_SLOTS = 8 * FIRST_SEEN_SLOTS,
    /* The reader is woken each time that this much more is waiting. */
    WAKE_BYTES = RING_BYTES / 128,

    LOOP_ON = 0,
    LOOP_END = 1,
};

typedef struct {
    Event event;
    char data[DATA_BYTES + PATH_MAX + 8];
} Message;

/*
 * What one run of a hook works on. It is too large for the stack. Linux 6.1 takes an argument that
 * points to a structure without a tag for the hook's context, so this and WatchedSandbox have one.
 */
typedef struct Work {
    __u64 arguments[8]; /* from 1, as the table counts them; [0] is always 0 */
    __s64 result;
    __u32 row;
    __u32 quiet;
    __u32 namespace; /* the key of the sandbox that is being told */
    __u64 subject;   /* the address of the hook's child, binprm or request */

    __u64 hash;
    volatile __u64 address;
    __u32 used, field_start;
    __u64 dentry, mount; /* how far a path has been walked */
    __u32 arrived;
    __u32 steps;
    __u64 folder_salt;
    __u64 marked_dentry, marked_key; /* the folder that would be kept next */
    __u32 marked_at;                 /* where its path begins in the message */
    __u32 hook;
    /* The last folder to be kept from far below the root. It outlasts the run. */
    __u64 deep_dentry, deep_key;
    __u32 deep_length; /* of its path in `deep_paths` */
    __u32 number;
    __u64 next_mount;
    Message message;
} Work;

/* One for each hook, since an interrupt may run one within another. */
enum {
    HOOK_SYSCALL,
    HOOK_FORK,
    HOOK_EXEC,
    HOOK_SUBMIT,
    HOOK_COMPLETE,
    HOOK_COUNT,
};

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, HOOK_COUNT);
    __type(key, __u32);
    __type(value, Work);
} works SEC(".maps");

/* In the form of an event's field. A Work has no room for it: per-CPU values end at 32 KiB. */
struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, HOOK_COUNT);
    __type(key, __u32);
    __type(value, char[PATH_MAX]);
} deep_paths SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, RING_SLOTS);
    __type(key, __u32);
    __type(value, WatchedSandbox);
} sandboxes SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
    __uint(max_entries, RING_SLOTS);
    __type(key, __u32);
    __array(
        values, struct {
            __uint(type, BPF_MAP_TYPE_RINGBUF);
            __uint(max_entries, 1 << 16); /* only a model; a multiple of any page size */
        });
} rings SEC(".maps");

/* The hashes of calls that were delivered. One that is overwritten is only delivered again. */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, SEEN_SLOTS);
    __type(key, __u32);
    __type(value, __u64);
} seen SEC(".maps");

/*
 * The numbers that readers were given for viewpoints, mounts and io_uring requests, and the
 * listings that are under way. The keys are made from kernel addresses, so readers never get them.
 */
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 1 << 15);
    __type(key, __u64);
    __type(value, __u32);
} known SEC(".maps");

static __always_inline __u64 mix(__u64 hash, __u64 word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 32;
    hash *= 0xd6e8feb86659fd93;
    return hash ^ hash >> 29;
}

/* The verifier of Linux 6.1 allows no arithmetic on a pointer until it has lost track of it. */
static __always_inline __u64 mix_pointer(Work *work, __u64 hash, const void *pointer)
{
    work->address = (__u64)pointer;
    return mix(hash, work->address);
}

static __always_inline int miss(WatchedSandbox *sandbox, Miss why)
{
    __sync_fetch_and_add(&sandbox->misses.counts[why], 1);
    return -1;
}

static __always_inline __u32 next_number(WatchedSandbox *sandbox)
{
    return __sync_fetch_and_add(&sandbox->serial, 1) + 1;
}

static __always_inline __u32 recall(__u64 key)
{
    __u32 *number = bpf_map_lookup_elem(&known, &key);
    return number ? *number : 0;
}

/* What is not remembered is reported again, so a failure does no harm. */
static __always_inline void remember(__u64 key, __u32 number)
{
    bpf_map_update_elem(&known, &key, &number, BPF_ANY);
}

static __always_inline void forget(__u64 key)
{
    bpf_map_delete_elem(&known, &key);
}

static __always_inline Event *event_begin(Work *work, EventKind kind)
{
    work->message.event = (Event){.kind = kind};
    work->used = work->field_start = 0;
    return &work->message.event;
}

/* Where the next bytes go, with room for PATH_MAX. The limit is only there for the verifier. */
static __always_inline char *event_end(Work *work)
{
    __u64 used = work->used;
    barrier_var(used);
    if (used > DATA_BYTES)
        used = DATA_BYTES;
    return work->message.data + used;
}

/* Makes a field of what was added since the last one. */
static __always_inline void event_close_field(Work *work, __u64 field)
{
    barrier_var(field);
    if (field < FIELD_COUNT)
        work->message.event.lengths[field] = work->used - work->field_start;
    work->field_start = work->used;
}

static __always_inline void event_add_kernel_string(Work *work, EventField field, const char *text)
{
    long length = bpf_probe_read_kernel_str(event_end(work), PATH_MAX, text);
    if (length > 0)
        work->used += length;
    event_close_field(work, field);
}

static long hash_word(__u64 index, Work **context)
{
    Work *work = *context;
    if (index >= DATA_BYTES / 8)
        return LOOP_END;
    work->hash = mix(work->hash, ((__u64 *)work->message.data)[index]);
    return LOOP_ON;
}

/* Adds the fields so far to `work->hash`. */
static __always_inline void event_hash(Work *work)
{
    __builtin_memset(event_end(work), 0, 8);
    bpf_loop((work->used + 7) / 8, hash_word, &work, 0);
}

__noinline int event_deliver(Work *work, WatchedSandbox *sandbox)
{
    if (!work || !sandbox)
        return -1;
    __u32 slot = sandbox->ring;
    void *ring = bpf_map_lookup_elem(&rings, &slot);
    __u64 size = sizeof(Event) + work->used;
    barrier_var(size);
    if (!ring || size > sizeof(Message))
        return miss(sandbox, MISS_LOST);
    /* If the sandbox was forgotten just now, its entry or its slot may already be another's. */
    __u32 key = work->namespace;
    WatchedSandbox *registered = bpf_map_lookup_elem(&sandboxes, &key);
    if (!registered || registered->ring != slot)
        return -1;

    /* A wake-up for each event would cost more than all the rest. */
    __u64 waiting = bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA);
    __u64 stored = (BPF_RINGBUF_HDR_SZ + size + 7) & ~7ull;
    int wake = (waiting + stored) / WAKE_BYTES != waiting / WAKE_BYTES;
    if (bpf_ringbuf_output(ring, &work->message, size,
                           wake ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP))
        return miss(sandbox, MISS_LOST);
    return 0;
}
