#include "proto/store/migration.h"

#include "base/path.h"
#include "base/string_list.h"
#include "proto/access.h"
#include "proto/codec/message.h"
#include "proto/gap.h"

/* Release 1.0 took every file that was opened for writing for the action's own. */
static void assume_creation(Trace *trace)
{
    for (size_t i = 0; i < trace->n_accesses; i++) {
        Access *write = trace->accesses[i], *before = i ? trace->accesses[i - 1] : write;
        /* A write to a folder is O_TMPFILE, which makes no name. */
        if (write->operation != ACCESS__OPERATION__WRITE || write->error ||
            write->type == ACCESS__TYPE__FOLDER)
            continue;
        write->created = true;
        if (before->operation == ACCESS__OPERATION__READ && !before->error &&
            string_equal(access_path(before), access_path(write)))
            before->created = true;
    }
    trace->knows_creation = true;
}

/* Release 1.0 kept these folders visible beneath a private /tmp, and did not list them. */
static void list_visible_folders(Arena *arena, const Record *record)
{
    const Action *action = record->action;
    Confinement *confinement = record->confinement;
    const char *folders[] = {action->workspace, action->output_base, action->exec_root,
                             record->home};
    for (size_t i = 0; confinement->private_tmp && i < COUNT_OF(folders); i++) {
        const char *rest = path_beneath(folders[i], "/tmp");
        if (rest && *rest &&
            !path_is_beneath_any(folders[i], confinement->writable, confinement->n_writable))
            ARENA_PUSH(arena, confinement->readable, confinement->n_readable, folders[i]);
    }
}

void record_migrate(Arena *arena, Record *record)
{
    if (!string_after(record->spinney_version, "1.0.") || record->trace->knows_creation)
        return;
    assume_creation(record->trace);
    list_visible_folders(arena, record);
    Gap *gap = gap_new(arena, "old-record",
                       "release 1.0 did not record what the rules about the host, shared state and "
                       "leaks need; run the action again");
    ARENA_PUSH(arena, record->missing_facts, record->n_missing_facts, gap);
}
