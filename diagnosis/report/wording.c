#include "diagnosis/report/wording.h"

#include "proto/codec/message.h"

enum {
    MOST_LABELS = 5
};

const char *counted(Arena *arena, size_t count, const char *noun)
{
    return arena_printf(arena, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

const char *first_few(Arena *arena, Strings items, size_t most)
{
    if (items.count <= most)
        return strings_join(arena, items, ", ");
    const char *shown = strings_join(arena, (Strings){items.items, most}, ", ");
    return arena_printf(arena, "%s and %zu more", shown, items.count - most);
}

void add_count(Text *text, size_t count, const char *words)
{
    if (count)
        text_printf(text, ", %zu %s", count, words);
}

const char *coverage_in_words(Arena *arena, const Coverage *coverage)
{
    Text text = text_new(arena);
    text_printf(&text, "%u of %s traced", coverage->traced,
                counted(arena, coverage->traced + coverage->n_uncovered, "action"));
    if (coverage->failed)
        text_printf(&text, " (%u failed)", coverage->failed);
    add_count(&text, coverage->incomplete, "incomplete");
    add_count(&text, coverage->cached, "cached");
    add_count(&text, coverage->elsewhere, "run elsewhere");
    add_count(&text, coverage->unrecorded, "without a record");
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

void rows_add(Rows *rows, const char *key, const char *value)
{
    if (*value)
        LIST_ADD(rows->arena, rows, (Row){key, value});
}

void rows_addf(Rows *rows, const char *key, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    rows_add(rows, key, arena_vprintf(rows->arena, format, arguments));
    va_end(arguments);
}

void rows_add_each(Rows *rows, const char *key, Strings values)
{
    FOR_EACH (const char *value, values)
        rows_add(rows, key, value);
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
    FOR_EACH_OF (const char *name, finding, depends_on) {
        size_t known = message_enum_value(&condition__descriptor, name);
        strings_add(arena, &words, known < COUNT_OF(conditions) ? conditions[known] : name);
    }
    return strings_join(arena, words, ", ");
}

void rows_add_evidence(Rows *rows, const Finding *finding)
{
    static const char *const runs[] = {"one run", "another"};
    static const char *const proofs[] = {
        [FINDING__PROOF__UNTESTED] = "",
        [FINDING__PROOF__FAILS] = "without this file, the action fails",
        [FINDING__PROOF__DIFFERS] = "without this file, the output differs",
        [FINDING__PROOF__SAME] = "without this file, the result is the same",
    };
    Arena *arena = rows->arena;
    if (finding->guess)
        rows_add(rows, "guess", "inferred, and not seen in the trace");
    if (finding->n_labels > 1)
        rows_add(rows, "used by", first_few(arena, STRINGS_OF(finding, labels), MOST_LABELS));
    rows_add(rows, "depends on", conditions_in_words(arena, finding));
    rows_add(rows, "where", finding->where);
    for (size_t i = 0; i < finding->n_excerpts && i < COUNT_OF(runs); i++)
        rows_add(rows, runs[i], *finding->excerpts[i] ? finding->excerpts[i] : "(nothing)");
    rows_add(rows, "by", strings_join(arena, STRINGS_OF(finding, chain), " > "));
    rows_add(rows, "via", finding->via);
    rows_add(rows, "writable", finding->writable);
    rows_add(rows, "proof",
             (size_t)finding->proof < COUNT_OF(proofs) ? proofs[finding->proof] : "");
}

static void add_passed_over(Rows *rows, const char *key, UnverifiedAction *const *actions,
                            size_t count)
{
    FOR_EACH_IN (const UnverifiedAction *action, actions, count)
        rows_add(rows, key,
                 about_action(rows->arena, action->label, action->mnemonic, action->reason));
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
void rows_add_coverage_notes(Rows *rows, const Coverage *coverage)
{
    Arena *arena = rows->arena;
    if (coverage->worker_actions)
        rows_addf(rows, "not seen", "a live worker's own state: %s ran without the worker",
                  counted(arena, coverage->worker_actions, "action"));
    if (coverage->drop_in)
        rows_add(rows, "not seen",
                 "fetches and outputs: this Bazel was audited through the drop-in");
    rows_add_each(rows, "weakened", STRINGS_OF(coverage, downgrades));
    if (coverage->reruns)
        rows_addf(rows, "reruns", "%u, of %s, each cut off from the network and the host's files",
                  coverage->reruns, counted(arena, coverage->rerun_actions, "action"));
    add_passed_over(rows, "not rerun", coverage->not_rerun, coverage->n_not_rerun);
    rows_add(rows, "verified", verified_in_words(arena, coverage));
    rows_add_each(rows, "not varied", STRINGS_OF(coverage, unchanged_conditions));
    add_passed_over(rows, "skipped", coverage->unverified, coverage->n_unverified);
}

void rows_add_user_path(Rows *rows, const Coverage *coverage)
{
    if (coverage->user_path_actions)
        rows_addf(rows, "cache key",
                  "holds your own PATH in %s, so others miss the cache; use "
                  "--incompatible_strict_action_env, without a bare --action_env=PATH",
                  counted(rows->arena, coverage->user_path_actions, "action"));
}

Strings coverage_notes(Arena *arena, const Coverage *coverage)
{
    Rows rows = {.arena = arena};
    rows_add_user_path(&rows, coverage);
    rows_add_coverage_notes(&rows, coverage);
    Strings notes = {0};
    FOR_EACH (const Row *row, rows)
        strings_addf(arena, &notes, "%s: %s", row->key, row->value);
    return notes;
}
