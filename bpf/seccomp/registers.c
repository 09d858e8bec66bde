#include "bpf/seccomp/registers.h"

#include <elf.h>
#include <errno.h>
#include <seccomp.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#ifdef __x86_64__

int registers_read(pid_t thread, Registers *out)
{
    struct __ptrace_syscall_info info;
    struct user_regs_struct *r = &out->machine;
    if (ptrace(PTRACE_GETREGS, thread, NULL, r) < 0 ||
        ptrace(PTRACE_GET_SYSCALL_INFO, thread, sizeof(info), &info) < 0)
        return -1;
    out->call = (RawCall){
        .foreign = info.arch != seccomp_arch_native() || (int)r->orig_rax > LAST_NATIVE_NUMBER,
        .number = (int)r->orig_rax,
        .arguments = {r->rdi, r->rsi, r->rdx, r->r10, r->r8, r->r9},
    };
    out->result = (long)r->rax;
    return 0;
}

int registers_write(pid_t thread, const Registers *registers)
{
    struct user_regs_struct changed = registers->machine;
    changed.rax = registers->result;
    changed.rdi = registers->call.arguments[0];
    changed.rsi = registers->call.arguments[1];
    changed.rdx = registers->call.arguments[2];
    return ptrace(PTRACE_SETREGS, thread, NULL, &changed) < 0 ? -1 : 0;
}

#else

#define SVC_INSTRUCTION 0xd4000001u

int registers_read(pid_t thread, Registers *out)
{
    *out = (Registers){.call = {.number = -1}};
    struct user_regs_struct *r = &out->machine;
    struct iovec set = {r, sizeof(*r)};
    if (ptrace(PTRACE_GETREGSET, thread, NT_PRSTATUS, &set) < 0)
        return -1;
    if (set.iov_len != sizeof(*r))
        return 0; /* a 32-bit thread, which is left alone */
    out->result = (long)r->regs[0];
    if ((uint32_t)ptrace(PTRACE_PEEKTEXT, thread, r->pc, NULL) == SVC_INSTRUCTION) {
        out->call.number = r->regs[8] <= LAST_NATIVE_NUMBER ? (int)r->regs[8] : -1;
        memcpy(out->call.arguments, r->regs, sizeof(out->call.arguments));
        out->result = -ERESTARTSYS;
    }
    return 0;
}

int registers_write(pid_t thread, const Registers *registers)
{
    (void)thread;
    (void)registers;
    errno = ENOTSUP;
    return -1;
}

#endif
