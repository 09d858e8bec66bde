#include "tools/cli/reporting.h"

#include <sys/ioctl.h>

#include "diagnosis/report/formats.h"
#include "diagnosis/report/print.h"
#include "proto/codec/json.h"
#include "tools/cli/console.h"

ReportOptions report_options;
static const char *json, *sarif, *junit, *html, *fixes, *hermetic_profile;

const Flag report_flags[] = {
    {"--json", "FILE", "Write the report as JSON", .string = &json},
    {"--sarif", "FILE", "Write it as SARIF 2.1.0", .string = &sarif},
    {"--junit", "FILE", "Write it as JUnit XML", .string = &junit},
    {"--html", "FILE", "Write it as one offline page", .string = &html},
    {"--fixes", "FILE", "Write the fixes, for `buildozer -f`", .string = &fixes},
    {"--hermetic-profile", "FILE", "Write the host roots as a profile and as Bazel's flags",
     .string = &hermetic_profile},
    {"--baseline", "FILE", "Accept the findings that it lists", .string = &report_options.baseline},
    {"--update-baseline", NULL, "Add new findings to it, and remove mended ones",
     .on = &report_options.update_baseline},
    {"--prune-baseline", NULL, "Only remove mended ones", .on = &report_options.prune_baseline},
    {"--policy", "FILE", "Also load this policy file", .string = &report_options.policy},
    {"--toolchain-root", "PATH", "Treat what is read under this folder as a toolchain",
     .list = &report_options.toolchain_roots},
    {"--fail-on", "error|warning", "Exit with 1 on such a new finding (default: error)",
     .string = &report_options.fail_on},
    {"--max-untraced", "N", "Allow N actions to be cached or run elsewhere (default: 0)",
     .number = &report_options.max_untraced},
    {0},
};

typedef struct {
    const char **path;
    FileWriter *write;
} ReportFile;

static const ReportFile files[] = {
    {&json, json_write},  {&sarif, format_sarif},     {&junit, format_junit},
    {&html, format_html}, {&fixes, format_buildozer}, {&hermetic_profile, format_profile},
};

enum {
    ROWS_OF_A_LOG = 40
};

bool report_flags_use_stdout(void)
{
    FOR_EACH_IN (const ReportFile *file, files, COUNT_OF(files))
        if (console_names_output(*file->path))
            return true;
    return false;
}

static void tell_summary(Arena *arena, const Report *report)
{
    Screen screen = {.rows = ROWS_OF_A_LOG, .colour = console_wants_colour(STDERR_FILENO)};
    struct winsize size;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row) {
        screen.rows = size.ws_row - 1; /* one is for the prompt */
        screen.columns = size.ws_col;
    }
    Text text = text_new(arena);
    print_summary(&text, report, screen);
    console_tell(text.bytes);
}

int report_present(Arena *arena, const Report *report, Error *error)
{
    tell_summary(arena, report);
    FOR_EACH_IN (const ReportFile *file, files, COUNT_OF(files)) {
        SCOPED_ARENA Arena scratch = arena_like(arena);
        if (console_save(&scratch, *file->path, file->write, report, error) < 0)
            return -1;
    }
    return (int)report->status; /* whose values are the exit statuses */
}
