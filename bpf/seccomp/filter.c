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

#ifndef SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
#define SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV (1UL << 5)
#endif

enum {
    BINARY_TREE = 2,
};

static int add_ptrace_rules(scmp_filter_ctx rules)
{
    static const uint64_t requests[] = {PTRACE_TRACEME, PTRACE_ATTACH, PTRACE_SEIZE};
    int status = 0;
    for (size_t i = 0; i < COUNT_OF(requests) && !status; i++)
        status = seccomp_rule_add(rules, SCMP_ACT_NOTIFY, SYS_ptrace, 1,
                                  SCMP_A0(SCMP_CMP_EQ, requests[i], 0));
    return status;
}

static bool is_in_table(int number)
{
    CallKind kind = syscalls[number].kind;
    return kind != CALL_IGNORED && kind != CALL_SEEK;
}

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
    case SYS_exit_group:
    case SYS_rt_sigaction:
    case SYS_ptrace:
    case SYS_seccomp:
        return true;
    case SYS_sendto:
        return call->arguments[4] != 0;
    default:
        return is_in_table(call->number);
    }
}

static int add_rule(scmp_filter_ctx rules, int number, uint64_t password)
{
    if (number == SYS_io_uring_enter)
        return seccomp_rule_add(rules, SCMP_ACT_ERRNO(ENOSYS), number, 0);
    if (filter_refuses(&(RawCall){.number = number}))
        return seccomp_rule_add(rules, SCMP_ACT_NOTIFY, number, 0);
    if (number == SYS_seccomp)
        return seccomp_rule_add(rules, SCMP_ACT_NOTIFY, number, 1,
                                SCMP_A1(SCMP_CMP_MASKED_EQ, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                                        SECCOMP_FILTER_FLAG_NEW_LISTENER));
    /* A process's children are noted before they lose it as their parent. */
    if (number == SYS_exit_group)
        return seccomp_rule_add(rules, SCMP_ACT_NOTIFY, number, 0);
    if (number == SYS_sendmsg)
        return seccomp_rule_add(rules, SCMP_ACT_NOTIFY, number, 1,
                                SCMP_A3(SCMP_CMP_NE, password, 0));
    if (number == SYS_sendto)
        return seccomp_rule_add(rules, SCMP_ACT_NOTIFY, number, 1, SCMP_A4(SCMP_CMP_NE, 0, 0));
    if (number == SYS_rt_sigaction)
        return seccomp_rule_add(rules, SCMP_ACT_NOTIFY, number, 1, SCMP_A1(SCMP_CMP_NE, 0, 0));
    if (number == SYS_ptrace)
        return add_ptrace_rules(rules);
    return is_in_table(number) ? seccomp_rule_add(rules, SCMP_ACT_NOTIFY, number, 0) : 0;
}

/* Returns a negative errno value, as libseccomp does. */
static int export_rules(uint64_t password, int fd)
{
    scmp_filter_ctx rules = seccomp_init(SCMP_ACT_ALLOW);
    if (!rules)
        return -ENOMEM;
    int status = seccomp_attr_set(rules, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_NOTIFY);
    if (!status)
        status = seccomp_attr_set(rules, SCMP_FLTATR_CTL_OPTIMIZE, BINARY_TREE);
    for (int number = 0; number <= LAST_NATIVE_NUMBER && !status; number++)
        status = add_rule(rules, number, password);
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
