/* The processes that are still running when the command ends. */
#include "bpf/tracer.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "bpf/trace/proc.h"
#include "proto/codec/message.h"

enum {
    /* Without a bound, a process that forks for ever could hold up its own killing. */
    MOST_PROCESSES = 1000
};

/* The file that a descriptor writes to, or NULL if it is no such descriptor. */
static const char *written_file(Arena *arena, const char *link)
{
    struct stat own, file;
    /* The mode of a link in /proc/PID/fd is that with which the file was opened. */
    if (lstat(link, &own) < 0 || !(own.st_mode & S_IWUSR))
        return NULL;
    if (stat(link, &file) < 0 || !S_ISREG(file.st_mode) || !file.st_nlink)
        return NULL;
    return file_read_link(arena, AT_FDCWD, link);
}

static void add_leftover(Observer *observer, pid_t id, size_t level)
{
    Arena *arena = observer->arena;
    SCOPED_ARENA Arena scratch = arena_like(arena);
    const char *program =
        file_read_link(arena, AT_FDCWD, arena_printf(&scratch, "/proc/%d/exe", id));
    if (!program)
        return; /* it has ended already */
    Leftover *leftover = message_new(arena, &leftover__descriptor);
    leftover->pid = proc_status_number(&scratch, proc_read(&scratch, id, "status"), "NSpid", level);
    leftover->program = program;
    const char *folder = arena_printf(&scratch, "/proc/%d/fd", id);
    Table files = {0};
    FOR_EACH (const char *descriptor, folder_names(&scratch, AT_FDCWD, folder)) {
        const char *file = written_file(&scratch, path_join(&scratch, folder, descriptor));
        if (file && !strings_contain(observer->output_files, file))
            table_add(arena, &files, file);
    }
    FIELD_SET(leftover, writing, table_sorted_keys(arena, &files));
    FIELD_ADD(arena, observer->builder.trace, leftovers, leftover);
}

void observer_note_leftovers(Observer *observer)
{
    if (observer->root < 0)
        return;
    SCOPED_ARENA Arena scratch = arena_like(observer->arena);
    size_t level = proc_pid_level(&scratch, observer->init);
    Pids found = proc_children(&scratch, observer->init);
    for (size_t i = 0; i < found.count && i < MOST_PROCESSES; i++) {
        add_leftover(observer, found.items[i], level);
        FOR_EACH (pid_t child, proc_children(&scratch, found.items[i]))
            LIST_ADD(&scratch, &found, child);
    }
}
