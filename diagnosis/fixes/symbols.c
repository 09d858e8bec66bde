#include "diagnosis/fixes/symbols.h"

#include "base/path.h"
#include "bazel/client/facts.h"
#include "bazel/names/label.h"
#include "diagnosis/fixes/naming.h"
#include "diagnosis/knowledge/names.h"

WordUsers word_users(const TargetGraph *graph, const char *word)
{
    WordUsers users = {0};
    const SearchedFiles *files = table_get(&graph->index->words, word);
    for (size_t i = 0; files && i < files->count; i++) {
        const char *path = label_path(graph->arena, files->items[i]->label);
        FOR_EACH (const Lister *builder, graph_builders(graph, path))
            LIST_ADD(graph->arena, &users, (WordUser){path, *builder});
    }
    return users;
}

WordUser word_deepest_user(TargetGraph *graph, const BazelTarget *from, const char *word)
{
    WordUser deepest = {0};
    FOR_EACH (const WordUser *user, word_users(graph, word)) {
        const BazelTarget *rule = user->lister.rule;
        if (rule != from && !graph_is_library(graph, rule))
            continue;
        if (graph_reaches(graph, deepest.path ? deepest.lister.rule : from, rule))
            deepest = *user;
    }
    return deepest;
}

/* The search for one symbol. */
typedef struct {
    TargetGraph *graph;
    const BazelTarget *target;
    const Diagnosis *diagnosis;
    const Wanted *wanted;
} SymbolSearch;

/* The supplies of one sort that fit best. */
typedef struct {
    Supplies supplies;
    size_t score;
} Contest;

static void enter(Arena *arena, Contest *contest, Supply supply, size_t score)
{
    Supplies *best = &contest->supplies;
    if (score < contest->score)
        return;
    if (score > contest->score)
        *contest = (Contest){.score = score};
    for (size_t i = 0; supply.library && i < best->count; i++)
        if (best->items[i].library == supply.library)
            return;
    LIST_ADD(arena, best, supply);
}

static bool is_source(const SymbolSearch *search, const SearchedFile *file)
{
    const RuleKinds *kinds = &search->graph->kinds;
    FOR_EACH (const RuleKind *kind, *kinds)
        if (string_equal(kind->language, search->wanted->language) &&
            KNOWN_NAME(kind, source_files, path_name(label_name(file->label))))
            return true;
    return false;
}

static bool defines(const SearchedFile *file, const char *symbol)
{
    return FIELD_HAS(file, definitions, symbol);
}

static bool has_namesake_in_use(const SymbolSearch *search, const SearchedFile *file)
{
    TargetGraph *graph = search->graph;
    FOR_EACH (const BazelTarget *rule, graph_neighbours(graph, file->label))
        if (target_is_named_like(rule, file->label) && graph_reaches(graph, search->target, rule))
            return true;
    return false;
}

/* The more of the wanted symbols a file defines the better, and then if it has a header in use. */
static size_t score_of(const SymbolSearch *search, const SearchedFile *file)
{
    size_t score = 0;
    for (size_t i = 0; i < search->diagnosis->n_wanted; i++)
        if (defines(file, search->diagnosis->wanted[i]->name))
            score += 2;
    return score + has_namesake_in_use(search, file);
}

static size_t count_tests_that_use(const TargetGraph *graph, const BazelTarget *library)
{
    Listers listers = graph_users(graph, library);
    size_t count = 0;
    FOR_EACH (const Lister *lister, listers)
        count += target_is_test(lister->rule);
    return count;
}

/*
 * Any `main` lets a program link, and with a wrong one a test passes and runs nothing. So it counts
 * only with a sign that it was written for this target. `library` has the file, or is NULL.
 */
static bool is_own_main(const SymbolSearch *search, const SearchedFile *file,
                        const BazelTarget *library)
{
    Arena *arena = search->graph->arena;
    const BazelTarget *target = search->target;
    if (!string_equal(search->wanted->name, PROGRAM_ENTRY))
        return false;
    const char *stem = name_stem(arena, path_name(label_name(file->label)));
    const char *rest = string_after(stem, path_name(label_name(target->label)));
    if ((rest && (!*rest || string_equal(rest, "_" PROGRAM_ENTRY))) ||
        FIELD_HAS(file, callees, target->label))
        return true;
    /* A program without any source must have lost one, so a looser likeness is enough. */
    if (!library &&
        !target_all_values(arena, target, STRINGS_OF(graph_kind(search->graph, target), sources))
             .count &&
        graph_are_neighbours(search->graph, file->label, target->label) &&
        target_name_covers(arena, target, file->label))
        return true;
    if (target_is_test(target))
        return library && string_ends_with(label_name(library->label), PROGRAM_ENTRY) &&
               (library->testonly || count_tests_that_use(search->graph, library));
    return !library && string_equal(stem, PROGRAM_ENTRY) &&
           graph_are_neighbours(search->graph, file->label, target->label);
}

static void enter_libraries(const SymbolSearch *search, const SearchedFile *file, Contest *contest)
{
    TargetGraph *graph = search->graph;
    const char *path = label_path(graph->arena, file->label);
    FOR_EACH (const Lister *builder, graph_builders(graph, path)) {
        const BazelTarget *library = builder->rule;
        if (graph_is_library(graph, library) && !graph_reaches(graph, search->target, library) &&
            (!library->testonly || search->target->testonly) &&
            (!file->is_program || is_own_main(search, file, library)))
            enter(graph->arena, contest, (Supply){path, "", library, SUPPLY_CODE, NULL},
                  score_of(search, file));
    }
}

/* The search sees no other repository, but other tests show that they use its gtest_main. */
static void enter_usual_main(const SymbolSearch *search, Contest *contest)
{
    TargetGraph *graph = search->graph;
    const BazelFacts *facts = graph->index->facts;
    FOR_EACH_OF (const BazelTarget *library, facts, targets) {
        if (label_is_in_main_repository(library->label) ||
            !string_ends_with(library->label, "_" PROGRAM_ENTRY))
            continue;
        size_t tests = count_tests_that_use(graph, library);
        Supply supply = {label_path(graph->arena, library->label), "", library, SUPPLY_CODE, NULL};
        if (tests)
            enter(graph->arena, contest, supply, tests);
    }
}

/* The search cannot read generated sources, so a library of the package that has some may do. */
static Supplies generated_libraries(const SymbolSearch *search)
{
    TargetGraph *graph = search->graph;
    Supplies supplies = {0};
    FOR_EACH (const BazelTarget *library, graph_neighbours(graph, search->target->label)) {
        if (!graph_is_library_for(graph, library, search->target) ||
            graph_reaches(graph, search->target, library))
            continue;
        Strings sources = target_all_values(graph->arena, library,
                                            STRINGS_OF(graph_kind(graph, library), sources));
        if (!sources.count)
            continue;
        const BazelTarget *generator = graph_target(graph, sources.items[0]);
        const char *path = generator && generator->n_outputs
                               ? generator->outputs[0]
                               : label_path(graph->arena, sources.items[0]);
        if (graph_generator(graph, path))
            LIST_ADD(graph->arena, &supplies, (Supply){path, "", library, SUPPLY_CODE, NULL});
    }
    return supplies;
}

static Supplies without_other_variants(const SymbolSearch *search, Supplies libraries)
{
    Arena *arena = search->graph->arena;
    Supplies kept = {0};
    for (size_t i = 0; i < libraries.count; i++) {
        bool loses = false;
        for (size_t j = 0; j < libraries.count; j++)
            loses |= target_prefers_variant(arena, search->target, libraries.items[j].library,
                                            libraries.items[i].library);
        if (!loses)
            LIST_ADD(arena, &kept, libraries.items[i]);
    }
    return kept;
}

Supplies symbol_supplies(TargetGraph *graph, const BazelTarget *target, const Diagnosis *diagnosis,
                         const Wanted *wanted)
{
    Arena *arena = graph->arena;
    SymbolSearch search = {graph, target, diagnosis, wanted};
    Contest libraries = {0};
    Contest unlisted = {0};
    Contest shareable = {0};
    const SearchedFiles *files = table_get(&graph->index->words, wanted->name);
    for (size_t i = 0; files && i < files->count; i++) {
        const SearchedFile *file = files->items[i];
        if (!is_source(&search, file))
            continue;
        bool is_definition = defines(file, wanted->name);
        if (is_definition)
            enter_libraries(&search, file, &libraries);
        if (file->is_program && !is_own_main(&search, file, NULL))
            continue;
        /* A macro may define it where the search sees only a mention, which scores nothing. */
        Supply supply = {label_path(arena, file->label), file->label, NULL, SUPPLY_CODE, NULL};
        if (graph_is_unlisted_nearby(graph, target, file->label))
            enter(arena, &unlisted, supply, is_definition ? score_of(&search, file) : 0);
        else if (is_definition && graph_is_shareable(graph, target, file->label))
            enter(arena, &shareable, supply, score_of(&search, file));
    }
    bool is_main = string_equal(wanted->name, PROGRAM_ENTRY);
    if (!libraries.score && !unlisted.score && shareable.score)
        unlisted = shareable;
    if (!libraries.score && !unlisted.score && target_is_test(target) && is_main)
        enter_usual_main(&search, &libraries);
    libraries.supplies = without_other_variants(&search, libraries.supplies);

    /* A library wins, unless a file by itself defines more of what is wanted. */
    const Contest *winner =
        libraries.score && libraries.score / 2 >= unlisted.score / 2 ? &libraries : &unlisted;
    Supplies supplies = winner->supplies;
    supplies.is_ambiguous = winner->score && supplies.count > 1;
    if (!supplies.count && !is_main)
        supplies = generated_libraries(&search);
    if (supplies.count && !is_main)
        supplies.items[0].referrer = word_deepest_user(graph, target, wanted->name).path;
    return supplies;
}
