#include "bpf/trace/call.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/string_list.h"

bool call_follows(const Call *call, size_t operand)
{
    const Syscall *syscall = call->syscall;
    if (call_opens(syscall->kind)) {
        bool exclusive = (call->flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL);
        return !(call->flags & O_NOFOLLOW) && !exclusive;
    }
    bool toggled = operand == 0 && call->flags & syscall->toggle;
    return syscall->no_follow == toggled;
}

bool call_creates_file(const Call *call)
{
    return call_opens(call->syscall->kind) && (call->flags & (O_CREAT | O_PATH)) == O_CREAT;
}

bool call_created_file(const Call *call)
{
    return call_creates_file(call) && !call->error && call->flags & (OPEN_CREATED | O_EXCL);
}

bool call_writes_file(const Call *call)
{
    if (!call_opens(call->syscall->kind) || call->flags & O_PATH)
        return false;
    /* flock(1) opens with O_RDONLY | O_CREAT, and means no harm to a file that exists. */
    bool surely_creates =
        call_creates_file(call) &&
        (call->flags & (O_EXCL | OPEN_CREATED) || call->error == EROFS || call->error == EACCES);
    return (call->flags & O_ACCMODE) != O_RDONLY || call->flags & O_TRUNC || surely_creates;
}

bool call_makes_or_removes(const Call *call)
{
    CallKind kind = call->syscall->kind;
    bool has_both_names = call->operands[1].name || (kind != CALL_LINK && kind != CALL_RENAME);
    return !call->error && call->operands[0].name && has_both_names &&
           (call_changes_names(kind) || kind == CALL_BIND || call_creates_file(call));
}

void call_settle_operands(Call *call)
{
    Operand *second = &call->operands[1];
    CallKind kind = call->syscall->kind;
    if (kind == CALL_CREAT)
        call->flags = O_CREAT | O_WRONLY | O_TRUNC;
    if (kind == CALL_SYMLINK)
        call->text = second->name;
    bool mounts_no_path = string_equal(call->syscall->name, "mount") &&
                          (!(call->flags & (MS_BIND | MS_MOVE)) || call->flags & MS_REMOUNT);
    if (kind == CALL_SYMLINK || mounts_no_path || (second->name && !*second->name && !second->base))
        second->name = NULL;
    /* A file without a name counts as a write to its folder. */
    if (call_opens(kind) && (call->flags & O_TMPFILE) == O_TMPFILE)
        call->reached = NULL;
}

static bool take_unix_address(Arena *arena, Call *call, const char *bytes, size_t length)
{
    if (!length)
        return false;
    char *name = arena_bytes(arena, bytes, length);
    if (*name) {
        call->operands[0].name = name;
        return true;
    }
    while (length > 1 && !name[length - 1])
        length--;
    for (size_t i = 0; i < length; i++)
        name[i] = name[i] ?: '@';
    call->text = name;
    return true;
}

bool call_take_address(Arena *arena, Call *call, const void *address, size_t length)
{
    union {
        struct sockaddr any;
        struct sockaddr_un local;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } given = {.local = {0}};
    length = length < sizeof(given.local) ? length : sizeof(given.local);
    if (length < sizeof(sa_family_t))
        return false;
    memcpy(&given, address, length);

    char host[INET6_ADDRSTRLEN];
    switch (given.any.sa_family) {
    case AF_UNIX:
        return take_unix_address(arena, call, given.local.sun_path,
                                 length - offsetof(struct sockaddr_un, sun_path));
    case AF_INET:
        inet_ntop(AF_INET, &given.v4.sin_addr, host, sizeof(host));
        call->text = arena_printf(arena, "%s:%u", host, ntohs(given.v4.sin_port));
        return true;
    case AF_INET6:
        inet_ntop(AF_INET6, &given.v6.sin6_addr, host, sizeof(host));
        call->text = arena_printf(arena, "[%s]:%u", host, ntohs(given.v6.sin6_port));
        return true;
    default:
        return false;
    }
}

Access__Type type_of_mode(unsigned mode)
{
    switch (mode & S_IFMT) {
    case 0:
        return ACCESS__TYPE__UNKNOWN;
    case S_IFREG:
        return ACCESS__TYPE__FILE;
    case S_IFDIR:
        return ACCESS__TYPE__FOLDER;
    case S_IFLNK:
        return ACCESS__TYPE__LINK;
    default:
        return ACCESS__TYPE__SPECIAL;
    }
}
