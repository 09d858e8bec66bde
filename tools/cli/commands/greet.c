/* What tools/strategy/Installation.java asks before it gives the helper any work. */
#include "audit/job/checkup.h"
#include "bazel/client/release.h"
#include "tools/cli/command.h"
#include "tools/cli/console.h"

enum {
    UNKNOWN_BAZEL = 1
};

static const Flag greet_flags[] = {
    {"--try-namespaces", FLAG_SWITCH, 0, NULL, "Print a warning if only Landlock works here"},
    {0},
};

static int greet(const Invocation *invocation, Error *error)
{
    Arena *arena = invocation->arena;
    const bool *try_namespaces = invocation->options;
    if (invocation->operands.count != 1)
        return command_misused(invocation, error, "name Bazel's release");

    Text answer = text_new(arena);
    BazelRelease release = bazel_release_parse(arena, invocation->operands.items[0]);
    if (bazel_release_route(&release) != BAZEL_ROUTE_STRATEGY) {
        text_printf(&answer, "it knows Bazel %s", bazel_release_range(arena));
        return console_print(&answer, error) < 0 ? -1 : UNKNOWN_BAZEL;
    }
    const char *warning = *try_namespaces ? checkup_choose_backend(arena, error) : "";
    if (!warning)
        return -1;
    text_add(&answer, warning);
    return console_print(&answer, error);
}

const Command greet_command = {
    .name = "greet",
    .synopsis = "BAZEL_RELEASE",
    .description = "Tells Bazel's strategy, which alone starts this command, whether it can work.",
    .example = "spinney greet --try-namespaces 8.7.0",
    .groups = {{greet_flags, 0}},
    .options_size = sizeof(bool),
    .main = greet,
};
