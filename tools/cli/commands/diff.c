#include "audit/investigate/diff.h"
#include "audit/job/admission.h"
#include "base/escape.h"
#include "tools/cli/command.h"
#include "tools/cli/console.h"

typedef struct {
    const char *policy;
    DiffRequest request;
    bool exit_code;
} DiffOptions;

static const Flag diff_flags[] = {
    {"--show-env", FLAG_SWITCH, offsetof(DiffOptions, request.show_env), NULL,
     "Show the values of environment variables"},
    {"--exit-code", FLAG_SWITCH, offsetof(DiffOptions, exit_code), NULL,
     "Exit with 1 if anything differs"},
    {"--policy", FLAG_STRING, offsetof(DiffOptions, policy), "FILE",
     "Load this policy file after the usual ones"},
    {0},
};

static void write_differences(Text *out, const Differences *differences)
{
    static const char *const titles[TOPIC_COUNT] = {
        [TOPIC_FIRST_ACTIONS] = "First actions that differ",
        [TOPIC_RUN] = "Run",
        [TOPIC_SETTINGS] = "Settings",
        [TOPIC_ACTIONS] = "Actions",
        [TOPIC_INPUTS] = "Inputs",
        [TOPIC_OBSERVED] = "Observed inputs",
        [TOPIC_OUTPUTS] = "Outputs",
        [TOPIC_ENVIRONMENT] = "Environment",
        [TOPIC_PACKAGES] = "Host packages",
        [TOPIC_FINDINGS] = "Findings",
    };
    for (Topic topic = 0; topic < TOPIC_COUNT; topic++) {
        const Strings *lines = &differences->lines[topic];
        if (lines->count > 0)
            text_printf(out, "%s\n", titles[topic]);
        FOR_EACH (const char *line, *lines)
            text_printf(out, "  %s\n", escape_for_display(out->arena, line));
    }
}

static int diff(const Invocation *invocation, Error *error)
{
    Arena *arena = invocation->arena;
    DiffOptions *options = invocation->options;
    if (invocation->operands.count != 2 || invocation->trailing.count > 0)
        return command_misused(
            invocation, error,
            "diff takes two Records, two folders of them, or two execution logs");
    Rules *rules;
    if (admission_load_rules(arena, &console_frontend, options->policy, NULL, &rules, error) < 0)
        return -1;
    options->request.before = invocation->operands.items[0];
    options->request.after = invocation->operands.items[1];
    options->request.rules = rules;
    Differences differences;
    if (diff_take(arena, &options->request, &differences, error) < 0)
        return -1;

    Text text = text_new(arena);
    write_differences(&text, &differences);
    bool differ = text.length > 0;
    if (!differ)
        text_add(&text, differences.inputs_not_compared
                            ? "No differences in what could be compared.\n"
                            : "No differences.\n");
    if (differences.versions_are_todays)
        text_add(&text, "Only an audit stores package versions; this machine's were assumed.\n");
    if (differences.outputs_not_compared)
        text_add(&text, "Outputs were not compared: only an audit stores their digests.\n");
    if (differences.inputs_not_compared)
        text_add(&text, "The contents of some inputs were not compared: no digest was stored.\n");
    if (console_print(&text, error) < 0)
        return -1;
    return differ && options->exit_code ? STATUS_FINDINGS : 0;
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
    .groups = {{diff_flags, 0}},
    .options_size = sizeof(DiffOptions),
    .main = diff,
};
