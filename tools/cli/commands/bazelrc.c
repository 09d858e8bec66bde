#include "base/escape.h"
#include "base/program.h"
#include "bazel/client/agent.h"
#include "bazel/client/command.h"
#include "bazel/client/install_base.h"
#include "tools/cli/command.h"
#include "tools/cli/console.h"

typedef struct {
    const char *route;
} BazelrcOptions;

static const Flag bazelrc_flags[] = {
    {"--route", FLAG_CHOICE, offsetof(BazelrcOptions, route), "strategy|drop-in",
     "How Bazel reaches Spinney; the default is strategy"},
    {0},
};

static int strategy_lines(const Strings *bazel, Text *lines, Error *error)
{
    const char *option = agent_startup_option(lines->arena, error);
    if (!option || (bazel->count && !agent_check_bazel(lines->arena, bazel, error)))
        return -1;
    text_printf(lines, "startup %s\nbuild " AGENT_STRATEGY_FLAG "\n",
                bazel_rc_word(lines->arena, option));
    return 0;
}

static int drop_in_lines(Strings bazel, Text *lines, Error *error)
{
    Arena *arena = lines->arena;
    if (!bazel.count)
        strings_add(arena, &bazel, "bazel");
    strings_add(arena, &bazel, "info");
    strings_add(arena, &bazel, "install_base");
    Text answer;
    int status = program_capture(arena, &(Program){.argv = bazel.items}, &answer, error);
    if (status < 0)
        return -1;
    if (status != 0 || *answer.bytes != '/')
        return error_set(error, EINVAL, "`%s` failed; run this in the workspace",
                         escape_command(arena, bazel.items, bazel.count));
    text_cut(&answer, strcspn(answer.bytes, "\n"));
    return install_base_prepare(arena, answer.bytes, lines, error);
}

static int bazelrc(const Invocation *invocation, Error *error)
{
    const BazelrcOptions *options = invocation->options;
    if (invocation->operands.count > (invocation->trailing.count ? 0 : 1))
        return command_misused(invocation, error, "name one Bazel, or put its command after --");
    Strings bazel = invocation->trailing.count ? invocation->trailing : invocation->operands;
    Text lines = text_new(invocation->arena);
    int result = options->route && string_equal(options->route, "drop-in")
                     ? drop_in_lines(bazel, &lines, error)
                     : strategy_lines(&bazel, &lines, error);
    return result < 0 ? -1 : console_print(&lines, error);
}

const Command bazelrc_command = {
    .name = "bazelrc",
    .synopsis = "[BAZEL | -- BAZEL STARTUP...]",
    .summary = "Print the .bazelrc lines that switch Spinney on",
    .description =
        "The strategy adds --spawn_strategy=spinney to Bazel 7 or 9, through a Java agent.\n"
        "If BAZEL is named, its release is checked.\n\n"
        "The drop-in stands in for linux-sandbox, in a private copy of the install base of\n"
        "BAZEL (by default, bazel). Run it in the workspace, and again after upgrading.",
    .example = "spinney bazelrc >> .bazelrc\n"
               "spinney bazelrc --route drop-in bazelisk >> .bazelrc",
    .groups = {{bazelrc_flags, 0}},
    .options_size = sizeof(BazelrcOptions),
    .failure_status = STATUS_TROUBLE,
    .main = bazelrc,
};
