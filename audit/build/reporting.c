#include "audit/build/reporting.h"

#include <time.h>

#include "audit/build/gather.h"
#include "audit/job/admission.h"
#include "base/file.h"
#include "base/path.h"
#include "bazel/client/workspace.h"
#include "diagnosis/report/judge.h"

static int load_baseline(Arena *arena, const ReportOptions *options, BaselineOptions *out,
                         Error *error)
{
    char today[sizeof("YYYY-MM-DD")] = "";
    strftime(today, sizeof(today), "%Y-%m-%d", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    *out = (BaselineOptions){
        .accept_new = options->update_baseline,
        .prune = options->update_baseline || options->prune_baseline,
        .today = arena_string(arena, today),
    };
    if (!options->baseline && out->prune)
        return error_set(error, EINVAL, "--%s-baseline needs --baseline FILE",
                         options->update_baseline ? "update" : "prune");
    if (!options->baseline)
        return 0;

    out->baseline = ARENA_NEW(arena, Baseline);
    Text text;
    if (file_read(arena, options->baseline, BASELINE_LIMIT, &text, error) == 0)
        return baseline_parse(arena, options->baseline, text.bytes, text.length, out->baseline,
                              error);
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

static int find_sources(Arena *arena, const Strings *paths, RecordSources *out, Error *error)
{
    for (size_t i = 0; i < paths->count; i++) {
        size_t before = out->count;
        if (record_sources_add(arena, out, paths->items[i], error) < 0)
            return -1;
        /* A shard that uploaded nothing must not pass for one that found nothing. */
        if (out->count == before)
            return error_set(error, ENOENT, "%s holds no records", paths->items[i]);
    }
    return 0;
}

/* Records of another machine name a workspace that is not here; this one may be its checkout. */
static const char *workspace_at_hand(Arena *arena, const char *recorded)
{
    if (recorded && access(recorded, F_OK) == 0)
        return recorded;
    Error ignored; /* targets are then located by their labels alone */
    const char *here = path_absolute(arena, ".", &ignored);
    return here ? workspace_find(arena, here) : NULL;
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
        find_sources(arena, paths, &sources, error) < 0)
        return NULL;

    GatherOptions how = {
        .rules = rules,
        .max_untraced = options->max_untraced,
        .frontend = frontend,
    };
    ReportBuilder builder = gather(arena, &sources, &how);
    builder.workspace = workspace ?: workspace_at_hand(arena, builder.workspace);
    const Report *report = judge(&builder, &baseline);
    if (baseline.prune && save_baseline(arena, baseline.baseline, options->baseline, error) < 0)
        return NULL;
    return report;
}
