/* What the rules need to know of the host and the tree in order to explain a failure. */
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "base/folder.h"
#include "base/path.h"
#include "diagnosis/access.h"
#include "diagnosis/knowledge/mentions.h"
#include "diagnosis/knowledge/names.h"
#include "diagnosis/survey/surveyor.h"

enum {
    MOST_MISSES = 64,
    MOST_FOLDERS = 256,
};

static bool has_file_capabilities(const char *path)
{
    return getxattr(path, "security.capability", NULL, 0) > 0;
}

static void find_capable_programs(Surveyor *surveyor)
{
    const Trace *trace = surveyor->record->trace;
    Survey *survey = surveyor->survey;
    Table seen = {0};
    FOR_EACH_OF (const Access *access, trace, accesses) {
        const char *path = access_path(access);
        if (access->operation != ACCESS__OPERATION__EXEC || access->error ||
            !table_add(surveyor->arena, &seen, path))
            continue;
        if (has_file_capabilities(layout_host_path(&surveyor->layout, path)))
            FIELD_ADD(surveyor->arena, survey, capable_programs, path);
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
    FOR_EACH_OF (const Access *lookup, trace, accesses) {
        if (!access_missed(lookup) || !access_seeks_program(lookup))
            continue;
        table_add(arena, &missed, lookup->requested);
        table_add(arena, &names, path_name(lookup->requested));
    }
    FOR_EACH_ENTRY (entry, &names) {
        FOR_EACH_IN (const char *folder, folders, COUNT_OF(folders)) {
            const char *program = path_join(arena, folder, entry->key);
            if (access(program, X_OK) < 0)
                continue;
            if (!table_find(&missed, program))
                FIELD_ADD(arena, survey, programs_off_path, program);
            break;
        }
    }
}

/* Whether there are only folders beneath it. It gives up, with false, after a few hundred. */
static bool holds_no_file(Arena *arena, const char *folder)
{
    Strings pending = {0};
    strings_add(arena, &pending, folder);
    for (size_t i = 0; i < pending.count; i++) {
        Strings names = {0};
        struct stat status;
        if (i == MOST_FOLDERS || lstat(pending.items[i], &status) < 0 || !S_ISDIR(status.st_mode) ||
            folder_list(arena, AT_FDCWD, pending.items[i], &names, &(Error){0}) < 0)
            return false;
        FOR_EACH (const char *name, names)
            strings_add(arena, &pending, path_join(arena, pending.items[i], name));
    }
    return true;
}

/* What the action names and misses, although the tree has it in some way. */
static void find_misplaced(Surveyor *surveyor)
{
    const Trace *trace = surveyor->record->trace;
    Survey *survey = surveyor->survey;
    Mentions mentions = mentions_of(surveyor->scratch, surveyor->record);
    Table seen = {0};
    for (size_t i = trace->n_accesses; i-- > 0 && seen.count < MOST_MISSES;) {
        const Access *access = trace->accesses[i];
        if (!access_missed(access) || !mentions_as_absent(&mentions, path_name(access->requested)))
            continue;
        const char *exec_path = layout_target(&surveyor->layout, access);
        const char *spelling = exec_path ? mentions_path(&mentions, access->requested) : NULL;
        if (!spelling || !table_add(surveyor->scratch, &seen, exec_path))
            continue;

        TwinEntry entry = survey_twin(surveyor, exec_path);
        if (entry.type == ACCESS__TYPE__FOLDER && holds_no_file(surveyor->scratch, entry.real))
            FIELD_ADD(surveyor->arena, survey, empty_folders,
                      survey_new_twin(surveyor, access->requested, &entry));
        if (entry.type || *spelling == '/' || !strchr(spelling, '/') || path_goes_up(spelling))
            continue;
        entry = survey_twin(surveyor, spelling);
        if (entry.type == ACCESS__TYPE__FILE)
            FIELD_ADD(surveyor->arena, survey, files_from_root,
                      survey_new_twin(surveyor, access->requested, &entry));
    }
}

void survey_failure(Surveyor *surveyor)
{
    if (!surveyor->options->remote) {
        find_capable_programs(surveyor);
        find_programs_off_path(surveyor);
    }
    find_misplaced(surveyor);
}
