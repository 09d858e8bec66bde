/* Shows whether a finding's file matters, by running the action without it. */
#include "audit/experiment/verify/verifier.h"
#include "diagnosis/access.h"
#include "diagnosis/layout.h"
#include "proto/codec/message.h"

Strings absence_files(const Verifier *verifier, const Finding *finding)
{
    Arena *arena = verifier->arena;
    const Record *record = verifier->record;
    Layout layout = layout_of(arena, record);
    Strings files = {0};
    FOR_EACH_OF (const Touched *touched, record->survey, touched) {
        if (!string_equal(layout_display(&layout, touched_file(touched)), finding->path))
            continue;
        strings_add(arena, &files, touched->path);
        strings_add(arena, &files, touched_file(touched));
    }
    /* A search may end in a folder above the workspace, which the survey passes over. */
    for (size_t i = 0; !files.count && i < record->trace->n_accesses; i++) {
        const char *path = access_path(record->trace->accesses[i]);
        if (*path == '/' && !layout_exec_path(&layout, path) &&
            string_equal(layout_display(&layout, path), finding->path))
            strings_add(arena, &files, path);
    }
    strings_sort_unique(&files);
    return files;
}

/* Whether an output that two controls agree on is different in the rerun. */
static bool differs_where_steady(Verifier *verifier, const Rerun *rerun)
{
    const Snapshot *control = &verifier->control->outputs,
                   *again = &control_repeat(verifier)->outputs;
    FOR_EACH (const char *path, snapshots_differences(verifier->arena, control, &rerun->outputs))
        if (!snapshots_differ_at(control, again, path))
            return true;
    return false;
}

/* False if the run proves nothing. */
static bool try_without(Verifier *verifier, const Strings *files, Absence__Result *out)
{
    const Rerun *rerun = verifier_run(verifier, &(Change){.absent = *files});
    rerun_discard(verifier->arena, rerun);
    if (rerun->ending == RERUN_NOT_RUN)
        return false;
    if (!reruns_differ(rerun, verifier->control)) {
        *out = ABSENCE__RESULT__SAME;
        return true;
    }
    if (rerun->ending != RERUN_SUCCEEDED) {
        *out = ABSENCE__RESULT__FAILS;
        return !verifier->flaky;
    }
    *out = ABSENCE__RESULT__DIFFERS;
    return differs_where_steady(verifier, rerun);
}

Absence *absence_try(Verifier *verifier, const Finding *finding)
{
    Strings files = absence_files(verifier, finding);
    Absence *absence = message_new(verifier->arena, &absence__descriptor);
    absence->path = finding->path;
    return files.count && try_without(verifier, &files, &absence->result) ? absence : NULL;
}
