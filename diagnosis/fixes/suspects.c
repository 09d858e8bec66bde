/* Which rule is at fault when an action lacks a file. */
#include <sys/param.h>

#include "diagnosis/fixes/candidate.h"
#include "diagnosis/knowledge/names.h"

/* The rule that has the referrer among its code, and that `user` is or depends on. Or NULL. */
static const BazelTarget *owner_of_referrer(TargetGraph *graph, const char *referrer,
                                            const BazelTarget *user)
{
    const BazelTarget *owner = NULL;
    FOR_EACH (const Lister *lister, graph_all_listers(graph, referrer)) {
        const BazelTarget *rule = lister->rule;
        if (rule == user)
            return user;
        if (!owner && *graph_kind(graph, rule)->language && graph_reaches(graph, user, rule))
            owner = rule;
    }
    return owner;
}

static void add_suspect(Arena *arena, Suspects *suspects, Suspect suspect)
{
    FOR_EACH (const Suspect *known, *suspects)
        if (known->rule == suspect.rule)
            return;
    if (suspect.rule)
        LIST_ADD(arena, suspects, suspect);
}

/* A plug-in is a direct dependency, or is exported by one. */
static void add_plugins(TargetGraph *graph, const BazelTarget *rule, int depth, Suspects *suspects)
{
    FOR_EACH_OF (const char *label, rule, dependencies) {
        const BazelTarget *dependency = graph_target(graph, label);
        if (dependency && graph_kind(graph, dependency)->n_plugin_data)
            add_suspect(graph->arena, suspects, (Suspect){dependency, FINDING__NEED__SOURCE, NULL});
        else if (dependency && depth)
            add_plugins(graph, dependency, depth - 1, suspects);
    }
}

/* The length of the deepest folder that has both the file and one of the rule's own sources. */
static size_t depth_shared(const TargetGraph *graph, const BazelTarget *rule, const char *path)
{
    size_t deepest = 0;
    FOR_EACH (const char *source, RULE_VALUES(graph, rule, sources)) {
        size_t length = path_common_length(label_path(graph->arena, source), path);
        while (length && path[length] != '/')
            length--;
        deepest = MAX(deepest, length);
    }
    return deepest;
}

/* A program that the target runs, if the file lies in a subfolder with its sources. Or NULL. */
static const BazelTarget *program_around(TargetGraph *graph, const char *file)
{
    Arena *arena = graph->arena;
    Label label;
    if (!label_parse(arena, file, &label))
        return NULL;
    const char *path = label_path(arena, file);
    size_t deepest =
        MAX(depth_shared(graph, graph->target, path), strlen(label_folder(arena, &label)));
    const BazelTarget *nearest = NULL;
    FOR_EACH (const BazelTarget *rule, graph_neighbours(graph, file)) {
        if (!target_is_program(rule) || !graph_reaches(graph, graph->target, rule) ||
            depth_shared(graph, rule, path) <= deepest)
            continue;
        deepest = depth_shared(graph, rule, path);
        nearest = rule;
    }
    return nearest;
}

Suspects suspects_for(TargetGraph *graph, const Finding *finding, bool wants_code)
{
    Arena *arena = graph->arena;
    const BazelTarget *target = graph->target;
    const BazelTarget *tool = *finding->tool ? graph_rule_of_tool(graph, finding->tool) : NULL;
    const BazelTarget *owner =
        *finding->referrer ? owner_of_referrer(graph, finding->referrer, tool ?: target) : NULL;
    Suspects suspects = {0};
    add_suspect(arena, &suspects,
                (Suspect){owner, tool ? FINDING__NEED__DATA : finding->need, NULL});
    add_suspect(arena, &suspects, (Suspect){tool, FINDING__NEED__DATA, NULL});
    if (!wants_code && !tool && finding->need == FINDING__NEED__DATA)
        add_suspect(arena, &suspects,
                    (Suspect){program_around(graph, finding->file_label), finding->need, NULL});
    if (!wants_code && finding->need == FINDING__NEED__SOURCE &&
        *graph_kind(graph, target)->language)
        add_plugins(graph, target, 1, &suspects);
    const char *doubt = *finding->tool ? "it may be the tool's runfiles that lack it" : NULL;
    add_suspect(arena, &suspects, (Suspect){target, finding->need, doubt});
    return suspects;
}

/* The libraries in a file's package that the rule depends on, the direct ones first. */
static BazelTargets libraries_in_use(TargetGraph *graph, const BazelTarget *rule, const char *file)
{
    BazelTargets neighbours = graph_neighbours(graph, file);
    BazelTargets libraries = {0};
    for (int direct = 1; direct >= 0; direct--) {
        FOR_EACH (const BazelTarget *other, neighbours)
            if (direct == FIELD_HAS(rule, dependencies, other->label) &&
                graph_is_library_for(graph, other, rule) && graph_reaches(graph, rule, other))
                LIST_ADD(graph->arena, &libraries, other);
    }
    return libraries;
}

/* The one library that puts the file on the search path. NULL if none does, or several do. */
static const BazelTarget *only_one_rooted(const TargetGraph *graph, const BazelTargets *libraries,
                                          const char *path)
{
    const BazelTarget *found = NULL;
    FOR_EACH (const BazelTarget *library, *libraries) {
        if (!module_is_under_root(graph, library, path))
            continue;
        if (found)
            return NULL;
        found = library;
    }
    return found;
}

/* Nobody writes a library with nothing in it. */
static bool is_empty(const TargetGraph *graph, const BazelTarget *library)
{
    return !target_all_values(graph->arena, library, STRINGS_OF(library, attributes)).count;
}

/* Whether its package has or generates a file that is named like it, which it would rather lack. */
static bool has_namesake_file(const TargetGraph *graph, const BazelTarget *library)
{
    FOR_EACH (const BazelTarget *rule, graph_neighbours(graph, library->label))
        FOR_EACH_OF (const char *output, rule, outputs)
            if (rule != library && target_is_namesake(library, output))
                return true;
    FOR_EACH_OF (const SearchedFile *file, graph->index->facts, searched_files)
        if (target_is_namesake(library, file->label) &&
            graph_are_neighbours(graph, file->label, library->label))
            return true;
    return false;
}

/* Whether several sources name a module, and the rules of all of them depend on the library. */
static bool is_common_to_users(TargetGraph *graph, const BazelTarget *library, const char *path)
{
    bool is_beside = depth_shared(graph, library, path) == strlen(path_parent(graph->arena, path));
    bool helps_tests = graph_builders(graph, path).count || strcasestr(path_name(path), "test");
    if (!is_beside || helps_tests ||
        !KNOWN_NAME(graph_kind(graph, library), source_files, path_name(path)))
        return false;
    WordUsers users = word_users(graph, name_stem(graph->arena, path_name(path)));
    bool are_several = false;
    FOR_EACH (const WordUser *user, users) {
        if (!string_equal(graph_language(graph, user->lister.rule), graph_language(graph, library)))
            continue;
        if (!graph_reaches(graph, user->lister.rule, library))
            return false;
        are_several |= !string_equal(user->path, users.items[0].path);
    }
    return are_several;
}

Homes suspects_homes(TargetGraph *graph, const BazelTarget *rule, const Supply *supply)
{
    Arena *arena = graph->arena;
    const char *path = supply->path;
    const BazelTarget *generator = graph_generator(graph, path);
    const char *file = !*supply->label && generator ? generator->label : supply->label;
    BazelTargets libraries = libraries_in_use(graph, rule, file);
    const BazelTarget *rooted = only_one_rooted(graph, &libraries, path);
    const BazelTarget *user = word_deepest_user(graph, rule, path_name(path)).lister.rule;

    Homes homes = {0};
    if (rooted)
        LIST_ADD(arena, &homes, (Home){rooted, true});
    for (int named = 1; named >= 0; named--) {
        FOR_EACH (const BazelTarget *library, libraries) {
            if (library == rooted || named != target_is_named_like(library, path))
                continue;
            bool is_likely = named || library == user ||
                             (is_empty(graph, library) && !has_namesake_file(graph, library)) ||
                             is_common_to_users(graph, library, path);
            LIST_ADD(arena, &homes, (Home){library, is_likely});
        }
    }
    return homes;
}

const char *suspect_fault_of_rule(TargetGraph *graph, const Suspect *suspect, const char *path)
{
    const BazelTarget *rule = suspect->rule;
    if (!*rule->definition || *graph_kind(graph, rule)->language)
        return NULL;
    const char *proper = attribute_for_file(graph, rule, path, suspect->need);
    FOR_EACH (const Lister *lister, graph_all_listers(graph, path)) {
        bool is_own = lister->rule == rule && (!proper || string_equal(proper, lister->attribute));
        bool is_passed_on =
            (graph_is_exported(graph, lister) || graph_is_run_data(graph, lister)) &&
            FIELD_HAS(rule, dependencies, lister->rule->label);
        if (is_own || is_passed_on)
            return arena_printf(
                graph->arena, "%s has it %s %s; make the rule %s, at %s, add it to %s", rule->label,
                is_own ? "in its attribute" : "through",
                is_own ? lister->attribute : lister->rule->label, rule->kind, rule->definition,
                suspect->need == FINDING__NEED__DATA ? "the runfiles" : "the action's inputs");
    }
    return NULL;
}
