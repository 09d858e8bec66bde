#include "bpf/trace/leftovers.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/folder.h"
#include "bpf/trace/proc.h"
#include "proto/codec/message.h"

enum {
    /* Without a bound, a process that forks for ever could hold up its own killing. */
    MOST_PROCESSES = 1000
};

/* The file that a descriptor writes to, or NULL if it is no such descriptor. */
static const char *written_file(Arena *arena, const char *link)
{
    struct stat own;
    struct stat file;
    /* The mode of a link in /proc/PID/fd is that with which the file was opened. */
    if (lstat(link, &own) < 0 || !(own.st_mode & S_IWUSR))
        return NULL;
    if (stat(link, &file) < 0 || !S_ISREG(file.st_mode) || !file.st_nlink)
        return NULL;
    return file_read_link(arena, AT_FDCWD, link);
}

static Strings written_files(Arena *scratch, pid_t id, const Strings *output_files)
{
    const char *folder = arena_printf(scratch, "/proc/%d/fd", id);
    Strings descriptors = folder_names(scratch, AT_FDCWD, folder), files = {0};
    FOR_EACH (const char *descriptor, descriptors) {
        const char *link = arena_printf(scratch, "%s/%s", folder, descriptor);
        const char *file = written_file(scratch, link);
        if (file && !strings_contain(output_files->items, output_files->count, file))
            strings_add(scratch, &files, file);
    }
    strings_sort_unique(&files);
    return files;
}

static void add_one(Arena *arena, Trace *trace, pid_t id, size_t level, const Strings *output_files)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    const char *program =
        file_read_link(arena, AT_FDCWD, arena_printf(&scratch, "/proc/%d/exe", id));
    if (!program)
        return; /* it has ended already */
    Leftover *leftover = message_new(arena, &leftover__descriptor);
    leftover->pid = proc_status_number(&scratch, proc_read(&scratch, id, "status"), "NSpid", level);
    leftover->program = program;
    FOR_EACH (const char *file, written_files(&scratch, id, output_files))
        FIELD_ADD(arena, leftover, writing, arena_string(arena, file));
    FIELD_ADD(arena, trace, leftovers, leftover);
}

void leftovers_add(Arena *arena, Trace *trace, pid_t init, const Strings *output_files)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    size_t level = proc_pid_level(&scratch, init);
    Pids found = proc_children(&scratch, init);
    for (size_t i = 0; i < found.count && i < MOST_PROCESSES; i++) {
        add_one(arena, trace, found.items[i], level, output_files);
        FOR_EACH (pid_t child, proc_children(&scratch, found.items[i]))
            LIST_ADD(&scratch, &found, child);
    }
}
