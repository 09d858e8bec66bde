#include "bazel/client/agent.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/path.h"
#include "bazel/client/command.h"

const char *agent_startup_option(Arena *arena, Error *error)
{
    const char *program = file_read_link(arena, AT_FDCWD, "/proc/self/exe");
    if (!program) {
        error_describe_errno(error, "read /proc/self/exe");
        return NULL;
    }
    const char *prefix = path_parent(arena, path_parent(arena, program));
    const char *jar = path_join(arena, prefix, "share/spinney/spinney.jar");
    if (access(jar, R_OK) < 0) {
        error_describe_errno(error, "the strategy is not installed (tools/install does that): %s",
                             jar);
        return NULL;
    }
    /* Java cuts an agent's path at "=", and a class path at ":". */
    if (strpbrk(jar, "=:\n")) {
        error_describe(error, EINVAL,
                       "Java cannot load %s: install Spinney under a path without \"=\", \":\" or "
                       "a line end",
                       jar);
        return NULL;
    }
    return arena_printf(arena, "--host_jvm_args=-javaagent:%s", jar);
}

int agent_admit(Arena *arena, const BazelRelease *release, Error *error)
{
    if (bazel_release_route(release) == BAZEL_ROUTE_STRATEGY)
        return 0;
    return error_set(error, ENOTSUP,
                     "the strategy knows Bazel %s, and this is %s. Use the drop-in instead: "
                     "`spinney bazelrc --route drop-in`, and `spinney report` after the build",
                     bazel_release_range(arena),
                     *release->name ? release->name : "a build without a version");
}

int agent_lines(Text *lines, Error *error)
{
    const char *option = agent_startup_option(lines->arena, error);
    if (!option)
        return -1;
    text_printf(lines, "startup %s\n", bazel_rc_word(lines->arena, option));
    text_add(lines, "build --spinney\n");
    return 0;
}
