#include "audit/why/why.h"

#include "base/path.h"
#include "bazel/client/folders.h"
#include "bazel/client/workspace.h"
#include "bazel/names/exec_root.h"
#include "tools/cli/command.h"
#include "tools/cli/console.h"
#include "tools/cli/print/why.h"

typedef struct {
    const char *json;
    const char *output_base;
} WhyOptions;

static const Flag why_flags[] = {
    {"--json", FLAG_STRING, offsetof(WhyOptions, json), "FILE",
     "Write every cause and every action as JSON; - is standard output"},
    {"--output-base", FLAG_STRING, offsetof(WhyOptions, output_base), "DIR",
     "Bazel's output base, if not that of the current workspace"},
    {0},
};

static Index *open_index(Arena *arena, const char *given, Error *error)
{
    const char *exec_root = given ? NULL : bazel_find_exec_root(arena);
    const char *base = exec_root ? exec_root_base(arena, exec_root) : given;
    if (!base)
        return error_set_null(
            error, ENOENT,
            "found no Bazel workspace with a build here; run this in one, or give "
            "--output-base");
    if (!(base = path_absolute(arena, base, error)))
        return NULL;
    Index *index = index_open(arena, &(Places){"", path_resolve(arena, base), ""}, false, error);
    if (!index && error->code == ENOENT)
        error_describe(error, ENOENT, "%s has had no build with --spinney", base);
    return index;
}

/* As Bazel reads ":name" and "package:name", from the working directory. */
static const char *absolute_pattern(Arena *arena, const char *pattern)
{
    const char *workspace = workspace_find_here(arena);
    const char *here = path_absolute(arena, ".", &(Error){0});
    if (*pattern == '@' || string_after(pattern, "//") || !workspace || !here)
        return pattern;
    const char *package = path_beneath(here, workspace) ?: "";
    return arena_printf(arena, "//%s%s%s", package, *package && *pattern != ':' ? "/" : "",
                        pattern);
}

static int why(const Invocation *invocation, Error *error)
{
    Arena *arena = invocation->arena;
    const WhyOptions *options = invocation->options;
    if (invocation->trailing.count > 0)
        return command_misused(invocation, error, "why runs no command");
    WhyRequest request = {.lists_actions = options->json || invocation->operands.count};
    FOR_EACH (const char *operand, invocation->operands)
        strings_add(arena, &request.patterns, absolute_pattern(arena, operand));
    Index *index = open_index(arena, options->output_base, error);
    const Why *answer = index ? why_ask(arena, index, &request, error) : NULL;
    if (!answer ||
        (options->json && console_save_json(arena, &answer->base, options->json, error) < 0))
        return -1;
    if (options->json && string_equal(options->json, "-"))
        return 0;

    Text text = text_new(arena);
    if (request.patterns.count)
        print_why_chains(&text, answer, &request.patterns);
    else
        print_why(&text, answer);
    return console_print(&text, error);
}

const Command why_command = {
    .name = "why",
    .synopsis = "[LABEL...]",
    .summary = "Say why the last build's actions ran, or missed the cache",
    .description =
        "Lists the first causes of what the last build with --spinney ran, dearest first:\n"
        "a file, an argument, a variable, or an output that varies. After a cache miss it\n"
        "also says how the action differs from what the cache last stored. With labels, it\n"
        "follows each of their actions back to its first causes.",
    .example = "spinney why\n"
               "spinney why //app:server",
    .groups = {{why_flags, 0}},
    .options_size = sizeof(WhyOptions),
    .failure_status = STATUS_TROUBLE,
    .main = why,
};
