#include "diagnosis/survey/stamps.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/path.h"
#include "diagnosis/survey/survey.h"
#include "proto/action.h"
#include "proto/codec/message.h"

/* Inputs come folder by folder, so holding the last one open saves walking to it each time. */
typedef struct {
    Arena *arena;
    const char *exec_root;
    const char *prefix; /* the folder as a source spells it, with its slash */
    size_t length;
    int fd;
} OpenFolder;

static int stat_source(OpenFolder *folder, const char *source, struct stat *status)
{
    const char *name = path_name(source);
    size_t length = name - source;
    if (!folder->prefix || length != folder->length ||
        memcmp(source, folder->prefix, length) != 0) {
        folder->prefix = arena_bytes(folder->arena, source, length);
        folder->length = length;
        fd_replace(&folder->fd, open(path_join(folder->arena, folder->exec_root, folder->prefix),
                                     O_PATH | O_DIRECTORY | O_CLOEXEC));
    }
    return fstatat(folder->fd, name, status, 0);
}

InputStamps *stamps_take(Arena *arena, const Record *record)
{
    size_t count = record_input_count(record);
    InputStamps *stamps = message_new(arena, &input_stamps__descriptor);
    stamps->sizes = ARENA_ARRAY(arena, int64_t, count);
    stamps->mtime_steps = ARENA_ARRAY(arena, int64_t, count);
    stamps->n_sizes = stamps->n_mtime_steps = count;

    OpenFolder folder = {.arena = arena, .exec_root = record->action->exec_root, .fd = -1};
    uint64_t previous = 0;
    for (size_t i = 0; i < count; i++) {
        const char *source = input_source(record_input(record, i));
        struct stat status;
        stamps->sizes[i] = -1;
        if (!source || stat_source(&folder, source, &status) < 0 || S_ISDIR(status.st_mode))
            continue;
        uint64_t mtime = (uint64_t)status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec;
        stamps->sizes[i] = status.st_size;
        stamps->mtime_steps[i] = (int64_t)(mtime - previous);
        previous = mtime;
    }
    fd_close(&folder.fd);
    return stamps;
}

Strings survey_changed_inputs(Arena *arena, const Record *record)
{
    Strings changed = {0};
    size_t count = record_input_count(record);
    const InputStamps *then = record->survey ? record->survey->stamps : NULL;
    if (!then || then->n_sizes != count || then->n_mtime_steps != count)
        return changed;

    const InputStamps *now = stamps_take(arena, record);
    uint64_t drift = 0;
    for (size_t i = 0; i < count; i++) {
        drift += (uint64_t)now->mtime_steps[i] - (uint64_t)then->mtime_steps[i];
        if (now->sizes[i] != then->sizes[i] || (now->sizes[i] >= 0 && drift))
            strings_add(arena, &changed, record_input(record, i)->path);
    }
    return changed;
}
