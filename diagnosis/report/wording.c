#include "diagnosis/report/wording.h"

#include "base/text.h"
#include "proto/codec/message.h"

enum {
    MOST_LABELS = 5
};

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

static const char *about_action(Arena *arena, const char *label, const char *mnemonic,
                                const char *remark)
{
    return arena_printf(arena, "%s%s%s: %s", *label ? label : "(no label)", *mnemonic ? " " : "",
                        mnemonic, remark);
}

const char *uncovered_in_words(Arena *arena, const UncoveredAction *action)
{
    static const char *const states[] = {
        [UNCOVERED_ACTION__STATE__INCOMPLETE] = "incomplete:",
        [UNCOVERED_ACTION__STATE__UNRECORDED] = "no record, though run by",
        [UNCOVERED_ACTION__STATE__ELSEWHERE] = "run by",
        [UNCOVERED_ACTION__STATE__CACHED] = "cached:",
    };
    const char *remark = arena_printf(arena, "%s %s", states[action->state], action->detail);
    if (*action->justification)
        remark = arena_printf(arena, "%s (accepted: %s)", remark, action->justification);
    return about_action(arena, action->label, action->mnemonic, remark);
}

const char *failure_in_words(Arena *arena, const FailedAction *action)
{
    return arena_printf(arena, "%s%s",
                        about_action(arena, action->label, action->mnemonic, action->ending),
                        *action->cause ? "" : "; the trace shows no cause");
}

void rows_add(Arena *arena, Rows *rows, const char *key, const char *value)
{
    if (*value)
        LIST_ADD(arena, rows, (Row){key, value});
}

void rows_add_each(Arena *arena, Rows *rows, const char *key, const char *const *values,
                   size_t count)
{
    FOR_EACH_IN (const char *value, values, count)
        rows_add(arena, rows, key, value);
}

/* page/findings.js has the same words for the conditions and the proofs. */
static const char *conditions_in_words(Arena *arena, const Finding *finding)
{
    static const char *const conditions[] = {
        [CONDITION__CLOCK] = "the clock",
        [CONDITION__CHANCE] = "chance",
        [CONDITION__PATH] = "the sandbox's path",
        [CONDITION__HOST_NAME] = "the host's name",
        [CONDITION__USER] = "the user",
        [CONDITION__TIME_ZONE] = "the time zone",
        [CONDITION__CPU_COUNT] = "the number of CPUs",
        [CONDITION__INPUT_TIMES] = "the inputs' times",
        [CONDITION__INPUT_MODES] = "the inputs' modes",
        [CONDITION__LISTING_ORDER] = "the order of a folder's entries",
        [CONDITION__LINKS] = "whether inputs are links",
    };
    Strings words = {0};
    for (size_t i = 0; i < finding->n_depends_on; i++) {
        size_t known = message_enum_value(&condition__descriptor, finding->depends_on[i]);
        strings_add(arena, &words,
                    known < COUNT_OF(conditions) ? conditions[known] : finding->depends_on[i]);
    }
    return strings_join(arena, words.items, words.count, ", ");
}

void rows_add_evidence(Arena *arena, Rows *rows, const Finding *finding)
{
    static const char *const runs[] = {"one run", "another"};
    static const char *const proofs[] = {
        [FINDING__PROOF__UNTESTED] = "",
        [FINDING__PROOF__FAILS] = "without this file, the action fails",
        [FINDING__PROOF__DIFFERS] = "without this file, the output differs",
        [FINDING__PROOF__SAME] = "without this file, the result is the same",
    };
    if (finding->guess)
        rows_add(arena, rows, "guess", "inferred, and not seen in the trace");
    if (finding->n_labels > 1)
        rows_add(arena, rows, "used by",
                 first_few(arena, finding->labels, finding->n_labels, MOST_LABELS));
    rows_add(arena, rows, "depends on", conditions_in_words(arena, finding));
    rows_add(arena, rows, "where", finding->where);
    for (size_t i = 0; i < finding->n_excerpts && i < COUNT_OF(runs); i++)
        rows_add(arena, rows, runs[i], *finding->excerpts[i] ? finding->excerpts[i] : "(nothing)");
    rows_add(arena, rows, "by", strings_join(arena, finding->chain, finding->n_chain, " > "));
    rows_add(arena, rows, "via", finding->via);
    rows_add(arena, rows, "writable", finding->writable);
    rows_add(arena, rows, "proof",
             (size_t)finding->proof < COUNT_OF(proofs) ? proofs[finding->proof] : "");
}

static void add_passed_over(Arena *arena, Rows *rows, const char *key,
                            UnverifiedAction *const *actions, size_t count)
{
    FOR_EACH_IN (const UnverifiedAction *action, actions, count)
        rows_add(arena, rows, key,
                 about_action(arena, action->label, action->mnemonic, action->reason));
}

static const char *verified_in_words(Arena *arena, const Coverage *coverage)
{
    const char *words =
        arena_printf(arena, "%s run again", counted(arena, coverage->verified, "action"));
    if (coverage->n_unverified)
        return arena_printf(arena, "%s, %zu skipped", words, coverage->n_unverified);
    return coverage->verified ? words : "";
}

/* page/sections.js has the same sentences as this function and the next. */
void rows_add_coverage_notes(Arena *arena, Rows *rows, const Coverage *coverage)
{
    if (coverage->worker_actions)
        rows_add(arena, rows, "not seen",
                 arena_printf(arena, "a live worker's own state: %s ran without the worker",
                              counted(arena, coverage->worker_actions, "action")));
    if (coverage->drop_in)
        rows_add(arena, rows, "not seen",
                 "fetches and outputs: this Bazel was audited through the drop-in");
    rows_add_each(arena, rows, "weakened", coverage->downgrades, coverage->n_downgrades);
    if (coverage->reruns)
        rows_add(arena, rows, "reruns",
                 arena_printf(arena,
                              "%u, of %s, each cut off from the network and the host's files",
                              coverage->reruns, counted(arena, coverage->rerun_actions, "action")));
    add_passed_over(arena, rows, "not rerun", coverage->not_rerun, coverage->n_not_rerun);
    rows_add(arena, rows, "verified", verified_in_words(arena, coverage));
    rows_add_each(arena, rows, "not varied", coverage->unchanged_conditions,
                  coverage->n_unchanged_conditions);
    add_passed_over(arena, rows, "skipped", coverage->unverified, coverage->n_unverified);
}

void rows_add_user_path(Arena *arena, Rows *rows, const Coverage *coverage)
{
    if (coverage->user_path_actions)
        rows_add(arena, rows, "cache key",
                 arena_printf(arena,
                              "holds your own PATH in %s, so others miss the cache; use "
                              "--incompatible_strict_action_env, without a bare --action_env=PATH",
                              counted(arena, coverage->user_path_actions, "action")));
}
