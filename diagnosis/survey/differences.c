/* What the rules need in order to tell whether a difference from linux-sandbox was in force. */
#include <sys/xattr.h>
#include <unistd.h>

#include "diagnosis/access.h"
#include "diagnosis/survey/surveyor.h"

static bool has_file_capabilities(const char *path)
{
    return getxattr(path, "security.capability", NULL, 0) > 0;
}

static void find_capable_programs(Surveyor *surveyor)
{
    const Trace *trace = surveyor->record->trace;
    Survey *survey = surveyor->survey;
    Table seen = {0};
    for (size_t i = 0; i < trace->n_accesses; i++) {
        const Access *access = trace->accesses[i];
        const char *path = access_path(access);
        if (access->operation != ACCESS__OPERATION__EXEC || access->error ||
            !table_add(surveyor->arena, &seen, path))
            continue;
        if (has_file_capabilities(layout_host_path(&surveyor->layout, path)))
            ARENA_PUSH(surveyor->arena, survey->capable_programs, survey->n_capable_programs, path);
    }
}

void survey_differences(Surveyor *surveyor)
{
    Survey *survey = surveyor->survey;
    find_capable_programs(surveyor);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (isatty(fd))
            ARENA_PUSH(surveyor->arena, survey->terminal_descriptors,
                       survey->n_terminal_descriptors, fd);
}
