#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "diagnosis/report/formats.h"
#include "diagnosis/report/print.h"

const char *fuzz_file(Arena *arena, const void *bytes, size_t size, int *fd)
{
    *fd = memfd_create("input", MFD_CLOEXEC);
    if (*fd < 0 || fd_write_all(*fd, bytes, size) < 0)
        abort();
    return arena_printf(arena, "/proc/%d/fd/%d", getpid(), *fd);
}

const char *fuzz_folder(Arena *arena)
{
    /* On a tmpfs, where fsync costs nothing. */
    const char *folder = mkdtemp(arena_string(arena, "/dev/shm/spinney-fuzz-XXXXXX"));
    if (!folder)
        abort();
    return folder;
}

void fuzz_folder_remove(const char **folder)
{
    SCOPED_ARENA Arena scratch = {0};
    if (folder_remove_path(&scratch, *folder, &(Error){0}) < 0)
        abort();
}

const char *fuzz_write(Arena *arena, const char *folder, const char *name, const void *bytes,
                       size_t size)
{
    const char *path = path_join(arena, folder, name);
    if (file_write_atomically(arena, path, bytes, size, &(Error){0}) < 0)
        abort();
    return path;
}

void fuzz_write_every_format(Arena *arena, const Report *report)
{
    FileWriter *const writers[] = {format_sarif, format_junit, format_html, format_buildozer};
    Text text = text_new(arena);
    print_summary(&text, report, (Screen){24, 80, true});
    SCOPED_FD int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    for (size_t i = 0; i < COUNT_OF(writers); i++)
        writers[i](arena, nowhere, report);
}
