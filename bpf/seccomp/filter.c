#include "bpf/seccomp/filter.h"

#include <linux/seccomp.h>
#include <seccomp.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "base/file.h"
#include "base/list.h"

#ifndef SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
#define SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV (1UL << 5)
#endif

enum {
    BINARY_TREE = 2,
};

bool filter_refuses(const RawCall *call)
{
    bool too_new = call->number > SYSCALL_LAST_KNOWN;
    return !call->foreign && (too_new || call->number == SYS_io_uring_setup);
}

bool filter_holds(const RawCall *call)
{
    if (call->foreign || filter_refuses(call))
        return true;
    switch (call->number) {
    case SYS_exit_group: /* a process's children are noted before they lose it as their parent */
    case SYS_rt_sigaction:
    case SYS_ptrace:
    case SYS_seccomp:
        return true;
    case SYS_sendto:
        return call->arguments[4] != 0;
    default:
        return syscalls[call->number].kind != CALL_IGNORED &&
               syscalls[call->number].kind != CALL_SEEK;
    }
}

/* A call that is held only if one of its arguments says so. */
typedef struct {
    int number;
    struct scmp_arg_cmp condition;
} ConditionalCall;

static int add_rules(scmp_filter_ctx rules, uint64_t password)
{
    const uint64_t listens = SECCOMP_FILTER_FLAG_NEW_LISTENER;
    const ConditionalCall conditional[] = {
        {SYS_seccomp, SCMP_A1(SCMP_CMP_MASKED_EQ, listens, listens)},
        {SYS_sendmsg, SCMP_A3(SCMP_CMP_NE, password, 0)},
        {SYS_sendto, SCMP_A4(SCMP_CMP_NE, 0, 0)},
        {SYS_rt_sigaction, SCMP_A1(SCMP_CMP_NE, 0, 0)},
        {SYS_ptrace, SCMP_A0(SCMP_CMP_EQ, PTRACE_TRACEME, 0)},
        {SYS_ptrace, SCMP_A0(SCMP_CMP_EQ, PTRACE_ATTACH, 0)},
        {SYS_ptrace, SCMP_A0(SCMP_CMP_EQ, PTRACE_SEIZE, 0)},
        {SYS_ptrace, SCMP_A0(SCMP_CMP_EQ, PTRACE_DETACH, 0)}, /* the thread can be guarded again */
    };
    int status = seccomp_rule_add(rules, SCMP_ACT_ERRNO(ENOSYS), SYS_io_uring_enter, 0);
    bool has_rule[LAST_NATIVE_NUMBER + 1] = {0};
    FOR_EACH_IN (const ConditionalCall *call, conditional, COUNT_OF(conditional)) {
        has_rule[call->number] = true;
        status =
            status ?: seccomp_rule_add(rules, SCMP_ACT_NOTIFY, call->number, 1, call->condition);
    }
    for (int number = 0; number <= LAST_NATIVE_NUMBER && !status; number++)
        if (!has_rule[number] && filter_holds(&(RawCall){.number = number}))
            status = seccomp_rule_add(rules, SCMP_ACT_NOTIFY, number, 0);
    return status;
}

/* Returns a negative errno value, as libseccomp does. */
static int export_rules(uint64_t password, int fd)
{
    scmp_filter_ctx rules = seccomp_init(SCMP_ACT_ALLOW);
    if (!rules)
        return -ENOMEM;
    int status = seccomp_attr_set(rules, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_NOTIFY);
    status = status ?: seccomp_attr_set(rules, SCMP_FLTATR_CTL_OPTIMIZE, BINARY_TREE);
    status = status ?: add_rules(rules, password);
    status = status ?: seccomp_export_bpf(rules, fd);
    seccomp_release(rules);
    return status;
}

/* libseccomp could load it too, but does not know the flag for killable waits. */
int filter_build(Arena *arena, Filter *out, Error *error)
{
    if (syscall(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, &(uint32_t){SECCOMP_RET_USER_NOTIF}) < 0)
        return error_errno(error, "seccomp user notification is not available");
    uint64_t password;
    SCOPED_FD int fd = memfd_create("filter", MFD_CLOEXEC);
    if (fd < 0 || getrandom(&password, sizeof(password), 0) < 0 ||
        (errno = -export_rules(password, fd)) || lseek(fd, 0, SEEK_SET) < 0)
        return error_errno(error, "cannot make the seccomp filter");
    struct sock_filter *code = ARENA_ARRAY(arena, struct sock_filter, BPF_MAXINSNS);
    ssize_t size = fd_read_fully(fd, code, BPF_MAXINSNS * sizeof(*code));
    if (size < 0)
        return error_errno(error, "cannot read the seccomp filter");
    *out = (Filter){{size / sizeof(*code), code}, password};
    return 0;
}

/* The filter would hold the sendmsg of channel_send, for a listener that nobody has yet. */
static long send_listener(const Filter *filter, int channel, int refusal, int listener)
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control = {.header = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
    memcpy(control.bytes + CMSG_LEN(0), &listener, sizeof(listener));
    struct msghdr message = {
        .msg_iov = &(struct iovec){&refusal, sizeof(refusal)},
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = refusal ? 0 : sizeof(control),
    };
    return TEMP_FAILURE_RETRY(
        syscall(SYS_sendmsg, channel, &message, MSG_NOSIGNAL, filter->password));
}

int filter_install(const Filter *filter, int channel, Error *error)
{
    /* The first flag keeps old kernels from turning on slow mitigations for a filter's sake. */
    unsigned flags = SECCOMP_FILTER_FLAG_SPEC_ALLOW | SECCOMP_FILTER_FLAG_NEW_LISTENER;
    SCOPED_FD int listener =
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                flags | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, &filter->program);
    if (listener < 0 && errno == EINVAL) /* before Linux 5.19 */
        listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter->program);
    if (listener < 0 && errno != EBUSY)
        return error_errno(error, "cannot install the seccomp filter");
    if (send_listener(filter, channel, listener < 0 ? EBUSY : 0, listener) < 0)
        return error_errno(error, "cannot hand over the seccomp listener");
    return 0;
}

void filter_answer(int listener, uint64_t notification, Answer answer)
{
    struct seccomp_notif_resp response = {.id = notification};
    if (answer == ANSWER_REPEAT)
        response.error = -ERESTARTNOINTR;
    else if (answer == ANSWER_REFUSE)
        response.error = -ENOSYS;
    else
        response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    /* This fails only if the caller has been killed. */
    TEMP_FAILURE_RETRY(ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response));
}
