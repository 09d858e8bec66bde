#include "diagnosis/fixes/candidate.h"

#include <sys/param.h>

#include "diagnosis/fixes/edits.h"

bool target_is_visible(Arena *arena, const BazelTarget *target, const BazelTarget *from)
{
    return label_is_visible(arena, target->label, target->visibility, target->n_visibility,
                            label_package(arena, from->label));
}

/* The call in the BUILD file, which is a macro's if the rule has not kept the macro's name. */
static const char *call_of(Arena *arena, Candidate *candidate, const BazelTarget *rule)
{
    if (!*rule->macro_name || string_equal(rule->macro_name, label_name(rule->label)))
        return rule->label;
    candidate->doubt = candidate->doubt ?: "a macro makes the target, and may not pass this on";
    return arena_printf(arena, "%s:%s", label_package(arena, rule->label), rule->macro_name);
}

static void add_edit(Arena *arena, Candidate *candidate, const char *verb, const char *attribute,
                     const char *value, const char *target)
{
    strings_add(arena, &candidate->edits,
                edit_line(arena, verb, attribute, STRINGS(value), target));
}

static Candidate with_entry(const TargetGraph *graph, Candidate candidate, const char *label,
                            bool is_file)
{
    Arena *arena = graph->arena;
    const BazelTarget *rule = candidate.rule;
    const char *apparent = graph_apparent_label(graph, label);
    const char *call = call_of(arena, &candidate, rule);
    if (!apparent || !edit_can_change(arena, call) || !edit_can_name(arena, apparent) ||
        strings_contain(target_values(rule, candidate.attribute), label))
        return (Candidate){0};
    const char *written =
        label_relative(arena, apparent, label_package(arena, rule->label), is_file);
    add_edit(arena, &candidate, "add", candidate.attribute, written, call);
    return candidate;
}

/* Setting a visibility overrides the package's default, which therefore has to be repeated. */
static void make_visible(const TargetGraph *graph, Candidate *candidate, const BazelTarget *entry)
{
    Arena *arena = graph->arena;
    const char *call = call_of(arena, candidate, entry);
    Strings admitted = {0};
    strings_add(arena, &admitted,
                label_admitting(arena, label_package(arena, candidate->rule->label)));
    FOR_EACH_OF (const char *declared, entry, declared_visibility) {
        if (string_equal(declared, LABEL_PRIVATE))
            add_edit(arena, candidate, "remove", "visibility", declared, call);
        else
            strings_add(arena, &admitted, graph_apparent_label(graph, declared) ?: declared);
    }
    strings_add(arena, &candidate->edits, edit_line(arena, "add", "visibility", admitted, call));
    candidate->rank = MAX(candidate->rank, RANK_WIDENED);
}

Candidate candidate_for_target(TargetGraph *graph, Candidate draft, const BazelTarget *entry)
{
    bool is_file = !*entry->kind;
    if (graph_reaches(graph, entry, draft.rule) || (entry->testonly && !draft.rule->testonly))
        return (Candidate){0};
    draft.entry = is_file ? NULL : entry;
    if (!target_is_visible(graph->arena, entry, draft.rule)) {
        if (is_file || !edit_can_change(graph->arena, entry->label))
            return (Candidate){0};
        make_visible(graph, &draft, entry);
    }
    return with_entry(graph, draft, entry->label, is_file);
}

Candidate candidate_for_own_file(TargetGraph *graph, Candidate draft, const char *file)
{
    return with_entry(graph, draft, file, true);
}

/* `verb` and `files` fill the `srcs` of a group that is named after `model`, in its package. */
static Candidate with_new_group(TargetGraph *graph, Candidate candidate, const char *model,
                                const char *verb, const char *files)
{
    Arena *arena = graph->arena;
    const char *package = label_package(arena, model);
    char *name = arena_string(arena, label_name(model));
    for (char *at = name; (at = strpbrk(at, " ./"));)
        *at = '_';
    const char *group = arena_printf(arena, "%s:%s", package, name);
    if (!edit_can_change(arena, group) || graph_target(graph, group))
        return (Candidate){0};

    add_edit(arena, &candidate, "new", "filegroup", name, label_admitting(arena, package));
    add_edit(arena, &candidate, verb, "srcs", files, group);
    const char *user = label_package(arena, candidate.rule->label);
    if (!string_equal(user, package))
        add_edit(arena, &candidate, "add", "visibility", label_admitting(arena, user), group);
    return with_entry(graph, candidate, group, false);
}

Candidate candidate_for_new_group(TargetGraph *graph, Candidate draft, const char *file)
{
    Arena *arena = graph->arena;
    if (!edit_can_name(arena, file))
        return (Candidate){0};
    draft.rank = MAX(draft.rank, RANK_NEW_GROUP);
    return with_new_group(graph, draft, arena_printf(arena, "%s_file", file), "add",
                          label_relative(arena, file, label_package(arena, file), true));
}

/* Buildozer can set an attribute to a glob, but cannot add one to a list. */
Candidate candidate_for_glob(TargetGraph *graph, Candidate draft, const char *folder,
                             Strings patterns)
{
    Arena *arena = graph->arena;
    const char *all = strings_join(arena, patterns, "/");
    if (!edit_can_name(arena, folder) || !edit_can_name(arena, all) || strchr(all, '"'))
        return (Candidate){0};
    const char *glob =
        arena_printf(arena, "glob([\"%s\"])", strings_join(arena, patterns, "\",\""));
    if (target_values(draft.rule, draft.attribute).count ||
        !graph_are_neighbours(graph, folder, draft.rule->label)) {
        const char *name =
            label_name(string_equal(label_name(folder), ".") ? draft.rule->label : folder);
        const char *group = arena_printf(arena, "%s:%s_files", label_package(arena, folder), name);
        return with_new_group(graph, draft, group, "set", glob);
    }
    const char *call = call_of(arena, &draft, draft.rule);
    if (edit_can_change(arena, call))
        add_edit(arena, &draft, "set_if_absent", draft.attribute, glob, call);
    return draft;
}

bool candidate_is_refused(const TargetGraph *graph, const Candidate *candidate,
                          const Finding *finding)
{
    if (!graph->index->refused.count)
        return false;
    const char *lines = strings_join(graph->arena, candidate->edits, "\n");
    return table_find(&graph->index->refused,
                      arena_printf(graph->arena, "%s\n%s", finding->label, lines));
}

/* A program among a rule's data brings its own runfiles along. */
static bool is_in_runfiles_of_entry(TargetGraph *graph, const Candidate *candidate,
                                    const char *path)
{
    if (!candidate->entry || !target_is_program(candidate->entry) ||
        !graph_is_run_data(graph, &(Lister){candidate->rule, candidate->attribute}))
        return false;
    FOR_EACH (const Lister *lister, graph_all_listers(graph, path))
        if (lister->rule == candidate->entry && graph_is_run_data(graph, lister))
            return true;
    return false;
}

bool candidate_brings_along(TargetGraph *graph, const Candidate *candidate, const char *path)
{
    if (!candidate->passes_on_its_closure)
        return is_in_runfiles_of_entry(graph, candidate, path);
    const BazelTarget *library = candidate->entry;
    const BazelTarget *generator = graph_generator(graph, path);
    /* A package of another ecosystem is made by rules that no rule_kind describes. */
    if (!graph_is_library(graph, library))
        return generator && graph_reaches(graph, library, generator);

    FOR_EACH (const Lister *lister, graph_all_listers(graph, path))
        if (graph_is_library_for(graph, lister->rule, library) &&
            graph_reaches(graph, library, lister->rule))
            return true;
    return false;
}
