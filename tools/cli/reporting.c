#include "tools/cli/reporting.h"

#include <sys/ioctl.h>

#include "diagnosis/report/formats.h"
#include "diagnosis/report/print.h"
#include "proto/codec/json.h"
#include "tools/cli/console.h"

#define AT(field) offsetof(ReportFlags, field)

const Flag report_flags[] = {
    {"--json", FLAG_STRING, AT(json), "FILE", "Write the report as JSON"},
    {"--sarif", FLAG_STRING, AT(sarif), "FILE", "Write it as SARIF 2.1.0"},
    {"--junit", FLAG_STRING, AT(junit), "FILE", "Write it as JUnit XML"},
    {"--html", FLAG_STRING, AT(html), "FILE", "Write it as one offline page"},
    {"--fixes", FLAG_STRING, AT(fixes), "FILE", "Write the fixes, for `buildozer -f`"},
    {"--hermetic-profile", FLAG_STRING, AT(hermetic_profile), "FILE",
     "Write the host roots as a profile and as Bazel's flags"},
    {"--baseline", FLAG_STRING, AT(options.baseline), "FILE", "Accept the findings that it lists"},
    {"--update-baseline", FLAG_SWITCH, AT(options.update_baseline), NULL,
     "Add new findings to it, and remove mended ones"},
    {"--prune-baseline", FLAG_SWITCH, AT(options.prune_baseline), NULL, "Only remove mended ones"},
    {"--policy", FLAG_STRING, AT(options.policy), "FILE", "Also load this policy file"},
    {"--toolchain-root", FLAG_LIST, AT(options.toolchain_roots), "PATH",
     "Treat what is read under this folder as a toolchain"},
    {"--fail-on", FLAG_CHOICE, AT(options.fail_on), "error|warning",
     "Exit with 1 on such a new finding (default: error)"},
    {"--max-untraced", FLAG_NUMBER, AT(options.max_untraced), "N",
     "Allow N actions to be cached or run elsewhere (default: 0)"},
    {0},
};

static const struct {
    size_t path; /* the offset of its option */
    FileWriter *write;
} formats[] = {
    {AT(json), json_write},  {AT(sarif), format_sarif},     {AT(junit), format_junit},
    {AT(html), format_html}, {AT(fixes), format_buildozer}, {AT(hermetic_profile), format_profile},
};

enum {
    ROWS_OF_A_LOG = 40
};

static const char *path_of_format(const ReportFlags *flags, size_t format)
{
    return *(const char *const *)((const char *)flags + formats[format].path);
}

bool report_flags_use_stdout(const ReportFlags *flags)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (string_equal(path_of_format(flags, i) ?: "", "-"))
            return true;
    return false;
}

static int save_files(Arena *arena, const ReportFlags *flags, const Report *report, Error *error)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const char *path = path_of_format(flags, i);
        SCOPED_ARENA Arena scratch = arena_like(arena);
        if (path && console_save(&scratch, path, formats[i].write, report, error) < 0)
            return -1;
    }
    return 0;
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
    console_tell(&text);
}

int report_present(Arena *arena, const ReportFlags *flags, const Report *report, Error *error)
{
    tell_summary(arena, report);
    /* The values of a Report's status are the exit statuses. */
    return save_files(arena, flags, report, error) < 0 ? -1 : (int)report->status;
}
