/*
 * fail_call N ERRNO COMMAND...: makes the Nth system call fail, counting over the command and its
 * children until each of those runs another program. Prints the call's number to descriptor 3, or
 * nothing if there were fewer calls. For x86-64.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    long countdown, failure;
    bool started; /* past the dynamic loader */
    pid_t victim;
} Fault;

/* The kernel never fails these, or not in a way that a program could mend. */
static bool can_fail(long number, unsigned long request)
{
    static const long sure[] = {
        SYS_close,  SYS_exit_group, SYS_rt_sigaction,    SYS_rt_sigprocmask,
        SYS_umask,  SYS_munmap,     SYS_getpid,          SYS_getppid,
        SYS_getuid, SYS_geteuid,    SYS_getgid,          SYS_getegid,
        SYS_wait4,  SYS_kill,       SYS_getrusage,       SYS_brk,
        SYS_execve, SYS_dup3,       SYS_set_robust_list,
    };
    for (size_t i = 0; i < sizeof(sure) / sizeof(*sure); i++)
        if (sure[i] == number)
            return false;
    return number != SYS_ioctl || request != SECCOMP_IOCTL_NOTIF_SEND;
}

/* A signal can only interrupt a call that waits, and none waits for a regular file. */
static bool can_be_interrupted(pid_t pid, long number, int fd)
{
    char path[64];
    struct stat status;
    snprintf(path, sizeof(path), "/proc/%d/fd/%d", pid, fd);
    if (number == SYS_read || number == SYS_write)
        return stat(path, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
    return number == SYS_poll || number == SYS_sendmsg || number == SYS_recvmsg ||
           number == SYS_wait4;
}

static void at_call(Fault *fault, pid_t pid)
{
    struct __ptrace_syscall_info info;
    struct user_regs_struct registers;
    if (ptrace(PTRACE_GET_SYSCALL_INFO, pid, sizeof(info), &info) < 0 ||
        ptrace(PTRACE_GETREGS, pid, 0, &registers) < 0)
        return;
    if (info.op == PTRACE_SYSCALL_INFO_EXIT && pid == fault->victim) {
        registers.rax = -fault->failure;
        fault->victim = 0;
    } else if (info.op == PTRACE_SYSCALL_INFO_ENTRY) {
        fault->started |= info.entry.nr == SYS_rt_sigaction;
        bool suitable = fault->failure == EINTR
                            ? can_be_interrupted(pid, info.entry.nr, info.entry.args[0])
                            : can_fail(info.entry.nr, info.entry.args[1]);
        if (!fault->started || !suitable || --fault->countdown != 0)
            return;
        dprintf(3, "%lld", (long long)info.entry.nr);
        registers.orig_rax = -1;
        fault->victim = pid;
    }
    ptrace(PTRACE_SETREGS, pid, 0, &registers);
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 99;
    Fault fault = {strtol(argv[1], NULL, 10), strtol(argv[2], NULL, 10), false, 0};
    fcntl(3, F_SETFD, FD_CLOEXEC);
    pid_t first = fork();
    if (first == 0) {
        ptrace(PTRACE_TRACEME, 0, 0, 0);
        execv(argv[3], argv + 3);
        _exit(99);
    }
    int status, result = 99;
    waitpid(first, &status, 0);
    ptrace(PTRACE_SETOPTIONS, first, 0,
           PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACEEXEC);
    ptrace(PTRACE_SYSCALL, first, 0, 0);

    for (pid_t pid; (pid = waitpid(-1, &status, __WALL)) > 0;) {
        int number = WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
        if (pid == first && !number)
            result = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        if (number == (SIGTRAP | 0x80))
            at_call(&fault, pid);
        bool ours = (number & ~0x80) == SIGTRAP || number == SIGSTOP;
        bool let_go = status >> 16 == PTRACE_EVENT_EXEC || (fault.countdown <= 0 && !fault.victim);
        if (number)
            ptrace(let_go ? PTRACE_DETACH : PTRACE_SYSCALL, pid, 0, ours ? 0 : number);
    }
    return result;
}
