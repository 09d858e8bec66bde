#include "tools/cli/reporting.h"

#include <sys/ioctl.h>
#include <time.h>

#include "audit/build/gather.h"
#include "audit/job/admission.h"
#include "base/file.h"
#include "diagnosis/report/formats.h"
#include "diagnosis/report/judge.h"
#include "diagnosis/report/summary.h"
#include "tools/cli/console.h"

#define AT(field) offsetof(ReportingOptions, field)

const Flag reporting_flags[] = {
    {"--json", FLAG_STRING, AT(json), "FILE", "Write the report as JSON"},
    {"--sarif", FLAG_STRING, AT(sarif), "FILE", "Write it as SARIF 2.1.0"},
    {"--junit", FLAG_STRING, AT(junit), "FILE", "Write it as JUnit XML"},
    {"--html", FLAG_STRING, AT(html), "FILE", "Write it as one offline page"},
    {"--fixes", FLAG_STRING, AT(fixes), "FILE", "Write the fixes, for `buildozer -f`"},
    {"--hermetic-profile", FLAG_STRING, AT(hermetic_profile), "FILE",
     "Write the host roots as a profile and as Bazel's flags"},
    {"--baseline", FLAG_STRING, AT(baseline), "FILE", "Accept the findings that it lists"},
    {"--update-baseline", FLAG_SWITCH, AT(update_baseline), NULL,
     "Add new findings to it, and remove mended ones"},
    {"--prune-baseline", FLAG_SWITCH, AT(prune_baseline), NULL, "Only remove mended ones"},
    {"--policy", FLAG_STRING, AT(policy), "FILE", "Also load this policy file"},
    {"--fail-on", FLAG_CHOICE, AT(fail_on), "error|warning",
     "Exit with 1 on such a new finding (default: error)"},
    {"--max-untraced", FLAG_NUMBER, AT(max_untraced), "N",
     "Allow N actions to be cached or run elsewhere (default: 0)"},
    {0},
};

static const struct {
    size_t path; /* the offset of its option */
    ReportWriter *write;
} formats[] = {
    {AT(json), format_json}, {AT(sarif), format_sarif},     {AT(junit), format_junit},
    {AT(html), format_html}, {AT(fixes), format_buildozer}, {AT(hermetic_profile), format_profile},
};

enum {
    ROWS_OF_A_LOG = 40
};

static int load_baseline(Arena *arena, const ReportingOptions *options, BaselineOptions *out,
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

static int save_files(Arena *arena, const ReportingOptions *options, const Report *report,
                      Finding__Level fail_on, Error *error)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const char *path = *(const char *const *)((const char *)options + formats[i].path);
        if (!path)
            continue;
        SCOPED_ARENA Arena scratch = arena_like(arena);
        Text text = text_new(&scratch);
        formats[i].write(report, fail_on, &text);
        if (console_save(&text, path, error) < 0)
            return -1;
    }
    return 0;
}

static int save_baseline(Arena *arena, const Baseline *baseline, const char *path, Error *error)
{
    Text text = text_new(arena);
    baseline_write(baseline, &text);
    return file_write_atomically(arena, path, text.bytes, text.length, error);
}

static void print_summary(Arena *arena, const Report *report)
{
    Screen screen = {.rows = ROWS_OF_A_LOG, .colour = console_wants_colour(STDERR_FILENO)};
    struct winsize size;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row) {
        screen.rows = size.ws_row - 1; /* one is for the prompt */
        screen.columns = size.ws_col;
    }
    Text text = text_new(arena);
    summary_write(report, screen, &text);
    console_tell(&text);
}

static int status_of(const Report *report, Finding__Level fail_on)
{
    Coverage__Build build = report->coverage->build;
    if (build == COVERAGE__BUILD__FAILED || build == COVERAGE__BUILD__TESTS_FAILED)
        return STATUS_BUILD_FAILED;
    if (report->verdict == DIAGNOSIS__VERDICT__INCOMPLETE)
        return STATUS_INCOMPLETE;
    return judge_count_new(report, fail_on) ? STATUS_FINDINGS : 0;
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

int reporting_run(Arena *arena, const ReportingOptions *options, const char *workspace,
                  const Strings *paths, Error *error)
{
    BaselineOptions baseline_options;
    Rules *rules;
    RecordSources sources = {0};
    if (load_baseline(arena, options, &baseline_options, error) < 0 ||
        admission_load_rules(arena, &console_frontend, options->policy, workspace, &rules, error) <
            0 ||
        find_sources(arena, paths, &sources, error) < 0)
        return -1;

    GatherOptions how = {
        .rules = rules, .max_untraced = options->max_untraced, .frontend = &console_frontend};
    ReportBuilder builder = gather(arena, &sources, &how);
    const Report *report = judge(&builder, &baseline_options);
    if (baseline_options.prune &&
        save_baseline(arena, baseline_options.baseline, options->baseline, error) < 0)
        return -1;

    Finding__Level fail_on = options->fail_on && string_equal(options->fail_on, "warning")
                                 ? FINDING__LEVEL__WARNING
                                 : FINDING__LEVEL__ERROR;
    print_summary(arena, report);
    return save_files(arena, options, report, fail_on, error) < 0 ? -1 : status_of(report, fail_on);
}

int reporting_begin_build(Arena *arena, const ReportingOptions *options, const AuditedBuild *build,
                          Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    if (load_baseline(&scratch, options, &(BaselineOptions){0}, error) < 0)
        return -1;
    return audited_folder_open(&scratch, build, error);
}

int reporting_end_build(Arena *arena, const ReportingOptions *options, const AuditedBuild *build,
                        Error *error)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    PolicyResult policy;
    if (policy_read_rules(&scratch, options->policy, build->bazel.workspace, &policy, error) < 0)
        return -1;
    return audited_folder_close(&scratch, build, policy.rules, error);
}
