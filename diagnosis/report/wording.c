#include "diagnosis/report/wording.h"

#include "base/text.h"

const char *counted(Arena *arena, size_t count, const char *noun)
{
    return arena_printf(arena, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

const char *coverage_in_words(Arena *arena, const Coverage *coverage)
{
    const struct {
        uint32_t count;
        const char *words;
    } others[] = {
        {coverage->incomplete, "incomplete"},
        {coverage->cached, "cached"},
        {coverage->elsewhere, "run elsewhere"},
        {coverage->unrecorded, "without a record"},
    };
    Text text = text_new(arena);
    text_printf(&text, "%u of %s traced", coverage->traced,
                counted(arena, coverage->traced + coverage->n_uncovered, "action"));
    if (coverage->failed)
        text_printf(&text, " (%u failed)", coverage->failed);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (others[i].count)
            text_printf(&text, ", %u %s", others[i].count, others[i].words);
    if (coverage->build == COVERAGE__BUILD__UNKNOWN)
        text_add(&text, "; no execution log to check that against");
    return text.bytes;
}

const char *uncovered_in_words(Arena *arena, const UncoveredAction *action)
{
    static const char *const states[] = {
        [UNCOVERED_ACTION__STATE__INCOMPLETE] = "incomplete:",
        [UNCOVERED_ACTION__STATE__UNRECORDED] = "no record, though run by",
        [UNCOVERED_ACTION__STATE__ELSEWHERE] = "run by",
        [UNCOVERED_ACTION__STATE__CACHED] = "cached:",
    };
    return arena_printf(arena, "%s%s%s: %s %s", *action->label ? action->label : "(no label)",
                        *action->mnemonic ? " " : "", action->mnemonic, states[action->state],
                        action->detail);
}
