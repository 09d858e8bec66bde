/* What the rules need to know of the host in order to explain a failure. */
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

static void find_programs_off_path(Surveyor *surveyor)
{
    static const char *const folders[] = {
        "/usr/local/bin", "/usr/bin", "/bin", "/usr/local/sbin", "/usr/sbin", "/sbin",
    };
    Arena *arena = surveyor->arena;
    const Trace *trace = surveyor->record->trace;
    Survey *survey = surveyor->survey;
    Table missed = {0}, names = {0};
    for (size_t i = 0; i < trace->n_accesses; i++) {
        const Access *lookup = trace->accesses[i];
        if (!access_missed(lookup) || !access_seeks_program(lookup))
            continue;
        table_add(arena, &missed, lookup->requested);
        table_add(arena, &names, path_name(lookup->requested));
    }
    for (size_t i = 0; i < names.count; i++) {
        for (size_t j = 0; j < COUNT_OF(folders); j++) {
            const char *program = path_join(arena, folders[j], names.entries[i].key);
            if (access(program, X_OK) < 0)
                continue;
            if (!table_find(&missed, program))
                ARENA_PUSH(arena, survey->programs_off_path, survey->n_programs_off_path, program);
            break;
        }
    }
}

void survey_failure(Surveyor *surveyor)
{
    find_capable_programs(surveyor);
    find_programs_off_path(surveyor);
}
