#include "tools/cli/progress.h"

#include "base/clock.h"
#include "tools/cli/console.h"

enum {
    PROGRESS_INTERVAL_MICROS = 200 * 1000
};

typedef struct {
    Text line;
    int64_t next_micros;
} Progress;

static void show_progress(void *context, size_t done, size_t total)
{
    Progress *progress = context;
    if (clock_micros() < progress->next_micros)
        return;
    progress->next_micros = clock_micros() + PROGRESS_INTERVAL_MICROS;
    text_cut(&progress->line, 0);
    text_printf(&progress->line, "\rspinney: read %zu of %zu records", done, total);
    console_tell(&progress->line);
}

Tally gather_with_progress(Arena *arena, const RecordSources *sources, GatherOptions how)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Progress progress = {.line = text_new(&scratch)};
    if (isatty(STDERR_FILENO)) {
        how.progress = show_progress;
        how.context = &progress;
    }
    Tally tally = gather(arena, sources, &how);
    if (progress.line.length) {
        text_cut(&progress.line, 0);
        text_add(&progress.line, "\r\033[K");
        console_tell(&progress.line);
    }
    return tally;
}
