/* What tools/strategy/Installation.java asks before it gives the helper any work. */
#include "audit/job/checkup.h"
#include "bazel/client/release.h"
#include "tools/cli/command.h"
#include "tools/cli/console.h"

enum {
    UNKNOWN_BAZEL = 1
};

static bool try_namespaces;

static const Flag greet_flags[] = {
    {"--try-namespaces", NULL, "Print a warning if only Landlock works here",
     .on = &try_namespaces},
    {0},
};

static int greet(Arena *arena, Strings operands, Strings trailing, Error *error)
{
    (void)trailing;
    if (operands.count != 1)
        return error_misused(error, "name Bazel's release");

    BazelRelease release = bazel_release_parse(arena, operands.items[0]);
    if (bazel_release_route(&release) != BAZEL_ROUTE_STRATEGY) {
        const char *answer = arena_printf(arena, "it knows Bazel %s", bazel_release_range(arena));
        return console_print(answer, error) < 0 ? -1 : UNKNOWN_BAZEL;
    }
    const char *warning = try_namespaces ? checkup_choose_backend(arena, error) : "";
    return warning ? console_print(warning, error) : -1;
}

const Command greet_command = {
    .name = "greet",
    .synopsis = "BAZEL_RELEASE",
    .description = "Tells Bazel's strategy, which alone starts this command, whether it can work.",
    .example = "spinney greet --try-namespaces 8.7.0",
    .flags = {greet_flags},
    .main = greet,
};
