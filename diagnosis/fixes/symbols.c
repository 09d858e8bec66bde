/* What the search of the workspace's files says of symbols and headers. */
#include "diagnosis/fixes/supply.h"
#include "diagnosis/knowledge/names.h"

WordUsers word_users(const TargetGraph *graph, const char *word)
{
    WordUsers users = {0};
    FOR_EACH (const SearchedFile *file, graph_files_with(graph, word)) {
        const char *path = label_path(graph->arena, file->label);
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

/* The supplies of one sort that fit best. */
typedef struct {
    Supplies supplies;
    size_t score;
} Contest;

static void enter(Arena *arena, Contest *contest, Supply supply, size_t score)
{
    if (score < contest->score)
        return;
    if (score > contest->score)
        *contest = (Contest){.score = score};
    FOR_EACH (const Supply *other, contest->supplies)
        if (supply.library && other->library == supply.library)
            return;
    LIST_ADD(arena, &contest->supplies, supply);
}

static bool is_source(const TargetGraph *graph, const char *language, const SearchedFile *file)
{
    FOR_EACH (const RuleKind *kind, graph->kinds)
        if (string_equal(kind->language, language) &&
            KNOWN_NAME(kind, source_files, path_name(label_name(file->label))))
            return true;
    return false;
}

/* The more of the wanted symbols a file defines the better, and then if it has a header in use. */
static size_t score_of(TargetGraph *graph, const Diagnosis *diagnosis, const SearchedFile *file)
{
    size_t score = 0;
    FOR_EACH_OF (const Wanted *wanted, diagnosis, wanted)
        score += FIELD_HAS(file, definitions, wanted->name) ? 2 : 0;
    FOR_EACH (const BazelTarget *rule, graph_neighbours(graph, file->label))
        if (target_is_named_like(rule, file->label) && graph_reaches(graph, graph->target, rule))
            return score + 1;
    return score;
}

static size_t count_tests_that_use(const TargetGraph *graph, const BazelTarget *library)
{
    size_t count = 0;
    FOR_EACH (const Lister *user, graph_users(graph, library))
        count += target_is_test(user->rule);
    return count;
}

/*
 * Any `main` lets a program link, and with a wrong one a test passes and runs nothing. So it counts
 * only with a sign that it was written for this target. `library` has the file, or is NULL.
 */
static bool is_own_main(const TargetGraph *graph, const SearchedFile *file,
                        const BazelTarget *library)
{
    const BazelTarget *target = graph->target;
    const char *stem = name_stem(graph->arena, path_name(label_name(file->label)));
    const char *rest = string_after(stem, path_name(label_name(target->label)));
    if ((rest && (!*rest || string_equal(rest, "_" PROGRAM_ENTRY))) ||
        FIELD_HAS(file, callees, target->label))
        return true;
    bool is_at_hand = !library && graph_are_neighbours(graph, file->label, target->label);
    /* A program without any source must have lost one, so a looser likeness is enough. */
    if (is_at_hand && !RULE_VALUES(graph, target, sources).count &&
        target_name_covers(graph->arena, target, file->label))
        return true;
    if (target_is_test(target))
        return library && string_ends_with(label_name(library->label), PROGRAM_ENTRY) &&
               (library->testonly || count_tests_that_use(graph, library));
    return is_at_hand && string_equal(stem, PROGRAM_ENTRY);
}

/* Whether the target could start to use the library. */
static bool is_available(TargetGraph *graph, const BazelTarget *library)
{
    return graph_is_library(graph, library) && !graph_reaches(graph, graph->target, library) &&
           (!library->testonly || graph->target->testonly);
}

/* The search sees no other repository, but other tests show that they use its gtest_main. */
static void enter_usual_main(const TargetGraph *graph, Contest *contest)
{
    Arena *arena = graph->arena;
    FOR_EACH_OF (const BazelTarget *library, graph->index->facts, targets) {
        if (label_is_in_main_repository(library->label) ||
            !string_ends_with(library->label, "_" PROGRAM_ENTRY))
            continue;
        size_t tests = count_tests_that_use(graph, library);
        if (tests)
            enter(arena, contest, supply_by_library(label_path(arena, library->label), library),
                  tests);
    }
}

/* The search cannot read generated sources, so a library of the package that has some may do. */
static Supplies generated_libraries(TargetGraph *graph)
{
    Supplies supplies = {0};
    FOR_EACH (const BazelTarget *library, graph_neighbours(graph, graph->target->label)) {
        Strings sources = RULE_VALUES(graph, library, sources);
        if (!sources.count || !graph_is_library_for(graph, library, graph->target) ||
            graph_reaches(graph, graph->target, library))
            continue;
        const BazelTarget *generator = graph_target(graph, sources.items[0]);
        const char *path = generator && generator->n_outputs
                               ? generator->outputs[0]
                               : label_path(graph->arena, sources.items[0]);
        if (graph_generator(graph, path))
            LIST_ADD(graph->arena, &supplies, supply_by_library(path, library));
    }
    return supplies;
}

static Supplies without_other_variants(const TargetGraph *graph, Supplies supplies)
{
    Supplies kept = {0};
    FOR_EACH (const Supply *supply, supplies) {
        bool loses = false;
        FOR_EACH (const Supply *rival, supplies)
            loses |= target_prefers_variant(graph->arena, graph->target, rival->library,
                                            supply->library);
        if (!loses)
            LIST_ADD(graph->arena, &kept, *supply);
    }
    return kept;
}

Supplies symbol_supplies(TargetGraph *graph, const Diagnosis *diagnosis, const Wanted *wanted)
{
    Arena *arena = graph->arena;
    bool is_main = string_equal(wanted->name, PROGRAM_ENTRY);
    Contest libraries = {0}, unlisted = {0}, shareable = {0};
    FOR_EACH (const SearchedFile *file, graph_files_with(graph, wanted->name)) {
        if (!is_source(graph, wanted->language, file) || (file->is_program && !is_main))
            continue;
        const char *path = label_path(arena, file->label);
        /* A macro may define it where the search sees only a mention, which scores nothing. */
        size_t score =
            FIELD_HAS(file, definitions, wanted->name) ? score_of(graph, diagnosis, file) : 0;
        FOR_EACH (const Lister *builder, graph_builders(graph, path))
            if (score && is_available(graph, builder->rule) &&
                (!file->is_program || is_own_main(graph, file, builder->rule)))
                enter(arena, &libraries, supply_by_library(path, builder->rule), score);
        if (file->is_program && !is_own_main(graph, file, NULL))
            continue;
        Supply supply = {path, file->label, NULL, SUPPLY_CODE, NULL};
        if (graph_is_unlisted_nearby(graph, file->label))
            enter(arena, &unlisted, supply, score);
        else if (score && graph_is_shareable(graph, file->label))
            enter(arena, &shareable, supply, score);
    }
    if (!libraries.score && !unlisted.score && shareable.score)
        unlisted = shareable;
    if (!libraries.score && !unlisted.score && target_is_test(graph->target) && is_main)
        enter_usual_main(graph, &libraries);
    libraries.supplies = without_other_variants(graph, libraries.supplies);

    /* A library wins, unless a file by itself defines more of what is wanted. */
    const Contest *winner =
        libraries.score && libraries.score / 2 >= unlisted.score / 2 ? &libraries : &unlisted;
    Supplies supplies = winner->supplies;
    supplies.is_ambiguous = winner->score && supplies.count > 1;
    if (!supplies.count && !is_main)
        supplies = generated_libraries(graph);
    if (supplies.count && !is_main)
        supplies.items[0].referrer = word_deepest_user(graph, graph->target, wanted->name).path;
    return supplies;
}
