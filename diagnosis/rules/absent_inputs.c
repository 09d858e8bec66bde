/* The rule about files and folders of the tree that an action looked for, and did without. */
#include "diagnosis/rules/rule.h"

/* The next lookup after a miss that found a file of this name, if that is an input; or NULL. */
static const Access *found_declared(const Evidence *evidence, const Observation *miss,
                                    const char *name)
{
    const Access *later = evidence_found_file(evidence, name, miss->index + 1);
    return later && evidence_declared(evidence, later) ? later : NULL;
}

/*
 * The process that missed a file went on to a declared one of that name, as along a search path. If
 * another process took that, a script has fallen back from an override to a default.
 */
static bool search_ended_at_input(const Evidence *evidence, const Observation *miss)
{
    const char *name = path_name(miss->twin->path);
    const Access *later = found_declared(evidence, miss, name);
    if (!later)
        return false;
    /* The same file may have been copied into bazel-out, or built in another configuration. */
    if (path_ends_with(later->requested, path_without_configuration(miss->twin->name)) ||
        evidence_tool(evidence, miss->access)->has_search_paths)
        return true;
    /* Processes that run side by side may have found that name in between. */
    FOR_EACH (const Step *step, evidence_after(evidence, miss->index))
        if (access_found(step->access) && path_ends_with(step->access->requested, name))
            return true;
    return evidence_process(evidence, later) == evidence_process(evidence, miss->access);
}

/* A linker takes the archive where there is no shared library, and tsc a.d.ts for a.ts. */
static bool found_alternative(const Evidence *evidence, const Observation *miss)
{
    const Tool *tool = evidence_tool(evidence, miss->access);
    const char *name = path_name(miss->twin->path);
    FOR_EACH_OF (const char *suffix, tool, alternative_suffixes) {
        if (!string_ends_with(name, suffix))
            continue;
        int stem = (int)(strlen(name) - strlen(suffix));
        FOR_EACH_OF (const char *other, tool, alternative_suffixes)
            if (found_declared(evidence, miss,
                               arena_printf(evidence->arena, "%.*s%s", stem, name, other)))
                return true;
    }
    return false;
}

/* A search upwards from a copy says nothing of what lies above the original. */
static bool searched_above_copy(const Evidence *evidence, const Twin *twin)
{
    return twin->beside_copy &&
           KNOWN_NAME(evidence_any_tool(evidence), searches_upwards, path_name(twin->path));
}

/* The file is an input under another name, as a source is whose copy is in bazel-out. */
static bool was_used_elsewhere(const Evidence *evidence, const Twin *twin)
{
    return evidence_followed(evidence, &(Input){.path = twin->name});
}

/* A compiler opens the file that a #line names, only to quote it in an error. */
static bool is_place_of_error(const Evidence *evidence, const Twin *twin)
{
    return table_find(&evidence_mentions(evidence)->places, path_name(twin->path));
}

bool judge_absent_input(const Evidence *evidence, Reporter *out, const Observation *miss)
{
    const Twin *twin = miss->twin;
    if (rule_reported(out, twin->name) || searched_above_copy(evidence, twin) ||
        search_ended_at_input(evidence, miss) || found_alternative(evidence, miss) ||
        rule_is_harmless_probe(evidence, miss->access, twin->name) ||
        was_used_elsewhere(evidence, twin) || is_place_of_error(evidence, twin))
        return true;
    miss_report(out, miss, "");
    search_excuse_in_repository(out, miss);
    return true;
}

/* Whether a piece of a list such as "a:b" or "-Ia" is the folder. */
static bool is_listed_in(Arena *arena, const char *list, const char *folder)
{
    FOR_EACH (const char *entry, strings_split(arena, list, ':')) {
        const char *value = strrchr(entry, '=');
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
    return strings_contain(STRINGS("-I", "-L", "-cp", "-iquote", "-isystem", "-idirafter"),
                           option) ||
           (*option == '-' && string_ends_with(option, "path"));
}

static bool is_given_as_search_path(const Evidence *evidence, const Access *access)
{
    Arena *arena = evidence->arena;
    FOR_EACH_OF (const Action__EnvEntry *variable, evidence->record->action, env)
        if (string_ends_with(variable->key, "PATH") &&
            is_listed_in(arena, variable->value, access->requested))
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

static bool is_search_path_entry(const Evidence *evidence, const Observation *miss)
{
    const Access *access = miss->access;
    const Tool *tool = evidence_tool(evidence, access), *any = evidence_any_tool(evidence);
    const char *name = path_name(miss->twin->name);
    return tool->has_search_paths || KNOWN_NAME(any, package_folders, name) ||
           KNOWN_NAME(any, searches_upwards, name) ||
           (tool->python_finder && python_goes_on_importing(evidence, miss)) ||
           is_given_as_search_path(evidence, access);
}

/* Whether a name at the workspace's root is one of the links that Bazel leaves there. */
static bool is_convenience_link(const Action *action, const char *name)
{
    const char *rest = string_after(name, "bazel-");
    return rest &&
           strings_contain(
               STRINGS("bin", "genfiles", "out", "testlogs", path_name(action->workspace)), rest);
}

/* Launchers probe for these to learn how the runfiles are laid out. */
static bool is_launchers_probe(const Evidence *evidence, const char *folder)
{
    const char *top = arena_bytes(evidence->arena, folder, strcspn(folder, "/"));
    return string_equal(folder, BAZEL_EXTERNAL) || path_is_repository(evidence->arena, folder) ||
           is_convenience_link(evidence->record->action, top);
}

/* A script may look for a folder in several places, of which one is enough. */
static bool was_found_elsewhere(const Evidence *evidence, const Observation *miss)
{
    const char *name = path_name(miss->twin->path);
    FOR_EACH (const Step *step, evidence_found(evidence, name, miss->index + 1))
        if (path_ends_with(step->access->requested, miss->twin->name))
            return true;
    return false;
}

/* The folders that a failed action missed add nothing to a known cause. */
static bool failed_for_known_cause(const Reporter *out)
{
    return out->evidence->failed && out->failure_explained;
}

bool judge_absent_folder(const Evidence *evidence, Reporter *out, const Observation *miss)
{
    const char *folder = miss->twin->name;
    if (failed_for_known_cause(out) || miss->twin->beside_copy ||
        is_launchers_probe(evidence, folder) || is_search_path_entry(evidence, miss) ||
        rule_is_for_scratch(evidence, miss) || found_alternative(evidence, miss) ||
        rule_is_harmless_probe(evidence, miss->access, folder) ||
        was_found_elsewhere(evidence, miss))
        return true;
    rule_report(out, miss->access, folder,
                "looked for the folder %s, which exists but holds no input", folder);
    rule_fix(out, "declare the files that it needs from that folder, or stop looking for it");
    return true;
}
