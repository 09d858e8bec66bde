#include "audit/job/attempts.h"

#include <stdio.h>
#include <string.h>

#include "proto/store/record_file.h"

static const char *path_of_attempt(Arena *arena, const char *path, uint32_t attempt)
{
    int stem = (int)(strlen(path) - strlen(RECORD_SUFFIX));
    return arena_printf(arena, "%.*s.attempt-%u" RECORD_SUFFIX, stem, path, attempt);
}

void attempts_make_way(Arena *arena, const Action *action, const char *folder, uint32_t attempt)
{
    const char *path = record_path(arena, folder, action->label, record_action_key(action));
    if (attempt > 0) {
        rename(path, path_of_attempt(arena, path, attempt)); /* a failure always leaves one */
        return;
    }
    unlink(path);
    for (uint32_t earlier = 1; unlink(path_of_attempt(arena, path, earlier)) == 0; earlier++) {
    }
}
