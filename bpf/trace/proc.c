#include "bpf/trace/proc.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "base/file.h"
#include "base/folder.h"

enum {
    MOST_FILE_BYTES = 64 << 20,
};

const char *proc_read_at(Arena *arena, int folder, const char *name)
{
    SCOPED_FD int fd = openat(folder, name, O_RDONLY | O_CLOEXEC);
    Text text;
    if (fd < 0 || fd_read_all(arena, fd, name, MOST_FILE_BYTES, &text, &(Error){0}) < 0)
        return NULL;
    return text.bytes;
}

const char *proc_read(Arena *arena, pid_t id, const char *name)
{
    return proc_read_at(arena, AT_FDCWD, arena_printf(arena, "/proc/%d/%s", id, name));
}

ssize_t proc_read_memory(pid_t id, uint64_t address, void *bytes, size_t length)
{
    struct iovec here = {bytes, length}, there = {(void *)(uintptr_t)address, length};
    return process_vm_readv(id, &here, 1, &there, 1, 0);
}

/* The file is "PID (NAME) STATE PARENT ...", and the name can hold anything. */
int64_t proc_stat_number(Arena *arena, pid_t id, ProcField field)
{
    const char *at = strrchr(proc_read(arena, id, "stat") ?: "", ')');
    for (ProcField passed = 0; at && passed < field; passed++)
        at = strchr(at + 1, ' ');
    return at ? strtoll(at, NULL, 10) : -1;
}

Strings proc_status_words(Arena *arena, const char *status, const char *label)
{
    const char *start = arena_printf(arena, "\n%s:\t", label);
    const char *line = status ? strstr(status, start) : NULL;
    line = line ? line + strlen(start) : "0";
    return strings_split(arena, arena_bytes(arena, line, strcspn(line, "\n")), '\t');
}

pid_t proc_status_number(Arena *arena, const char *status, const char *label, size_t index)
{
    Strings numbers = proc_status_words(arena, status, label);
    return index < numbers.count ? strtol(numbers.items[index], NULL, 10) : 0;
}

uint64_t proc_status_bits(Arena *arena, const char *status, const char *label)
{
    return strtoull(proc_status_words(arena, status, label).items[0], NULL, 16);
}

size_t proc_pid_level(Arena *arena, pid_t id)
{
    return proc_status_words(arena, proc_read(arena, id, "status"), "NSpid").count - 1;
}

ino_t proc_namespace(Arena *arena, pid_t id, const char *kind)
{
    struct stat status;
    return stat(arena_printf(arena, "/proc/%d/ns/%s", id, kind), &status) < 0 ? 0 : status.st_ino;
}

bool pids_have(Pids pids, pid_t id)
{
    FOR_EACH (pid_t member, pids)
        if (member == id)
            return true;
    return false;
}

static void add_numbers(Arena *arena, Pids *pids, Strings numbers)
{
    FOR_EACH (const char *number, numbers) {
        pid_t pid = strtol(number, NULL, 10);
        if (pid > 0)
            LIST_ADD(arena, pids, pid);
    }
}

Pids proc_threads(Arena *arena, pid_t id)
{
    Pids threads = {0};
    add_numbers(arena, &threads,
                folder_names(arena, AT_FDCWD, arena_printf(arena, "/proc/%d/task", id)));
    return threads;
}

Pids proc_children(Arena *arena, pid_t id)
{
    Pids children = {0};
    FOR_EACH (pid_t thread, proc_threads(arena, id)) {
        const char *name = arena_printf(arena, "task/%d/children", thread);
        add_numbers(arena, &children, strings_split(arena, proc_read(arena, id, name) ?: "", ' '));
    }
    return children;
}
