#include "bazel/client/agent.h"

#include <fcntl.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/path.h"
#include "base/program.h"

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

const char *agent_check_bazel(Arena *arena, const Strings *bazel, Error *error)
{
    Strings words = {0};
    for (size_t i = 0; i < bazel->count && (i == 0 || bazel->items[i][0] != '-'); i++)
        strings_add(arena, &words, bazel->items[i]);
    strings_add(arena, &words, "--version");
    Text answer;
    if (program_capture(arena, &(Program){.argv = words.items, .quiet = true}, &answer, error) < 0)
        return NULL;
    text_cut(&answer, strcspn(answer.bytes, "\n"));
    const char *release = string_after(answer.bytes, "bazel ");
    long series = release ? strtol(release, NULL, 10) : 0;
    if (series == 0 || series == 7 || series == 9) /* as in Agent.java */
        return answer.bytes;
    error_describe(error, ENOTSUP,
                   "the strategy knows Bazel 7 and 9, and this is %s. Use the drop-in instead: "
                   "`spinney bazelrc --route drop-in`, and `spinney report` after the build",
                   release);
    return NULL;
}
