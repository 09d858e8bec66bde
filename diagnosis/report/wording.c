#include "diagnosis/report/wording.h"

#include "base/text.h"

const char *counted(Arena *arena, size_t count, const char *noun)
{
    return arena_printf(arena, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

const char *first_few(Arena *arena, const char *const *items, size_t count, size_t most)
{
    if (count <= most)
        return strings_join(arena, items, count, ", ");
    return arena_printf(arena, "%s and %zu more", strings_join(arena, items, most, ", "),
                        count - most);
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
    if (coverage->accepted)
        text_printf(&text, " (the policy accepts %u)", coverage->accepted);
    if (coverage->fetches)
        text_printf(&text, "; %u %s traced", coverage->fetches,
                    coverage->fetches == 1 ? "fetch" : "fetches");
    if (coverage->build == COVERAGE__BUILD__UNKNOWN)
        text_add(&text, "; no execution log to check that against");
    return text.bytes;
}

const char *action_in_words(Arena *arena, const char *label, const char *mnemonic)
{
    const char *target = *label ? label : "(no label)";
    return *mnemonic ? arena_printf(arena, "%s %s", target, mnemonic) : target;
}

const char *uncovered_in_words(Arena *arena, const UncoveredAction *action)
{
    static const char *const states[] = {
        [UNCOVERED_ACTION__STATE__INCOMPLETE] = "incomplete:",
        [UNCOVERED_ACTION__STATE__UNRECORDED] = "no record, though run by",
        [UNCOVERED_ACTION__STATE__ELSEWHERE] = "run by",
        [UNCOVERED_ACTION__STATE__CACHED] = "cached:",
    };
    Text text = text_new(arena);
    text_add(&text, action_in_words(arena, action->label, action->mnemonic));
    text_printf(&text, ": %s %s", states[action->state], action->detail);
    if (*action->justification)
        text_printf(&text, " (accepted: %s)", action->justification);
    return text.bytes;
}

const char *verified_in_words(Arena *arena, const Coverage *coverage)
{
    if (!coverage->verified && !coverage->n_unverified)
        return "";
    Text text = text_new(arena);
    text_printf(&text, "%s run again", counted(arena, coverage->verified, "action"));
    if (coverage->n_unverified)
        text_printf(&text, ", %zu skipped", coverage->n_unverified);
    return text.bytes;
}

const char *unverified_in_words(Arena *arena, const UnverifiedAction *action)
{
    return arena_printf(arena, "%s: %s", action_in_words(arena, action->label, action->mnemonic),
                        action->reason);
}

const char *reruns_in_words(Arena *arena, const Coverage *coverage)
{
    if (!coverage->reruns)
        return "";
    return arena_printf(arena, "%u, of %s, each cut off from the network and the host's files",
                        coverage->reruns, counted(arena, coverage->rerun_actions, "action"));
}

/* page/sections.js has the same sentences as the next two. */
Strings blind_spots_in_words(Arena *arena, const Coverage *coverage)
{
    Strings sentences = {0};
    if (coverage->worker_actions)
        strings_add(arena, &sentences,
                    arena_printf(arena, "a live worker's own state: %s ran without the worker",
                                 counted(arena, coverage->worker_actions, "action")));
    if (coverage->drop_in)
        strings_add(arena, &sentences,
                    "fetches and outputs: this Bazel was audited through the drop-in");
    return sentences;
}

const char *user_path_in_words(Arena *arena, const Coverage *coverage)
{
    if (!coverage->user_path_actions)
        return "";
    return arena_printf(arena,
                        "holds your own PATH in %s, so others miss the cache; use "
                        "--incompatible_strict_action_env, without a bare --action_env=PATH",
                        counted(arena, coverage->user_path_actions, "action"));
}

static void add_note(Arena *arena, Strings *lines, const char *heading, const char *sentence)
{
    if (*sentence)
        strings_add(arena, lines, arena_printf(arena, "%s %s", heading, sentence));
}

Strings coverage_notes_in_words(Arena *arena, const Coverage *coverage)
{
    Strings lines = {0}, blind_spots = blind_spots_in_words(arena, coverage);
    for (size_t i = 0; i < blind_spots.count; i++)
        add_note(arena, &lines, "not seen:", blind_spots.items[i]);
    add_note(arena, &lines, "the cache key", user_path_in_words(arena, coverage));
    add_note(arena, &lines, "reruns:", reruns_in_words(arena, coverage));
    for (size_t i = 0; i < coverage->n_not_rerun; i++)
        add_note(arena, &lines, "not rerun:", unverified_in_words(arena, coverage->not_rerun[i]));
    add_note(arena, &lines, "verified:", verified_in_words(arena, coverage));
    for (size_t i = 0; i < coverage->n_unchanged_conditions; i++)
        add_note(arena, &lines, "not varied:", coverage->unchanged_conditions[i]);
    for (size_t i = 0; i < coverage->n_unverified; i++)
        add_note(arena, &lines,
                 "not verified:", unverified_in_words(arena, coverage->unverified[i]));
    return lines;
}
