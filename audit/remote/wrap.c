#include "audit/remote/wrap.h"

#include <inttypes.h>

#include "audit/remote/input_root.h"
#include "audit/remote/join.h"
#include "audit/remote/worker/packages.h"
#include "audit/remote/worker/report.h"
#include "base/path.h"
#include "diagnosis/access.h"
#include "diagnosis/layout.h"
#include "diagnosis/survey/survey.h"
#include "forest/inputs.h"
#include "forest/sandbox_folder.h"
#include "proto/codec/message.h"
#include "proto/gap.h"
#include "proto/presentation.h"

static PolicyResult no_policy(Arena *arena, const Strings *toolchain_roots)
{
    Confinement *confinement = message_new(arena, &confinement__descriptor);
    confinement->profile = "unconfined";
    confinement->backend = CONFINEMENT__BACKEND__UNENFORCED;
    confinement->host = CONFINEMENT__HOST__WRITABLE;
    confinement->keep_capabilities = true;
    FOR_EACH (const char *root, *toolchain_roots)
        FIELD_ADD(arena, confinement, toolchain_roots, path_resolve(arena, root));
    return (PolicyResult){.confinement = confinement,
                          .ruling = message_new(arena, &ruling__descriptor)};
}

int wrap_conclude(Job *job, const TraceOnlyRun *run, Error *error)
{
    Arena *arena = job->arena;
    Strings command = STRINGS_OF(job->action, args);
    RemoteTrace *trace = remote_report_make(arena, run, &command, &(Strings){0});
    input_root_add_siblings(arena, job->action, trace->trace);
    job->policy = no_policy(arena, &job->options->policy.toolchain_roots);
    RemoteClient client = {
        .action = action_with_sorted_inputs(arena, job->action),
        .policy = &job->policy,
        .home = pipeline_home(arena),
    };
    if (!(job->record = remote_join(arena, trace, &client, error)))
        return -1;
    job->record->presentation->method = PRESENTATION__METHOD__ADOPTED;
    job_diagnose(job);
    wrap_describe_host(job);
    job->record->survey->stamps = NULL; /* the inputs go with the input root */
    input_root_drop_untouched(arena, job->record);
    return 0;
}

void wrap_describe_host(Job *job)
{
    Arena *arena = job->arena;
    /* The memo lasts while the worker has the same packages, so few actions read the database. */
    const char *store = sandbox_folder_store(arena, job->action, "packages", &(Error){0});
    const char *stamp = arena_printf(arena, "%016" PRIx64, remote_packages_stamp(arena));
    Memo *memo = memo_open(arena, store, stamp);
    HostFiles files = {.memo = memo};
    inventory_note(arena, &files, job->record);
    job->record->remote = message_new(arena, &remote_host__descriptor);
    job->record->remote->platform = "spinney wrap";
    job->record->remote->inventory = inventory_take(arena, &files);
    memo_close(memo);
}

static bool missed_in_input_root(Arena *arena, const Record *record)
{
    Layout layout = layout_of(arena, record);
    FOR_EACH_OF (const Access *access, record->trace, accesses)
        if (access_missed(access) && layout_target(&layout, access) &&
            !layout_is_new(&layout, access_path(access)))
            return true;
    return false;
}

static void note_no_checkout(Arena *arena, Record *record)
{
    Gap *gap =
        gap_new(arena, "no-checkout",
                "only a checkout can tell whether what it missed is an undeclared input; run "
                "`spinney report` in the workspace");
    FIELD_ADD(arena, record, missing_facts, gap);
}

void wrap_survey_checkout(Arena *arena, Record *record, const char *workspace, const Rules *rules)
{
    if (!record->remote || !presentation_traits(record->presentation)->adopted)
        return;
    if (!workspace) {
        if (missed_in_input_root(arena, record))
            note_no_checkout(arena, record);
        return;
    }
    /* Bazel's link leads to the execroot, and so to generated files and external repositories. */
    Action action = *record->action;
    action.workspace = workspace;
    action.exec_root =
        path_parent(arena, path_resolve(arena, path_join(arena, workspace, BAZEL_OUT)));
    action.output_base = "";
    if (action_settle(arena, &action, "/", &(Error){0}) < 0) {
        action.exec_root = action.workspace;
        action.output_base = "";
    }
    *record->action = action;
    survey_twins_again(arena, record, &(SurveyOptions){.rules = rules});
}
