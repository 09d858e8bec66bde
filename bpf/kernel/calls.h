/* Turns a system call or an io_uring request into an event, as its row of the table says. */
#pragma once

#include <asm-generic/errno.h>

#include "bpf/kernel/paths.h"
#include "bpf/syscall_rows.h"

enum {
    AT_FDCWD = -100,
    RESOLVE_IN_ROOT = 0x10,
    SOCKET_ADDRESS_BYTES = 128,
    MMSGHDR_BYTES = 64,
    MOST_MESSAGES = 1024,
    ARGUMENT_BYTES = 512,
    NO_DESCRIPTOR = -1,
    FMODE_CREATED = 1 << 20,
    AF_INET = 2,
    AF_INET6 = 10,
};

static __always_inline __u64 argument(const Work *work, __u64 position)
{
    return work->arguments[position & 7];
}

static __always_inline const Syscall *row_of(const Work *work)
{
    __u64 row = work->row;
    barrier_var(row);
    return &syscalls[row < SYSCALL_ROWS ? row : SYSCALL_UNDECODED];
}

static __always_inline __u32 pid_in_sandbox(const WatchedSandbox *sandbox, __u64 pid)
{
    struct upid *number = (void *)pid + bpf_core_field_offset(struct pid, numbers) +
                          (__u64)sandbox->pid_level * bpf_core_type_size(struct upid);
    return BPF_CORE_READ(number, nr);
}

/* 0 for a process that joined from outside. */
static __always_inline __u32 caller_pid(Work *work, const WatchedSandbox *sandbox)
{
    struct pid *pid = bpf_get_current_task_btf()->group_leader->thread_pid;
    work->address = (__u64)pid; /* see mix_pointer */
    return pid->level < sandbox->pid_level ? 0 : pid_in_sandbox(sandbox, work->address);
}

/* The N of "/proc/self/fd/N" or "/dev/fd/N". Its reader could not tell later what that was. */
__noinline int spelt_descriptor(Work *work, __u64 offset)
{
    if (!work || offset > DATA_BYTES)
        return NO_DESCRIPTOR;
    const char *name = work->message.data + offset;
    if (name[0] != '/')
        return NO_DESCRIPTOR;
    if (bpf_strncmp(name, 8, "/dev/fd/") == 0)
        name += 8;
    else if (bpf_strncmp(name, 14, "/proc/self/fd/") == 0)
        name += 14;
    else if (bpf_strncmp(name, 21, "/proc/thread-self/fd/") == 0)
        name += 21;
    else
        return NO_DESCRIPTOR;
    int descriptor = 0, digits = 0;
    for (; digits < 8 && name[digits] >= '0' && name[digits] <= '9'; digits++)
        descriptor = descriptor * 10 + name[digits] - '0';
    return digits ? descriptor : NO_DESCRIPTOR;
}

/* A name that cannot be read is no loss if the kernel turned the call down before reading it. */
static __always_inline int unreadable(const Work *work, WatchedSandbox *sandbox)
{
    long error = -work->result;
    if (error == EFAULT || error == EINVAL || error == EBADF || error == EPERM || error == ENOTSOCK)
        return -1;
    return miss(sandbox, MISS_UNREADABLE);
}

/*
 * Adds an operand's name. Returns the descriptor whose path the reader needs with it, or
 * NO_DESCRIPTOR; or AT_FDCWD if there is nothing to report.
 */
__noinline int add_name(Work *work, WatchedSandbox *sandbox, __u64 which)
{
    if (!work || !sandbox)
        return AT_FDCWD;
    const SyscallOperand *operand = &row_of(work)->operands[which & 1];
    const void *address = (void *)argument(work, operand->name);
    __u32 offset = work->used;
    char *name = event_end(work);
    name[0] = '\0';
    long length = address ? bpf_probe_read_user_str(name, PATH_MAX, address) : 0;
    if (length < 0) {
        unreadable(work, sandbox);
        return AT_FDCWD;
    }
    if (length == PATH_MAX && work->result == -ENAMETOOLONG)
        return AT_FDCWD; /* nothing was looked up */
    work->used += length;
    event_close_field(work, FIELD_NAME + which);

    if (name[0] == '/' && !(work->message.event.flags & OPEN_IN_ROOT))
        return spelt_descriptor(work, offset);
    int folder = argument(work, operand->folder);
    if (!operand->folder || folder == AT_FDCWD)
        return NO_DESCRIPTOR;
    return folder < 0 ? AT_FDCWD : folder;
}

/* Begins the event of the current call. NULL if its viewpoint was lost. */
static __always_inline Event *call_begin(Work *work, WatchedSandbox *sandbox, EventKind kind)
{
    __u32 viewpoint = introduce_viewpoint(work, sandbox);
    if (!viewpoint)
        return NULL;
    Event *event = event_begin(work, kind);
    event->viewpoint = viewpoint;
    event->row = work->row;
    event->quiet = work->quiet;
    event->error = work->result < 0 ? -work->result : 0;
    return event;
}

/* Hashes the event so far. Returns where to note its delivery, or NULL if it is a repeat. */
static __always_inline __u64 *unless_repeated(Work *work, WatchedSandbox *sandbox, __u64 hash)
{
    const Event *event = &work->message.event;
    hash = mix(mix_process(mix(hash, sandbox->salt)), (__u64)event->viewpoint << 32 | event->flags);
    work->hash = mix(hash, (__u64)event->row << 48 | (__u64)event->lengths[0] << 32 | event->error);
    event_hash(work);
    __u64 offset =
        sandbox->calls < CALLS_IN_FIRST_SLOTS ? work->hash % FIRST_SEEN_SLOTS : work->hash;
    __u32 slot = (sandbox->salt + offset) % SEEN_SLOTS;
    __u64 *note = bpf_map_lookup_elem(&seen, &slot);
    CallKind kind = row_of(work)->kind;
    int counts_each_time = kind == CALL_LIST || kind == CALL_CHDIR || work->subject;
    return note && (*note != work->hash || counts_each_time) ? note : NULL;
}

static __always_inline __u64 request_key(const WatchedSandbox *sandbox, struct io_kiocb *request)
{
    __u64 key = mix(mix(sandbox->salt, (__u64)request), BPF_CORE_READ(request, opcode));
    return mix(key, BPF_CORE_READ(request, cqe.user_data));
}

static __always_inline int call_deliver(Work *work, WatchedSandbox *sandbox, __u64 *note)
{
    Event *event = &work->message.event;
    event->pid = caller_pid(work, sandbox);
    if (work->subject) {
        event->number = next_number(sandbox);
        remember(request_key(sandbox, (void *)work->subject), event->number);
    }
    if (event_deliver(work, sandbox) == 0)
        *note = work->hash;
    sandbox->calls++;
    return 0;
}

static __always_inline __u32 call_flags(const Work *work, const Syscall *row)
{
    if (row->kind != CALL_OPEN_HOW)
        return argument(work, row->flags) & ~OPEN_OWN_BITS;
    struct {
        __u64 flags, mode, resolve;
    } how = {0}; /* the kernel has just read it, or else has failed with EFAULT */
    bpf_probe_read_user(&how, sizeof(how), (void *)argument(work, row->flags));
    return (how.flags & ~OPEN_OWN_BITS) | (how.resolve & RESOLVE_IN_ROOT ? OPEN_IN_ROOT : 0);
}

static __always_inline __u64 listing_key(const WatchedSandbox *sandbox, struct file *folder)
{
    return mix(sandbox->salt + 1, (__u64)folder);
}

static __always_inline int is_folder(__u32 mode)
{
    return (mode & 0170000) == 0040000;
}

static __always_inline __u32 created_flag(struct file *opened)
{
    return opened && BPF_CORE_READ(opened, f_mode) & FMODE_CREATED ? OPEN_CREATED : 0;
}

__noinline int report_paths(Work *work, WatchedSandbox *sandbox)
{
    if (!work || !sandbox)
        return 0;
    const Syscall *row = row_of(work);
    Event *event = call_begin(work, sandbox, EVENT_CALL);
    if (!event)
        return 0;
    event->flags = call_flags(work, row);
    int first = add_name(work, sandbox, 0), second = NO_DESCRIPTOR;
    /* With no name, a probe is an fstat, and tells nothing that the open did not. */
    if (first == AT_FDCWD || (row->kind == CALL_STAT && !work->message.data[0]))
        return 0;
    if (row->operands[1].name && (second = add_name(work, sandbox, 1)) == AT_FDCWD)
        return 0;

    struct file *base = first < 0 ? NULL : file_of(first);
    struct file *second_base = second < 0 ? NULL : file_of(second);
    struct file *opened = NULL;
    if (call_opens(row->kind) && !work->subject && work->result >= 0)
        opened = file_of(work->result);
    if (opened && is_folder(event->mode = BPF_CORE_READ(opened, f_inode, i_mode)))
        forget(listing_key(sandbox, opened));
    event->flags |= created_flag(opened);
    __u64 files = mix_file(mix_file(mix_file(0, base), second_base), opened);
    __u64 *note = unless_repeated(work, sandbox, files);
    if (!note)
        return 0;

    if (first >= 0 && event_add_file(work, sandbox, FIELD_BASE, base) < 0 &&
        work->message.data[0] != '/')
        return 0; /* it starts at a pipe, a socket or nothing */
    event_add_file(work, sandbox, FIELD_SECOND_BASE, second_base);
    event_add_file(work, sandbox, FIELD_REACHED, opened);
    return call_deliver(work, sandbox, note);
}

/* The Internet socket that a bind or a listen has just succeeded on, or NULL. */
static __always_inline struct sock_common *bound_socket(const Work *work)
{
    if (!call_binds(row_of(work)->kind) || work->subject || work->result != 0)
        return NULL;
    struct file *file = file_of(work->arguments[1]);
    struct socket *socket = BPF_CORE_READ(file, private_data);
    struct sock_common *common = (void *)BPF_CORE_READ(socket, sk);
    __u16 family = BPF_CORE_READ(common, skc_family);
    return family == AF_INET || family == AF_INET6 ? common : NULL;
}

/* Ends an event whose data is a socket address of this length. */
static __always_inline int deliver_address(Work *work, WatchedSandbox *sandbox, __u64 length)
{
    struct sock_common *socket = bound_socket(work);
    __u16 port = socket ? BPF_CORE_READ(socket, skc_num) : 0;
    work->message.event.port = port;
    work->used = length;
    event_close_field(work, FIELD_NAME);
    __u64 *note = unless_repeated(work, sandbox, port);
    return note ? call_deliver(work, sandbox, note) : 0;
}

/* listen names no address. If it binds, that is to the wildcard, whose bytes are all zero. */
__noinline int report_listen(Work *work, WatchedSandbox *sandbox)
{
    if (!work || !sandbox)
        return 0;
    struct sock_common *socket = bound_socket(work);
    if (!socket || !call_begin(work, sandbox, EVENT_CALL))
        return 0;
    __u16 family = BPF_CORE_READ(socket, skc_family);
    __builtin_memcpy(work->message.data, &family, sizeof(family));
    return deliver_address(work, sandbox, sizeof(family));
}

__noinline int report_address(Work *work, WatchedSandbox *sandbox, __u64 address, __u64 length)
{
    length = (__u32)length;
    barrier_var(length);
    if (!work || !sandbox || !address || !length)
        return 0;
    if (length > SOCKET_ADDRESS_BYTES)
        length = SOCKET_ADDRESS_BYTES;
    if (!call_begin(work, sandbox, EVENT_CALL))
        return 0;
    if (bpf_probe_read_user(work->message.data, length, (void *)address))
        return unreadable(work, sandbox);
    return deliver_address(work, sandbox, length);
}

static long report_message(__u64 index, Context *context)
{
    Work *work = context->work;
    struct {
        __u64 address;
        __u32 length;
    } header;
    if (bpf_probe_read_user(&header, sizeof(header),
                            (void *)work->arguments[2] + index * MMSGHDR_BYTES)) {
        unreadable(work, context->sandbox);
        return LOOP_END;
    }
    report_address(work, context->sandbox, header.address, header.length);
    return LOOP_ON;
}

/* Whether a getdents began a pass. A pass ends at the last entry, a rewind or a new open. */
static __always_inline int begins_listing(const Work *work, WatchedSandbox *sandbox, CallKind kind)
{
    int rewinds = kind == CALL_SEEK && !work->arguments[2] && !(int)work->arguments[3];
    if (work->result < 0 || (kind == CALL_SEEK && !rewinds))
        return 0;
    __u64 key = listing_key(sandbox, file_of(work->arguments[1]));
    int under_way = recall(key);
    if (work->result == 0 && under_way)
        forget(key);
    if (work->result == 0 || under_way)
        return 0;
    remember(key, 1);
    return 1;
}

/* Whether readlink has put its answer where the name was. */
static __always_inline int overwrote_name(const Work *work, const Syscall *row)
{
    __u64 name = argument(work, row->operands[0].name);
    __u64 buffer = argument(work, row->operands[0].name + 1);
    return work->result > 0 && name - buffer < (__u64)work->result;
}

__noinline int report_call(Work *work, WatchedSandbox *sandbox)
{
    if (!work || !sandbox)
        return 0;
    const Syscall *row = row_of(work);
    CallKind kind = row->kind;
    if (kind == CALL_UNDECODED)
        return work->result == -EPERM ? 0 : miss(sandbox, MISS_UNDECODED);
    if (kind == CALL_READLINK && overwrote_name(work, row))
        return miss(sandbox, MISS_UNREADABLE);
    if ((kind == CALL_LIST || kind == CALL_SEEK) && !begins_listing(work, sandbox, kind))
        return 0;
    if (work->result == 0)
        note_changes(sandbox, kind);
    if (!call_takes_address(kind))
        return report_paths(work, sandbox);
    if (kind == CALL_LISTEN)
        return report_listen(work, sandbox);

    __u32 position = row->operands[0].name;
    if (kind == CALL_BIND || kind == CALL_CONNECT)
        return report_address(work, sandbox, argument(work, position),
                              argument(work, position + 1));
    Context context = {work, sandbox};
    __u32 sent = kind == CALL_SENDMMSG && work->result >= 0 ? work->result : 1;
    bpf_loop(sent < MOST_MESSAGES ? sent : MOST_MESSAGES, report_message, &context, 0);
    return 0;
}
