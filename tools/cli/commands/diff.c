#include "audit/investigate/diff.h"
#include "audit/job/admission.h"
#include "tools/cli/command.h"
#include "tools/cli/console.h"

static DiffRequest request;
static const char *policy;
static bool exit_code;

static const Flag diff_flags[] = {
    {"--show-env", NULL, "Show the values of environment variables", .on = &request.show_env},
    {"--exit-code", NULL, "Exit with 1 if anything differs", .on = &exit_code},
    {"--policy", "FILE", "Load this policy file after the usual ones", .string = &policy},
    {0},
};

static int diff(Arena *arena, Strings operands, Strings trailing, Error *error)
{
    if (operands.count != 2 || trailing.count > 0)
        return error_misused(error,
                             "diff takes two Records, two folders of them, or two execution logs");
    Rules *rules;
    if (admission_load_rules(arena, &console_frontend, policy, NULL, &rules, error) < 0)
        return -1;
    request.before = operands.items[0];
    request.after = operands.items[1];
    request.rules = rules;
    Text text = text_new(arena);
    int differ = diff_describe(&request, &text, error);
    if (differ < 0 || console_print(text.bytes, error) < 0)
        return -1;
    return differ && exit_code ? STATUS_FINDINGS : 0;
}

const Command diff_command = {
    .name = "diff",
    .synopsis = "A B",
    .summary = "Show what changed between two runs, or two audits",
    .description =
        "For two Records: the command, settings and their sources, inputs, outputs,\n"
        "environment, host packages and findings. For two folders of records, or two of\n"
        "Bazel's execution logs: the first actions whose command, inputs, environment or\n"
        "outputs differ. For folders, also the observed inputs, settings, host packages\n"
        "and findings.",
    .example = "spinney diff monday.record tuesday.record\n"
               "spinney diff audit-from-ci audit-from-laptop\n"
               "spinney diff ci.log laptop.log",
    .flags = {diff_flags},
    .main = diff,
};
