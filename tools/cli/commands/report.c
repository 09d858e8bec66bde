#include "audit/build/folder.h"
#include "tools/cli/console.h"
#include "tools/cli/reporting.h"

static const char *execution_log;

static const Flag own_flags[] = {
    {"--execution-log", "FILE", "First store this log's labels and coverage in DIR",
     .string = &execution_log},
    {0},
};

static int report_main(Arena *arena, Strings operands, Strings trailing, Error *error)
{
    Strings paths = strings_concat(arena, operands, trailing);
    if (paths.count == 0)
        return error_misused(error, "report takes records, or folders of them");
    if (execution_log && paths.count > 1)
        return error_misused(error, "--execution-log goes with one folder");

    if (execution_log && audited_folder_adopt(arena, paths.items[0], execution_log, error) < 0)
        return -1;
    const Report *report =
        reporting_run(arena, &console_frontend, &report_options, NULL, &paths, error);
    return report ? report_present(arena, report, error) : -1;
}

const Command report_command = {
    .name = "report",
    .synopsis = "DIR|RECORD...",
    .summary = "Report on stored records",
    .description =
        "Diagnoses stored records under today's policy, and groups the findings by cause.\n"
        "Folders from several CI shards are merged, and an action counts once. A FILE\n"
        "of - is standard output.\n\n"
        "The exit status is 0 if nothing is new, 1 for new findings, 2 if Spinney failed,\n"
        "3 if the evidence is incomplete, and 4 if the audited build failed.",
    .example = "spinney report shard-1 shard-2 --baseline spinney.baseline --html report.html",
    .flags = {report_flags, own_flags},
    .main = report_main,
};
