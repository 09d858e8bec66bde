/* Defines `syscalls` for this architecture: once in the kernel program, and once in Spinney. */
#pragma once

#include "bpf/architecture.h"
#include "bpf/syscall.h"

#define ROW(index, text, ...) [index] = {.name = {text}, .kind = __VA_ARGS__},
#define CALL(name, x86_64, arm64, ...) ROW(ARCHITECTURE_PICK(x86_64, arm64), #name, __VA_ARGS__)
#define LEGACY(name, x86_64, ...) ARCHITECTURE_IF_LEGACY(ROW(x86_64, #name, __VA_ARGS__))
#define URING(name, opcode, ...) ROW(SYSCALL_URING + (opcode), "io_uring_" #name, __VA_ARGS__)

const Syscall syscalls[SYSCALL_ROWS] = {
    [SYSCALL_UNDECODED] = {.kind = CALL_UNDECODED},
#include "bpf/syscall_table.h"
};
