/* What a failed action names and misses, although the tree has it in some way. */
#include <fcntl.h>
#include <sys/stat.h>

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
        for (size_t j = 0; j < names.count; j++)
            strings_add(arena, &pending, path_join(arena, pending.items[i], names.items[j]));
    }
    return true;
}

void survey_misplaced(Surveyor *surveyor)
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
            ARENA_PUSH(surveyor->arena, survey->empty_folders, survey->n_empty_folders,
                       survey_new_twin(surveyor, access->requested, &entry));
        if (entry.type || *spelling == '/' || !strchr(spelling, '/') || path_goes_up(spelling))
            continue;
        entry = survey_twin(surveyor, spelling);
        if (entry.type == ACCESS__TYPE__FILE)
            ARENA_PUSH(surveyor->arena, survey->files_from_root, survey->n_files_from_root,
                       survey_new_twin(surveyor, access->requested, &entry));
    }
}
