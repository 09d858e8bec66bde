#include "base/version.h"
#include "bazel/client/agent.h"
#include "bazel/client/checked_in.h"
#include "bazel/client/workspace.h"
#include "tools/cli/command.h"
#include "tools/cli/console.h"

static const char *url;

static const Flag init_flags[] = {
    {"--url", "URL", "Have each machine download the helper from here, instead of checking it in",
     .string = &url},
    {0},
};

static int init(Arena *arena, Strings operands, Strings trailing, Error *error)
{
    Strings bazel = trailing.count ? trailing : operands;
    const char *workspace = workspace_find_here(arena);
    if (!workspace)
        return error_set(error, ENOENT, "run `spinney init` in a Bazel workspace");

    CheckedIn written;
    if (agent_admit(arena, &bazel, error) < 0 ||
        checked_in_write(arena, workspace, url, &written, error) < 0)
        return -1;
    console_say(arena, "%s release " SPINNEY_VERSION "; commit .bazelrc and " CHECKED_IN_FOLDER,
                written.upgraded ? "upgraded to" : "set up");
    if (url)
        console_say(arena,
                    "%s must serve this release's tarball, or its bin/spinney, whose SHA-256 is %s",
                    url, written.helper_sha256);
    return 0;
}

const Command init_command = {
    .name = "init",
    .synopsis = "[BAZEL]",
    .summary = "Write a set-up that a team checks in",
    .description =
        "Copies this release into tools/spinney, and adds the lines that load it to the\n"
        "workspace's .bazelrc. After a pull, everybody's builds are traced with nothing\n"
        "installed. Where Spinney cannot run, Bazel uses its own sandbox and says so.\n\n"
        "Run it again to upgrade. Your own lines are kept.",
    .example = "spinney init\n"
               "spinney init --url https://files.example.com/spinney-" SPINNEY_VERSION ".tar.gz",
    .flags = {init_flags},
    .main = init,
};
