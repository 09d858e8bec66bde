/* absent-input, for a folder of sources that is not just an entry of a search path. */
#include "diagnosis/rules/rule.h"

/* Whether a piece of a list such as "a:b" or "-Ia" is the folder. */
static bool is_listed_in(Arena *arena, const char *list, const char *folder)
{
    Strings entries = strings_split(arena, list, ':');
    for (size_t i = 0; i < entries.count; i++) {
        const char *entry = entries.items[i], *value = strrchr(entry, '=');
        if (value)
            entry = value + 1;
        else if (entry[0] == '-' && entry[1] && entry[1] != '-')
            entry += strlen("-I");
        if (path_ends_with(folder, path_normalize(arena, entry)))
            return true;
    }
    return false;
}

static bool takes_search_path(const char *option)
{
    static const char *const options[] = {"-I", "-L", "-cp", "-iquote", "-isystem", "-idirafter"};
    return STRING_AMONG(option, options) || (*option == '-' && string_ends_with(option, "path"));
}

static bool is_given_as_search_path(const Evidence *evidence, const Access *access)
{
    Arena *arena = evidence->arena;
    const Action *action = evidence->record->action;
    for (size_t i = 0; i < action->n_env; i++)
        if (string_ends_with(action->env[i]->key, "PATH") &&
            is_listed_in(arena, action->env[i]->value, access->requested))
            return true;
    const Process *process = evidence_process(evidence, access);
    for (size_t i = 1; i < process->n_args; i++) {
        const char *word = process->args[i];
        bool option = string_after(word, "-I") || string_after(word, "-L") || strstr(word, "path=");
        if ((option || takes_search_path(process->args[i - 1])) &&
            is_listed_in(arena, word, access->requested))
            return true;
    }
    return false;
}

static bool is_search_path_entry(const Evidence *evidence, const Observation *observation)
{
    const Access *access = observation->access;
    const Tool *tool = evidence_tool(evidence, access), *any = evidence_any_tool(evidence);
    const char *name = path_name(observation->twin->name);
    return tool->has_search_paths || KNOWN_NAME(any, package_folders, name) ||
           KNOWN_NAME(any, searches_upwards, name) ||
           (tool->python_finder && python_goes_on_importing(evidence, observation)) ||
           is_given_as_search_path(evidence, access);
}

/* Whether a name at the workspace's root is one of the links that Bazel leaves there. */
static bool is_convenience_link(const Action *action, const char *name)
{
    static const char *const links[] = {"bin", "genfiles", "out", "testlogs"};
    const char *rest = string_after(name, "bazel-");
    return rest && (STRING_AMONG(rest, links) || string_equal(rest, path_name(action->workspace)));
}

/* Launchers probe for these to learn how the runfiles are laid out. */
static bool is_launchers_probe(const Evidence *evidence, const char *folder)
{
    const char *repository = path_repository(evidence->arena, folder);
    const char *top = arena_bytes(evidence->arena, folder, strcspn(folder, "/"));
    return string_equal(folder, BAZEL_EXTERNAL) ||
           is_convenience_link(evidence->record->action, top) ||
           (repository && string_equal(repository, folder));
}

/* A script may look for a folder in several places, of which one is enough. */
static bool was_found_elsewhere(const Evidence *evidence, const Observation *observation)
{
    const char *name = path_name(observation->twin->path);
    for (Walk walk = evidence_found(evidence, name, observation->index + 1); walk_step(&walk);)
        if (path_ends_with(walk.access->requested, observation->twin->name))
            return true;
    return false;
}

static bool is_routine_miss(const Evidence *evidence, const Observation *miss)
{
    const char *folder = miss->twin->name;
    return miss->twin->beside_copy || is_launchers_probe(evidence, folder) ||
           is_search_path_entry(evidence, miss) || rule_is_for_scratch(evidence, miss) ||
           rule_found_alternative(evidence, miss) ||
           rule_is_harmless_probe(evidence, miss->access, folder) ||
           was_found_elsewhere(evidence, miss);
}

bool judge_absent_folder(const Evidence *evidence, Reporter *out, const Observation *miss)
{
    const char *folder = miss->twin->name;
    /* The folders that a failed action missed add nothing to a known cause. */
    if ((evidence->failed && out->failure_explained) || is_routine_miss(evidence, miss))
        return true;
    rule_report(out, miss->access, folder,
                "looked for the folder %s, which exists but holds no input", folder)
        ->fix = "declare the files that it needs from that folder, or stop looking for it";
    return true;
}
