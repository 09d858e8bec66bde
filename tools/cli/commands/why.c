#include "audit/why/why.h"

#include "base/escape.h"
#include "base/path.h"
#include "bazel/client/folders.h"
#include "bazel/client/workspace.h"
#include "bazel/names/exec_root.h"
#include "bazel/names/label.h"
#include "diagnosis/report/wording.h"
#include "tools/cli/command.h"
#include "tools/cli/console.h"

enum {
    MOST_CAUSES = 20,
    MOST_REASONS = 10,
};

static const char *json, *output_base;

static const Flag why_flags[] = {
    {"--json", "FILE", "Write every cause and every action as JSON; - is standard output",
     .string = &json},
    {"--output-base", "DIR", "Bazel's output base, if not that of the current workspace",
     .string = &output_base},
    {0},
};

static const char *shown(const Text *out, const char *text)
{
    return escape_for_display(out->arena, text);
}

static void print_causes(Text *out, FirstCause *const *causes, size_t count)
{
    for (size_t i = 0; i < count && i < MOST_CAUSES; i++) {
        const FirstCause *cause = causes[i];
        text_printf(out, "  %8.1f s  %-12s %s  (%s%s)\n", (double)cause->micros / 1e6,
                    counted(out->arena, cause->actions, "action"), shown(out, cause->text),
                    cause->actions > 1 ? "such as " : "", shown(out, cause->example));
        if (*cause->cure)
            text_printf(out, "%27scure: %s\n", "", shown(out, cause->cure));
    }
    if (count > MOST_CAUSES)
        text_printf(out, "  and %zu more, which --json lists\n", count - MOST_CAUSES);
}

static bool are_all_new(FirstCause *const *causes, size_t count)
{
    return count == 1 && causes[0]->kind == FIRST_CAUSE__KIND__NEW;
}

/* A cache that only this output base fills has nothing to add. */
static bool misses_say_more(Arena *arena, const Why *why)
{
    Table said = {0};
    FOR_EACH_OF (const FirstCause *cause, why, causes)
        table_add(arena, &said, cause->text);
    FOR_EACH_OF (const FirstCause *miss, why, misses)
        if (!table_find(&said, miss->text))
            return true;
    return false;
}

/* The first causes of the whole build. */
static void print_why(Text *out, const Why *why)
{
    if (why->ran + why->cached == 0) {
        text_add(out, "The last build executed no action.\n");
        return;
    }
    text_printf(out, "In the last build, %s ran and %u came from a cache",
                counted(out->arena, why->ran, "action"), why->cached);
    if (why->skipped)
        text_printf(out, ", %u of those by the key on reads", why->skipped);
    text_add(out, ".\n");

    if (are_all_new(why->causes, why->n_causes)) {
        text_add(out, "This output base has no earlier build of them to compare with.\n");
    } else if (why->n_causes) {
        text_add(out, "\nWhy they ran\n");
        print_causes(out, why->causes, why->n_causes);
    }
    if (are_all_new(why->misses, why->n_misses)) {
        text_add(out, "The cache has nothing that Spinney stored for their targets.\n");
    } else if (misses_say_more(out->arena, why)) {
        text_add(out, "\nHow they differ from what the cache last stored\n");
        print_causes(out, why->misses, why->n_misses);
    } else if (why->n_misses) {
        text_add(out, "They missed the cache for the same reasons.\n");
    }
}

typedef struct {
    Text *out;
    Table actions; /* by output */
    Table told;    /* the actions whose reasons stand above */
    bool misses;
} Chains;

static void print_reasons(Chains *chains, const ExplainedAction *action, int indent)
{
    Text *out = chains->out;
    Reason *const *reasons = chains->misses ? action->miss_reasons : action->reasons;
    size_t count = chains->misses ? action->n_miss_reasons : action->n_reasons;
    for (size_t i = 0; i < count && i < MOST_REASONS; i++) {
        const ExplainedAction *maker = table_get(&chains->actions, reasons[i]->made_by);
        text_printf(out, "%*s%s", indent, "", shown(out, reasons[i]->text));
        bool is_new = maker && table_add(out->arena, &chains->told, maker->output);
        if (maker)
            text_printf(out, ", by %s %s%s", shown(out, maker->label), shown(out, maker->mnemonic),
                        is_new ? ", because" : " (as above)");
        text_add(out, "\n");
        if (is_new)
            print_reasons(chains, maker, indent + 2);
    }
    if (count > MOST_REASONS)
        text_printf(out, "%*sand %zu more\n", indent, "", count - MOST_REASONS);
}

static void print_chain(Chains *chains, const ExplainedAction *action)
{
    static const char *const endings[] = {
        [EXPLAINED_ACTION__ENDING__RAN] = "ran, because",
        [EXPLAINED_ACTION__ENDING__CACHED] = "came from a cache. It was out of date because",
        [EXPLAINED_ACTION__ENDING__SKIPPED] = "was skipped, since it never reads what changed:",
        [EXPLAINED_ACTION__ENDING__UP_TO_DATE] =
            "was not executed in the last build. Before, it was because",
    };
    Text *out = chains->out;
    text_printf(out, "%s %s (%s) %s\n", shown(out, action->label), shown(out, action->mnemonic),
                shown(out, action->output), endings[action->ending]);
    print_reasons(chains, action, 2);
    if (action->n_miss_reasons) {
        Chains misses = {.out = out, .actions = chains->actions, .misses = true};
        text_add(out, "  Against what the cache last stored:\n");
        print_reasons(&misses, action, 4);
    }
    if (*action->full_key)
        text_printf(out, "  It keeps Bazel's full key, since %s.\n", shown(out, action->full_key));
}

static bool is_named(Arena *arena, Strings patterns, const ExplainedAction *action)
{
    FOR_EACH (const char *pattern, patterns)
        if (label_matches(arena, pattern, action->label))
            return true;
    return false;
}

/* For each action that the patterns name, the chain back to its first causes. */
static void print_why_chains(Text *out, const Why *why, Strings patterns)
{
    Chains chains = {.out = out};
    bool any_executed = false;
    FOR_EACH_OF (const ExplainedAction *action, why, actions) {
        table_put(out->arena, &chains.actions, action->output, action);
        any_executed |= action->ending != EXPLAINED_ACTION__ENDING__UP_TO_DATE &&
                        is_named(out->arena, patterns, action);
    }
    FOR_EACH_OF (const ExplainedAction *action, why, actions)
        if ((!any_executed || action->ending != EXPLAINED_ACTION__ENDING__UP_TO_DATE) &&
            is_named(out->arena, patterns, action))
            print_chain(&chains, action);
}

static Index *open_index(Arena *arena, Error *error)
{
    const char *exec_root = output_base ? NULL : bazel_find_exec_root(arena);
    const char *base = exec_root ? exec_root_base(arena, exec_root) : output_base;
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

static int why(Arena *arena, Strings operands, Strings trailing, Error *error)
{
    if (trailing.count > 0)
        return error_misused(error, "why runs no command");
    WhyRequest request = {.lists_actions = json || operands.count};
    FOR_EACH (const char *operand, operands)
        strings_add(arena, &request.patterns, absolute_pattern(arena, operand));
    Index *index = open_index(arena, error);
    const Why *answer = index ? why_ask(arena, index, &request, error) : NULL;
    if (!answer || console_save_json(arena, &answer->base, json, error) < 0)
        return -1;
    if (console_names_output(json))
        return 0;

    Text text = text_new(arena);
    if (request.patterns.count)
        print_why_chains(&text, answer, request.patterns);
    else
        print_why(&text, answer);
    return console_print(text.bytes, error);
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
    .flags = {why_flags},
    .main = why,
};
