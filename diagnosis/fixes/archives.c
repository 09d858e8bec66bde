/* Which imported archives, such as jars, hold a module that a command wants. */
#include "diagnosis/fixes/supply.h"

enum {
    MOST_LOOKALIKES = 3
};

/* How many words of "junit_junit" are also in "org/junit/Test", other than "org" and the like. */
static size_t count_shared_words(Arena *arena, const char *name, const char *path)
{
    Strings parts = strings_split(arena, path, '/');
    size_t count = 0;
    FOR_EACH (const char *word, strings_split(arena, name, '_'))
        count += strings_contain((Strings){parts.items + 1, parts.count - 1}, word);
    return count;
}

/* Every workspace reaches the archives of Bazel's tools, and depending on one would fetch it. */
static bool is_bazels_own(Arena *arena, const BazelTarget *rule)
{
    Label label;
    return label_parse(arena, rule->label, &label) && string_equal(label.repository, "bazel_tools");
}

Supplies archive_supplies(TargetGraph *graph, const Wanted *wanted)
{
    Arena *arena = graph->arena;
    const char *member =
        module_path(arena, module_naming(&graph->kinds, wanted->language), wanted->name);
    Supplies sure = {0}, alike = {0};
    size_t most_shared = 1;
    FOR_EACH_OF (const SearchedFile *file, graph->index->facts, searched_files) {
        if (!file->is_unread && !FIELD_HAS(file, definitions, member))
            continue;
        const char *path = label_path(arena, file->label);
        FOR_EACH (const Lister *lister, graph_listers(graph, path)) {
            Supply supply = supply_by_library(path, lister->rule);
            const RuleKind *kind = graph_kind(graph, supply.library);
            if (!FIELD_HAS(kind, archives, lister->attribute))
                continue;
            size_t shared = count_shared_words(arena, label_name(supply.library->label), member) +
                            target_is_namesake(supply.library, member);
            if (!file->is_unread) {
                LIST_ADD(arena, &sure, supply);
            } else if (shared >= most_shared && !is_bazels_own(arena, supply.library)) {
                alike = shared > most_shared ? (Supplies){0} : alike;
                most_shared = shared;
                LIST_ADD(arena, &alike, supply);
            }
        }
    }
    return sure.count || alike.count > MOST_LOOKALIKES ? sure : alike;
}

/* One that also exports other repositories' rules is a bundle, and brings more than is wanted. */
static bool is_wrapper(const Lister *user)
{
    size_t foreign = 0;
    FOR_EACH (const char *export, target_values(user->rule, "exports"))
        foreign += !label_is_in_main_repository(export) || string_after(export, "//external:");
    return foreign == 1 && string_equal(user->attribute, "exports") &&
           label_is_in_main_repository(user->rule->label) &&
           !target_values(user->rule, "srcs").count;
}

static void add_wrappers(const TargetGraph *graph, const BazelTarget *wrapped, BazelTargets *found)
{
    FOR_EACH (const Lister *user, graph_users(graph, wrapped)) {
        if (is_wrapper(user))
            LIST_ADD(graph->arena, found, user->rule);
        else if (string_equal(user->rule->kind, "bind") && !string_equal(wrapped->kind, "bind"))
            add_wrappers(graph, user->rule, found);
    }
}

BazelTargets archive_wrappers(const TargetGraph *graph, const BazelTarget *library)
{
    BazelTargets found = {0};
    if (!label_is_in_main_repository(library->label))
        add_wrappers(graph, library, &found);
    return found;
}
