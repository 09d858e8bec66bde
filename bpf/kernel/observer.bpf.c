/*
 * Reports the paths that registered sandboxes use. It only observes, and drops all else at once.
 *
 * A task belongs to every registered sandbox whose user namespace is its own or lies above it.
 * System calls are read as they return, when the result is known and the names are paged in.
 *
 * Blind spots, each of which is counted: 32-bit calls, calls newer than the table, paths longer
 * than PATH_MAX, and a name that is overwritten by its own call. Not counted: a name, descriptor
 * or working directory that another thread changes while the call runs.
 */
#include <linux/magic.h>

#include "bpf/kernel/calls.h"

char LICENSE[] SEC("license") = "Dual BSD/GPL";

enum {
    MOST_NAMESPACE_LEVELS = 33,
    IO_URING_SETUP = 425, /* on every architecture */
};

/* Set by the loader if it could not attach on_submit and on_complete. */
__u32 uring_is_unseen;

/* NULL for the tasks of the initial user namespace, which are nearly all of them. */
static __always_inline Work *work_begin(__u32 hook)
{
    if (bpf_get_current_task_btf()->real_cred->user_ns->level == 0)
        return NULL;
    Work *work = bpf_map_lookup_elem(&works, &hook);
    if (work)
        work->hook = hook;
    return work;
}

/* The first exec in a sandbox is the command's, and the command's parent is init. */
static __always_inline void start_watching(WatchedSandbox *sandbox, struct task_struct *command)
{
    sandbox->pid_level = command->thread_pid->level;
    sandbox->init_mounts = (__u64)BPF_CORE_READ(command, real_parent, nsproxy, mnt_ns);
    sandbox->command_mounts = (__u64)command->nsproxy->mnt_ns;
    sandbox->init = command->real_parent->tgid;
}

static __always_inline int for_each_sandbox(Work *work, int is_exec,
                                            int (*report)(Work *, WatchedSandbox *))
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct user_namespace *namespace = task->real_cred->user_ns;
    for (int i = 0; i < MOST_NAMESPACE_LEVELS && namespace->level != 0; i++) {
        __u32 inode = work->namespace = namespace->ns.inum;
        WatchedSandbox *sandbox = bpf_map_lookup_elem(&sandboxes, &inode);
        if (sandbox && !sandbox->init && is_exec)
            start_watching(sandbox, task);
        if (sandbox && sandbox->init && sandbox->init != task->tgid)
            report(work, sandbox);
        namespace = namespace->parent;
    }
    return 0;
}

__noinline int report_unseen_uring(Work *work, WatchedSandbox *sandbox)
{
    return sandbox ? miss(sandbox, MISS_URING) : 0;
}

SEC("tp_btf/sys_exit")
int BPF_PROG(on_syscall, struct pt_regs *regs, long result)
{
    __s64 number = REGISTERS_NUMBER(regs);
    if (number < 0 || result == -ENOSYS)
        return 0;
    if (number > SYSCALL_LAST_KNOWN || REGISTERS_ARE_32_BIT(regs, bpf_get_current_task_btf()))
        number = SYSCALL_UNDECODED;
    barrier_var(number);
    if ((__u64)number >= SYSCALL_ROWS)
        return 0;
    CallKind kind = syscalls[number].kind;
    int unseen_uring = number == IO_URING_SETUP && result >= 0 && uring_is_unseen;
    if ((kind == CALL_IGNORED && !unseen_uring) || (kind == CALL_EXEC && result == 0))
        return 0;
    Work *work = work_begin(HOOK_SYSCALL);
    if (!work)
        return 0;
    if (unseen_uring)
        return for_each_sandbox(work, 0, report_unseen_uring);
    __u64 arguments[] = {REGISTERS_ARGUMENTS(regs)};
    __builtin_memcpy(&work->arguments[1], arguments, sizeof(arguments));
    work->row = number;
    work->result = result;
    return for_each_sandbox(work, kind == CALL_EXEC, report_call);
}

__noinline int report_fork(Work *work, WatchedSandbox *sandbox)
{
    if (!work || !sandbox)
        return 0;
    Event *event = event_begin(work, EVENT_FORK);
    event->pid = caller_pid(work, sandbox);
    struct task_struct *child = (void *)work->subject;
    struct pid *pid = BPF_CORE_READ(child, thread_pid);
    if (BPF_CORE_READ(pid, level) >= sandbox->pid_level)
        event->number = pid_in_sandbox(sandbox, (__u64)pid);
    return event_deliver(work, sandbox);
}

SEC("tp_btf/sched_process_fork")
int BPF_PROG(on_fork, struct task_struct *parent, struct task_struct *child)
{
    Work *work = work_begin(HOOK_FORK);
    if (!work || child->tgid == parent->tgid)
        return 0;
    work->subject = (__u64)child;
    return for_each_sandbox(work, 0, report_fork);
}

static long take_mapped_file(struct task_struct *task, struct vm_area_struct *area, __u64 *file)
{
    *file = (__u64)BPF_CORE_READ(area, vm_file);
    return 0;
}

/*
 * What is mapped from an overlay is the layer's own file, on a mount that is attached nowhere. The
 * path in the overlay is kept beside it. The flag that says so has moved between releases.
 */
static __always_inline void add_mapped_file(Work *work, WatchedSandbox *sandbox, EventField field,
                                            struct file *file)
{
    struct backing_file *backing = (void *)file;
    if (file && bpf_core_field_exists(backing->user_path)) {
        struct mount *mount = CONTAINER(BPF_CORE_READ(file, f_path.mnt), struct mount, mnt);
        struct vfsmount *shown = BPF_CORE_READ(backing, user_path.mnt);
        if (BPF_CORE_READ(mount, mnt_parent) == mount &&
            BPF_CORE_READ(shown, mnt_sb, s_magic) == OVERLAYFS_SUPER_MAGIC) {
            event_add_path(work, sandbox, field, (__u64)shown,
                           (__u64)BPF_CORE_READ(backing, user_path.dentry));
            return;
        }
    }
    event_add_file(work, sandbox, field, file);
}

/* A program that does not start in its own code starts in its ELF loader. */
static __always_inline void add_loader(Work *work, WatchedSandbox *sandbox)
{
    struct task_struct *task = bpf_get_current_task_btf();
    __u64 entry = ((struct pt_regs *)bpf_task_pt_regs(task))->REGISTERS_COUNTER, loader = 0;
    if (entry >= task->mm->start_code && entry < task->mm->end_code)
        return;
    if (bpf_find_vma(task, entry, take_mapped_file, &loader, 0))
        miss(sandbox, MISS_LOST);
    add_mapped_file(work, sandbox, FIELD_LOADER, (void *)loader);
}

static __always_inline void add_arguments(Work *work)
{
    struct mm_struct *memory = bpf_get_current_task_btf()->mm;
    __u64 length = memory->arg_end - memory->arg_start;
    barrier_var(length);
    if (length > ARGUMENT_BYTES)
        length = ARGUMENT_BYTES;
    if (bpf_probe_read_user(event_end(work), length, (void *)memory->arg_start) == 0)
        work->used += length;
    event_close_field(work, FIELD_ARGUMENTS);
}

__noinline int report_exec(Work *work, WatchedSandbox *sandbox)
{
    if (!work || !sandbox)
        return 0;
    struct linux_binprm *binprm = (void *)work->subject;
    Event *event = call_begin(work, sandbox, EVENT_EXEC);
    if (!event)
        return 0;
    event->pid = caller_pid(work, sandbox);
    const char *name = BPF_CORE_READ(binprm, filename),
               *interpreter = BPF_CORE_READ(binprm, interp);
    event_add_kernel_string(work, FIELD_NAME, name);
    if (interpreter != name)
        event_add_kernel_string(work, FIELD_INTERPRETER, interpreter);
    int descriptor = spelt_descriptor(work, 0);
    if (descriptor >= 0)
        event_add_file(work, sandbox, FIELD_BASE, file_of(descriptor));
    add_loader(work, sandbox);
    event_add_file(work, sandbox, FIELD_REACHED, BPF_CORE_READ(binprm, file));
    add_arguments(work);
    return event_deliver(work, sandbox);
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(on_exec, struct task_struct *task, int old_pid, struct linux_binprm *binprm)
{
    Work *work = work_begin(HOOK_EXEC);
    if (!work)
        return 0;
    work->subject = (__u64)binprm;
    __u32 number = REGISTERS_NUMBER((struct pt_regs *)bpf_task_pt_regs(task));
    work->row = number > SYSCALL_LAST_KNOWN ? SYSCALL_UNDECODED : number;
    return for_each_sandbox(work, 1, report_exec);
}

/* struct io_uring_sqe. It is ABI, unlike the kernel's own forms of a request. */
typedef struct {
    __u8 opcode, flags;
    __u16 priority;
    __s32 fd;
    __u64 addr2, addr;
    __u32 len, operation_flags;
    __u64 user_data;
    __u16 buffer, personality, addr_len, unused;
    __u64 addr3;
} Submission;

enum {
    IORING_SETUP_SQE128 = 1 << 10,
    IORING_SETUP_NO_SQARRAY = 1 << 16,
    IOSQE_FIXED_FILE = 1 << 0,
    IOSQE_CQE_SKIP_SUCCESS = 1 << 6,
};

/* Reads the entry that the kernel has just taken from the queue. */
static __always_inline int read_submission(struct io_kiocb *request, Submission *out)
{
    struct io_ring_ctx *ring = BPF_CORE_READ(request, ctx);
    __u32 flags = BPF_CORE_READ(ring, flags);
    __u32 index = (BPF_CORE_READ(ring, cached_sq_head) - 1) & (BPF_CORE_READ(ring, sq_entries) - 1);
    if (!(flags & IORING_SETUP_NO_SQARRAY))
        bpf_probe_read_kernel(&index, sizeof(index), BPF_CORE_READ(ring, sq_array) + index);
    __u64 offset = (__u64)index * (flags & IORING_SETUP_SQE128 ? 128 : 64);
    if (bpf_probe_read_kernel(out, sizeof(*out), BPF_CORE_READ(ring, sq_sqes) + offset))
        return -1;
    int same = out->opcode == BPF_CORE_READ(request, opcode) &&
               out->user_data == BPF_CORE_READ(request, cqe.user_data);
    return same ? 0 : -1;
}

/* The loader attaches these two by name, since the names differ between kernels. */
SEC("raw_tp")
int BPF_PROG(on_submit, struct io_kiocb *request)
{
    Work *work = work_begin(HOOK_SUBMIT);
    if (!work)
        return 0;
    __u32 opcode = BPF_CORE_READ(request, opcode);
    work->row = opcode > SYSCALL_URING_LAST_KNOWN ? SYSCALL_UNDECODED : SYSCALL_URING + opcode;
    const Syscall *row = row_of(work);
    if (row->kind == CALL_IGNORED)
        return 0;

    Submission entry = {0};
    if (read_submission(request, &entry) < 0 ||
        (entry.flags & IOSQE_FIXED_FILE && !row->operands[0].name))
        work->row = SYSCALL_UNDECODED;
    __u64 arguments[] = {entry.fd,   entry.addr, entry.len, entry.addr2, entry.operation_flags,
                         entry.addr3};
    __builtin_memcpy(&work->arguments[1], arguments, sizeof(arguments));
    if (call_takes_address(row->kind)) {
        work->arguments[3] = entry.addr2;
        work->arguments[5] = entry.addr_len;
    }
    work->quiet = !!(entry.flags & IOSQE_CQE_SKIP_SUCCESS);
    work->subject = (__u64)request;
    return for_each_sandbox(work, 0, report_call);
}

__noinline int report_result(Work *work, WatchedSandbox *sandbox)
{
    if (!work || !sandbox)
        return 0;
    struct io_kiocb *request = (void *)work->subject;
    __u64 key = request_key(sandbox, request);
    __u32 number = recall(key);
    if (!number)
        return 0;
    forget(key);
    note_changes(sandbox, row_of(work)->kind);
    Event *event = event_begin(work, EVENT_RESULT);
    int result = BPF_CORE_READ(request, cqe.res);
    event->number = number;
    event->error = result < 0 ? -result : 0;
    /* An open into one of the ring's own slots gives 0, and no descriptor to look at. */
    if (call_opens(row_of(work)->kind) && result > 0)
        event->flags = created_flag(file_of(result));
    return event_deliver(work, sandbox);
}

SEC("raw_tp")
int BPF_PROG(on_complete, void *ring, struct io_kiocb *request)
{
    Work *work = work_begin(HOOK_COMPLETE);
    if (!work || !request)
        return 0;
    work->row = SYSCALL_URING + BPF_CORE_READ(request, opcode);
    if (row_of(work)->kind == CALL_IGNORED)
        return 0;
    work->subject = (__u64)request;
    return for_each_sandbox(work, 0, report_result);
}
