/* What the rules need to know of the host and the tree in order to explain a failure. */
#include <fcntl.h>
#include <sys/xattr.h>

#include "base/file.h"
#include "base/walk.h"
#include "diagnosis/survey/surveyor.h"

enum {
    MOST_MISSES = 64,
    MOST_FOLDERS = 256,
};

static void find_capable_programs(Surveyor *surveyor)
{
    Table seen = {0};
    FOR_EACH_OF (const Access *access, surveyor->record->trace, accesses) {
        const char *path = access_path(access);
        if (access->operation == ACCESS__OPERATION__EXEC && !access->error &&
            table_add(surveyor->scratch, &seen, path) &&
            getxattr(layout_host_path(&surveyor->layout, path), "security.capability", NULL, 0) > 0)
            SURVEY_ADD(surveyor, capable_programs, path);
    }
}

static void find_programs_off_path(Surveyor *surveyor)
{
    Strings folders =
        STRINGS("/usr/local/bin", "/usr/bin", "/bin", "/usr/local/sbin", "/usr/sbin", "/sbin");
    Arena *arena = surveyor->arena;
    Table missed = {0}, names = {0};
    FOR_EACH_OF (const Access *lookup, surveyor->record->trace, accesses) {
        if (!access_missed(lookup) || !access_seeks_program(lookup))
            continue;
        table_add(arena, &missed, lookup->requested);
        table_add(arena, &names, path_name(lookup->requested));
    }
    FOR_EACH_ENTRY (entry, &names) {
        FOR_EACH (const char *folder, folders) {
            const char *program = path_join(arena, folder, entry->key);
            if (access(program, X_OK) < 0)
                continue;
            if (!table_find(&missed, program))
                SURVEY_ADD(surveyor, programs_off_path, program);
            break;
        }
    }
}

/* Ends a walk at its first file, and gives up after a few hundred empty folders. */
static int expect_empty_folder(void *count, const WalkEntry *entry, Error *error)
{
    bool goes_on = entry->type == DT_DIR && ++*(size_t *)count < MOST_FOLDERS;
    return goes_on ? 0 : error_set(error, ENOTEMPTY, "it is not empty");
}

/* The execroot's links are followed. One in the workspace is itself a file that can be declared. */
static bool holds_no_file(const Surveyor *surveyor, TwinEntry folder)
{
    Arena *arena = surveyor->scratch;
    const char *source = path_join(arena, surveyor->record->action->workspace, folder.name);
    return !file_read_link(arena, AT_FDCWD, source) &&
           walk_leaves(arena, folder.real, expect_empty_folder, &(size_t){0}, &(Error){0}) == 0;
}

/* What the action names and misses, although the tree has it in some way. */
static void find_misplaced(Surveyor *surveyor)
{
    const Trace *trace = surveyor->record->trace;
    const Mentions *mentions = &surveyor->mentions;
    Table seen = {0};
    for (size_t i = trace->n_accesses; i-- > 0 && seen.count < MOST_MISSES;) {
        const Access *access = trace->accesses[i];
        if (!access_missed(access) || !mentions_as_absent(mentions, path_name(access->requested)))
            continue;
        const char *exec_path = layout_target(&surveyor->layout, access);
        const char *spelling = exec_path ? mentions_path(mentions, access->requested) : NULL;
        if (!spelling || !table_add(surveyor->scratch, &seen, exec_path))
            continue;

        TwinEntry entry = survey_twin(surveyor, exec_path);
        if (entry.type == ACCESS__TYPE__FOLDER && holds_no_file(surveyor, entry))
            SURVEY_ADD(surveyor, empty_folders,
                       survey_new_twin(surveyor, access->requested, entry));
        if (entry.type || *spelling == '/' || !strchr(spelling, '/') || path_goes_up(spelling))
            continue;
        entry = survey_twin(surveyor, spelling);
        if (entry.type == ACCESS__TYPE__FILE)
            SURVEY_ADD(surveyor, files_from_root,
                       survey_new_twin(surveyor, access->requested, entry));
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
