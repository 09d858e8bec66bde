#include "bazel/client/agent.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/path.h"

/* PinnedOptions.java reads this file: the output base and the options, with a NUL after each. */
#define PINNED_OPTIONS "spinney-audit.pinned"

const char *agent_find_jar(Arena *arena, Error *error)
{
    const char *program = file_read_link(arena, AT_FDCWD, "/proc/self/exe");
    if (!program)
        return error_errno_null(error, "read /proc/self/exe");
    const char *prefix = path_parent(arena, path_parent(arena, program));
    const char *jar = path_join(arena, prefix, AGENT_JAR);
    if (access(jar, R_OK) < 0)
        return error_errno_null(error,
                                "the strategy is not installed (tools/install does that): %s", jar);
    /* Java cuts an agent's path at "=", and a class path at ":". */
    if (strpbrk(jar, "=:\n"))
        return error_set_null(
            error, EINVAL,
            "Java cannot load %s: install Spinney under a path without \"=\", \":\" or "
            "a line end",
            jar);
    return jar;
}

const char *agent_startup_option(Arena *arena, Error *error)
{
    const char *jar = agent_find_jar(arena, error);
    return jar ? arena_printf(arena, "--host_jvm_args=-javaagent:%s", jar) : NULL;
}

int agent_add_for_audit(Arena *arena, Strings *startup, Error *error)
{
    const char *jar = agent_find_jar(arena, error);
    if (!jar)
        return -1;
    strings_addf(arena, startup, "--host_jvm_args=-javaagent:%s", jar);
    strings_addf(arena, startup, "--host_jvm_args=-Dspinney.agent=%s", jar);
    strings_add(arena, startup, "--host_jvm_args=-Dspinney.pinned=" PINNED_OPTIONS);
    return 0;
}

int agent_pin_options(Arena *arena, const char *output_base, const Strings *options, Error *error)
{
    Text text = text_new(arena);
    text_printf(&text, "%s/%c", output_base, '\0');
    FOR_EACH (const char *option, *options)
        text_add_bytes(&text, option, strlen(option) + 1);
    return file_write_atomically(arena, path_join(arena, output_base, PINNED_OPTIONS), text.bytes,
                                 text.length, error);
}

int agent_admit(Arena *arena, const Strings *bazel, Error *error)
{
    BazelRelease release;
    if (bazel_release_ask(arena, bazel->count ? bazel : &STRINGS("bazel"), &release, error) < 0)
        return !bazel->count && error->code == ENOENT ? 0 : -1;
    if (bazel_release_route(&release) == BAZEL_ROUTE_STRATEGY)
        return 0;
    return error_set(error, ENOTSUP,
                     "the strategy knows Bazel %s, and this is %s. Use the drop-in instead: "
                     "`spinney bazelrc --route drop-in`, and `spinney report` after the build",
                     bazel_release_range(arena),
                     *release.name ? release.name : "a build without a version");
}

int agent_lines(Text *lines, Error *error)
{
    const char *option = agent_startup_option(lines->arena, error);
    if (!option)
        return -1;
    text_printf(lines, "startup %s\nbuild --spinney\n", bazel_rc_word(lines->arena, option));
    return 0;
}
