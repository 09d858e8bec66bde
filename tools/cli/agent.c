#include "tools/cli/agent.h"

#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "base/path.h"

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
