/*
 * All that depends on the processor: which column of syscall_table.h applies and, for the kernel
 * program, where a system call's number and arguments are found once it has returned.
 */
#pragma once

#if defined(__x86_64__) || defined(__TARGET_ARCH_x86)

#define ARCHITECTURE_PICK(x86_64, arm64) x86_64
#define ARCHITECTURE_IF_LEGACY(...) __VA_ARGS__

#ifdef __bpf__
struct pt_regs {
    unsigned long di, si, dx, r10, r8, r9, orig_ax, ip;
} __attribute__((preserve_access_index));

struct thread_info {
    unsigned int status;
} __attribute__((preserve_access_index));

#define REGISTERS_NUMBER(regs) ((int)(regs)->orig_ax)
#define REGISTERS_COUNTER ip
#define REGISTERS_ARGUMENTS(regs)                                                                  \
    (regs)->di, (regs)->si, (regs)->dx, (regs)->r10, (regs)->r8, (regs)->r9
#define REGISTERS_ARE_32_BIT(regs, task) ((task)->thread_info.status & 0x2 /* TS_COMPAT */)
#endif

#elif defined(__aarch64__) || defined(__TARGET_ARCH_arm64)

#define ARCHITECTURE_PICK(x86_64, arm64) arm64
#define ARCHITECTURE_IF_LEGACY(...)

#ifdef __bpf__
struct pt_regs {
    unsigned long long regs[31], pc, pstate, orig_x0;
    int syscallno;
} __attribute__((preserve_access_index));

struct thread_info {
    unsigned long flags;
} __attribute__((preserve_access_index));

#define REGISTERS_NUMBER(regs) ((regs)->syscallno)
#define REGISTERS_COUNTER pc
/* x0 holds the result by now. */
#define REGISTERS_ARGUMENTS(r)                                                                     \
    (r)->orig_x0, (r)->regs[1], (r)->regs[2], (r)->regs[3], (r)->regs[4], (r)->regs[5]
#define REGISTERS_ARE_32_BIT(regs, task) ((regs)->pstate & 0x10 /* PSR_MODE32_BIT */)
#endif

#else
#error "Spinney knows the system calls of x86-64 and arm64 only"
#endif
