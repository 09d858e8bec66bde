/* Reads the arguments of a call out of the process that is held in it. Failures set errno. */
#include "bpf/seccomp/held.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "base/process.h"

enum {
    USUAL_NAME_BYTES = 256
};

static int read_exactly(const Held *held, uint64_t address, void *bytes, size_t length)
{
    ssize_t got = proc_read_memory(held->task->id, address, bytes, length);
    if (got >= 0 && (size_t)got < length)
        errno = EFAULT;
    return (size_t)got == length ? 0 : -1;
}

static const char *read_string(const Held *held, uint64_t address)
{
    char string[PATH_MAX];
    ssize_t length = proc_read_memory(held->task->id, address, string, USUAL_NAME_BYTES);
    if (length == USUAL_NAME_BYTES && !memchr(string, '\0', length))
        length = proc_read_memory(held->task->id, address, string, sizeof(string));
    if (length < 0)
        return NULL;
    if (memchr(string, '\0', length))
        return arena_string(held->arena, string);
    errno = length == sizeof(string) ? E2BIG : EFAULT;
    return NULL;
}

static int read_flags(const Held *held, Call *call)
{
    uint64_t argument = held->arguments[call->syscall->flags];
    struct open_how how = {.flags = argument};
    if (call->syscall->kind == CALL_OPEN_HOW && read_exactly(held, argument, &how, sizeof(how)) < 0)
        return -1;
    call->flags = (how.flags & ~OPEN_OWN_BITS) | (how.resolve & RESOLVE_IN_ROOT ? OPEN_IN_ROOT : 0);
    return 0;
}

static int folder_of(const Held *held, const Call *call, size_t operand)
{
    uint8_t position = call->syscall->operands[operand].folder;
    return position ? (int)held->arguments[position] : AT_FDCWD;
}

static int read_name(const Held *held, Call *call, size_t operand)
{
    uint64_t address = held->arguments[call->syscall->operands[operand].name];
    call->operands[operand].name = address ? read_string(held, address) : "";
    return call->operands[operand].name ? 0 : -1;
}

static int read_base(const Held *held, Call *call, size_t index)
{
    Operand *operand = &call->operands[index];
    int folder = folder_of(held, call, index);
    if (folder == AT_FDCWD || (operand->name[0] == '/' && !(call->flags & OPEN_IN_ROOT)))
        return 0;
    const char *link = arena_printf(held->arena, "fd/%d", folder);
    operand->base = task_read_path(held->arena, held->task, link);
    if (!operand->base && errno == ENOTDIR && call->syscall->kind == CALL_EXEC)
        *operand = (Operand){.name = arena_printf(held->arena, "/dev/%s", link)}; /* a memfd */
    else if (!operand->base)
        return -1;
    return 0;
}

static bool begins_listing(const Held *held)
{
    const char *name = arena_printf(held->arena, "fdinfo/%d", (int)held->arguments[1]);
    const char *info = held_file(held, name);
    return !info || string_after(info, "pos:\t0\n");
}

int decode_operands(const Held *held, Call *call)
{
    const Syscall *syscall = call->syscall;
    if (syscall->kind == CALL_LIST && !begins_listing(held))
        return 0;
    if (read_flags(held, call) < 0 || read_name(held, call, 0) < 0)
        return -1;
    bool nameless = !call->operands[0].name[0];
    if (nameless && (syscall->kind == CALL_STAT || call_opens(syscall->kind)))
        return 0;
    if (read_base(held, call, 0) < 0 ||
        (syscall->operands[1].name &&
         (read_name(held, call, 1) < 0 || read_base(held, call, 1) < 0)))
        return -1;
    call_settle_operands(call);
    return call->operands[0].name[0] || call->operands[0].base;
}

size_t decode_address_count(const Held *held, const Call *call)
{
    unsigned count = call->syscall->kind == CALL_SENDMMSG ? held->arguments[3] : 1;
    return count < UIO_MAXIOV ? count : UIO_MAXIOV;
}

int decode_address(const Held *held, size_t index, Call *call)
{
    const uint64_t *argument = &held->arguments[call->syscall->operands[0].name];
    struct msghdr message = {.msg_name = (void *)(uintptr_t)argument[0],
                             .msg_namelen = argument[1]};
    CallKind kind = call->syscall->kind;
    if ((kind == CALL_SENDMSG || kind == CALL_SENDMMSG) &&
        read_exactly(held, argument[0] + index * sizeof(struct mmsghdr), &message,
                     sizeof(message)) < 0)
        return -1;
    struct sockaddr_storage address;
    size_t length = message.msg_namelen < sizeof(address) ? message.msg_namelen : sizeof(address);
    if (!message.msg_name || !length)
        return 0;
    if (read_exactly(held, (uintptr_t)message.msg_name, &address, length) < 0)
        return -1;
    return call_take_address(held->arena, call, &address, length);
}

void decode_bound_port(const Held *held, Call *call)
{
    struct sockaddr_in6 name = {0}; /* a sockaddr_in has its port at the same place */
    SCOPED_FD int process = process_open(held->task->group->id);
    SCOPED_FD int socket = syscall(SYS_pidfd_getfd, process, (int)held->arguments[1], 0);
    if (socket < 0 || getsockname(socket, (struct sockaddr *)&name, &(socklen_t){sizeof(name)}) < 0)
        return;
    sa_family_t family = name.sin6_family;
    if (family != AF_INET && family != AF_INET6)
        return;
    call->port = ntohs(name.sin6_port);
    /* listen names no address. If it binds, that is to the wildcard, whose bytes are all zero. */
    if (call->syscall->kind == CALL_LISTEN)
        call_take_address(held->arena, call, &family, sizeof(family));
}

Text decode_arguments(const Held *held, const Call *call, const char *script)
{
    Text arguments = text_new(held->arena);
    uint64_t vector = held->arguments[call->syscall->operands[0].name + 1], address;
    if (script) {
        text_add_bytes(&arguments, script, strlen(script) + 1);
        vector += sizeof(address);
    }
    for (; arguments.length < BUILDER_ARGUMENT_BYTES; vector += sizeof(address)) {
        char word[BUILDER_ARGUMENT_BYTES];
        ssize_t length = -1;
        if (read_exactly(held, vector, &address, sizeof(address)) == 0 && address)
            length = proc_read_memory(held->task->id, address, word, sizeof(word));
        if (length < 0)
            break;
        text_add_bytes(&arguments, word, strnlen(word, length));
        text_add_char(&arguments, '\0');
    }
    return arguments;
}

const char *decode_program(const Held *held, const Call *call)
{
    const Operand *operand = &call->operands[0];
    if (!operand->base)
        return operand->name;
    return arena_printf(held->arena, "/dev/fd/%d%s%s", folder_of(held, call, 0),
                        *operand->name ? "/" : "", operand->name);
}
