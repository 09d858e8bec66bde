#include "tools/cli/print/why.h"

#include "base/escape.h"
#include "base/table.h"
#include "bazel/names/label.h"
#include "diagnosis/report/wording.h"

enum {
    MOST_CAUSES = 20,
    MOST_REASONS = 10,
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

void print_why(Text *out, const Why *why)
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
    chains->misses = false;
    print_reasons(chains, action, 2);
    if (action->n_miss_reasons) {
        Chains misses = {.out = out, .actions = chains->actions, .misses = true};
        text_add(out, "  Against what the cache last stored:\n");
        print_reasons(&misses, action, 4);
    }
    if (*action->full_key)
        text_printf(out, "  It keeps Bazel's full key, since %s.\n", shown(out, action->full_key));
}

void print_why_chains(Text *out, const Why *why, const Strings *patterns)
{
    Chains chains = {.out = out};
    ExplainedAction **asked = NULL;
    size_t count = 0, executed = 0;
    FOR_EACH_OF (ExplainedAction *action, why, actions) {
        table_put(out->arena, &chains.actions, action->output, action);
        size_t j = 0;
        while (j < patterns->count && !label_matches(out->arena, patterns->items[j], action->label))
            j++;
        if (j < patterns->count) {
            ARENA_PUSH(out->arena, asked, count, action);
            executed += action->ending != EXPLAINED_ACTION__ENDING__UP_TO_DATE;
        }
    }
    for (size_t i = 0; i < count; i++)
        if (!executed || asked[i]->ending != EXPLAINED_ACTION__ENDING__UP_TO_DATE)
            print_chain(&chains, asked[i]);
}
