#include "audit/build/reporting.h"

#include "audit/build/gather.h"
#include "audit/job/admission.h"
#include "base/caller.h"
#include "base/file.h"
#include "base/path.h"
#include "bazel/client/workspace.h"
#include "diagnosis/report/judge.h"
#include "diagnosis/report/threshold.h"
#include "proto/codec/message.h"

static int load_baseline(Arena *arena, const ReportOptions *options, BaselineOptions *out,
                         Error *error)
{
    *out = (BaselineOptions){
        .accept_new = options->update_baseline,
        .prune = options->update_baseline || options->prune_baseline,
    };
    if (!options->baseline && out->prune)
        return error_set(error, EINVAL, "--%s-baseline needs --baseline FILE",
                         options->update_baseline ? "update" : "prune");
    if (!options->baseline)
        return 0;

    out->baseline = ARENA_NEW(arena, Baseline);
    if (baseline_read(arena, options->baseline, out->baseline, error) == 0)
        return 0;
    if (error->code != ENOENT)
        return -1;
    if (options->update_baseline)
        return 0;
    return error_set(error, ENOENT, "the baseline %s does not exist; --update-baseline makes it",
                     options->baseline);
}

static int save_baseline(Arena *arena, const Baseline *baseline, const char *path, Error *error)
{
    Text text = text_new(arena);
    baseline_write(baseline, &text);
    return file_write_atomically(arena, path, text.bytes, text.length, error);
}

/* Records of another machine name a workspace that is not here; this one may be its checkout. */
static const char *workspace_at_hand(Arena *arena, const char *recorded)
{
    if (recorded && access(recorded, F_OK) == 0)
        return recorded;
    return workspace_find_here(arena);
}

int reporting_add_toolchain_roots(Arena *arena, const ReportOptions *options, Rules *rules,
                                  Strings *out, Error *error)
{
    Strings paths = {0};
    FOR_EACH (const char *given, options->toolchain_roots) {
        const char *root = path_absolute(arena, path_expand_home(arena, given, caller.home), error);
        if (!root)
            return -1;
        strings_add(arena, &paths, path_resolve(arena, root));
    }
    if (paths.count) {
        ProfileRoots *roots = message_new(arena, &profile_roots__descriptor);
        FIELD_SET(roots, roots, paths);
        FIELD_ADD(arena, rules, toolchain_roots, roots);
    }
    *out = paths;
    return 0;
}

int reporting_check(Arena *arena, const ReportOptions *options, Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    return load_baseline(&scratch, options, &(BaselineOptions){0}, error);
}

const Report *reporting_run(Arena *arena, const Frontend *frontend, const ReportOptions *options,
                            const char *workspace, const Strings *paths, Error *error)
{
    BaselineOptions baseline;
    Rules *rules;
    RecordSources sources = {0};
    if (load_baseline(arena, options, &baseline, error) < 0 ||
        admission_load_rules(arena, frontend, options->policy, workspace, &rules, error) < 0 ||
        reporting_add_toolchain_roots(arena, options, rules, &(Strings){0}, error) < 0 ||
        shards_find(arena, paths, &sources, error) < 0)
        return NULL;

    GatherOptions how = {
        .rules = rules, .max_untraced = options->max_untraced, .frontend = frontend};
    ReportBuilder builder = gather(arena, &sources, &how);
    builder.workspace = workspace ?: workspace_at_hand(arena, builder.workspace);
    builder.report->fail_on = threshold_parse(options->fail_on);
    const Report *report = judge(&builder, &baseline);
    if (baseline.prune && save_baseline(arena, baseline.baseline, options->baseline, error) < 0)
        return NULL;
    return report;
}
