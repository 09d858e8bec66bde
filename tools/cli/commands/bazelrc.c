#include <fcntl.h>
#include <sys/stat.h>

#include "bazel/client/agent.h"
#include "bazel/client/install_base.h"
#include "tools/cli/command.h"
#include "tools/cli/console.h"

static const char *route = "strategy";

static const Flag bazelrc_flags[] = {
    {"--route", "strategy|drop-in", "How Bazel reaches Spinney; the default is strategy",
     .string = &route},
    {0},
};

static int add_lines(Strings *bazel, Text *lines, Error *error)
{
    if (string_equal(route, "strategy"))
        return agent_admit(lines->arena, bazel, error) < 0 ? -1 : agent_lines(lines, error);
    if (!bazel->count)
        strings_add(lines->arena, bazel, "bazel");
    const char *original = install_base_ask(lines->arena, bazel, error);
    const char *base = original ? install_base_drop_in(lines->arena, original, error) : NULL;
    return base ? install_base_lines(base, lines, error) : -1;
}

/* With `>> .bazelrc`, our first line would otherwise continue the file's last. */
static bool output_ends_inside_a_line(void)
{
    struct stat status;
    if (fstat(STDOUT_FILENO, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return false;
    SCOPED_FD int file = open("/proc/self/fd/1", O_RDONLY | O_CLOEXEC);
    char last;
    return file >= 0 && pread(file, &last, 1, status.st_size - 1) == 1 && last != '\n';
}

static int bazelrc(Arena *arena, Strings operands, Strings trailing, Error *error)
{
    if (operands.count > (trailing.count ? 0 : 1))
        return error_misused(error, "name one Bazel, or put its command after --");
    Strings bazel = trailing.count ? trailing : operands;
    Text lines = text_new(arena);
    if (output_ends_inside_a_line())
        text_add_char(&lines, '\n');
    return add_lines(&bazel, &lines, error) < 0 ? -1 : console_print(lines.bytes, error);
}

const Command bazelrc_command = {
    .name = "bazelrc",
    .synopsis = "[BAZEL | -- BAZEL STARTUP...]",
    .summary = "Print the .bazelrc lines that switch Spinney on for yourself",
    .description =
        "The lines hold paths of this machine. For a set-up to check in, see `spinney init`.\n\n"
        "The strategy takes the place of Bazel's sandbox, through a Java agent. If it does\n"
        "not know the release of BAZEL (by default, bazel), no lines are printed.\n\n"
        "The drop-in stands in for linux-sandbox, in a private copy of the install base of\n"
        "BAZEL. Run it again after upgrading.",
    .example = "spinney bazelrc >> user.bazelrc\n"
               "spinney bazelrc --route drop-in bazelisk >> user.bazelrc",
    .flags = {bazelrc_flags},
    .main = bazelrc,
};
