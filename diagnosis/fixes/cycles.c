/*
 * No single fix makes a cycle of dependencies, but several together can: two libraries that include
 * each other have two fixes, of which only one can be made.
 */
#include "diagnosis/fixes/graph.h"

typedef struct {
    Arena *arena;
    const FactIndexes *facts;
    Table added;   /* from a label to the Strings of what edits make it depend on */
    Table decided; /* from "DEPENDENT DEPENDENCY" to whether that closes a cycle */
} CycleSearch;

static bool reaches(const CycleSearch *search, const char *from, const char *to)
{
    SCOPED_ARENA Arena scratch = arena_like(search->arena);
    Table reached = {0};
    table_add(&scratch, &reached, from);
    for (size_t i = 0; i < reached.count; i++) {
        const char *label = reached.entries[i].key;
        const Strings *added = table_get(&search->added, label);
        if (added)
            table_add_all(&scratch, &reached, *added);
        FOR_EACH (const FactIndex *index, *search->facts) {
            const BazelTarget *rule = table_get(&index->targets, label);
            if (rule)
                table_add_all(&scratch, &reached, STRINGS_OF(rule, dependencies));
        }
    }
    return table_find(&reached, to);
}

/* Adds the finding's dependency to the graph, unless that would close a cycle. */
static bool try_to_add(CycleSearch *search, const Finding *finding)
{
    Arena *arena = search->arena;
    const char *edge = arena_printf(arena, "%s %s", finding->dependent, finding->dependency);
    bool is_new;
    TableEntry *closes = table_insert(arena, &search->decided, edge, &is_new);
    if (is_new)
        closes->number = reaches(search, finding->dependency, finding->dependent);
    if (is_new && !closes->number) {
        Strings *list = table_obtain(arena, &search->added, finding->dependent, sizeof(Strings));
        strings_add(arena, list, finding->dependency);
    }
    return !closes->number;
}

void fixes_withdraw_cycles(Arena *arena, Report *report, const FactIndexes *facts)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    CycleSearch search = {.arena = &scratch, .facts = facts};
    FOR_EACH_OF (Finding *finding, report, findings) {
        if (finding->level == FINDING__LEVEL__NOTE || !finding->n_edits || !*finding->dependency ||
            try_to_add(&search, finding))
            continue;
        finding->n_edits = 0;
        finding->fix =
            arena_printf(arena, "%s  # with the other fixes, this makes a cycle", finding->fix);
    }
}
