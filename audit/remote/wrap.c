#include "audit/remote/wrap.h"

#include <inttypes.h>

#include "audit/remote/join.h"
#include "audit/remote/worker/packages.h"
#include "base/caller.h"
#include "base/path.h"
#include "base/unique.h"
#include "base/version.h"
#include "diagnosis/access.h"
#include "diagnosis/layout.h"
#include "diagnosis/survey/survey.h"
#include "forest/order.h"
#include "forest/sandbox_folder.h"
#include "proto/action.h"
#include "proto/codec/message.h"
#include "proto/store/record_file.h"
#include "spawn/trace_only.h"

static Record *record_of(const Job *job, const TraceOnlyRun *run)
{
    Arena *arena = job->arena;
    Record *record = message_new(arena, &record__descriptor);
    record->format_version = RECORD_FORMAT_VERSION;
    record->spinney_version = SPINNEY_VERSION;
    record->id = unique_name(arena);
    record->start_unix_micros = run->start_unix_micros;
    record->home = pipeline_home(arena);
    record->action = job->action;
    record->trace = run->trace;
    record->outcome = run->outcome;
    record_check(arena, record, &(Error){0}); /* it only adds the other parts, empty */
    record->timings->run_micros = run->run_micros;
    record->presentation->method = PRESENTATION__METHOD__ADOPTED;
    record->presentation->exec_root = job->action->exec_root;
    record->presentation->entries = job->action->n_inputs;
    record->confinement->profile = "unconfined";
    record->confinement->backend = CONFINEMENT__BACKEND__UNENFORCED;
    record->confinement->host = CONFINEMENT__HOST__WRITABLE;
    record->confinement->keep_capabilities = true;
    const Strings *roots = &job->options->policy.toolchain_roots;
    for (size_t i = 0; i < roots->count; i++)
        ARENA_PUSH(arena, record->confinement->toolchain_roots,
                   record->confinement->n_toolchain_roots, path_resolve(arena, roots->items[i]));
    remote_describe_mounts(
        arena, record, caller.temporary_folder ? path_resolve(arena, caller.temporary_folder) : "");
    return record;
}

int wrap_trace(Job *job, Error *error)
{
    Action *action = job->action;
    Inputs inputs = {action->inputs, action->n_inputs};
    inputs_sort(job->arena, &inputs);
    Strings command = {0};
    for (size_t i = 0; i < action->n_args; i++)
        strings_add(job->arena, &command, action->args[i]);
    TraceOnlyRun run;
    TraceOnlyOptions how = {.tracer = job->options->pipeline.tracer, .keeps_tail = true};
    if (trace_only_run(job->arena, &command, &how, &run, error) < 0)
        return -1;
    job->record = record_of(job, &run);
    job_diagnose(job);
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
    for (size_t i = 0; i < record->trace->n_accesses; i++) {
        const Access *access = record->trace->accesses[i];
        if (access_missed(access) && layout_target(&layout, access) &&
            !layout_is_new(&layout, access_path(access)))
            return true;
    }
    return false;
}

static void note_no_checkout(Arena *arena, Record *record)
{
    Gap *gap = message_new(arena, &gap__descriptor);
    gap->kind = "no-checkout";
    gap->count = 1;
    gap->detail = "only a checkout can tell whether what it missed is an undeclared input; run "
                  "`spinney report` in the workspace";
    ARENA_PUSH(arena, record->missing_facts, record->n_missing_facts, gap);
}

void wrap_survey_checkout(Arena *arena, Record *record, const char *workspace, const Rules *rules)
{
    if (!record->remote || record->presentation->method != PRESENTATION__METHOD__ADOPTED)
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
