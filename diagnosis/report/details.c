#include "diagnosis/report/details.h"

#include "base/string_list.h"
#include "diagnosis/report/wording.h"

enum {
    MOST_LABELS = 5
};

/* page/findings.js has the same words. */
static const struct {
    const char *name, *words;
} conditions[] = {
    {"clock", "the clock"},
    {"chance", "chance"},
    {"path", "the sandbox's path"},
    {"host-name", "the host's name"},
    {"user", "the user"},
    {"time-zone", "the time zone"},
    {"cpu-count", "the number of CPUs"},
    {"input-times", "the inputs' times"},
    {"input-modes", "the inputs' modes"},
    {"listing-order", "the order of a folder's entries"},
    {"links", "whether inputs are links"},
};

static const char *condition_in_words(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(conditions); i++)
        if (string_equal(conditions[i].name, name))
            return conditions[i].words;
    return name;
}

static const char *conditions_in_words(Arena *arena, const Finding *finding)
{
    Strings words = {0};
    for (size_t i = 0; i < finding->n_depends_on; i++)
        strings_add(arena, &words, condition_in_words(finding->depends_on[i]));
    return strings_join(arena, words.items, words.count, ", ");
}

static const char *proof_in_words(Finding__Proof proof)
{
    switch (proof) {
    case FINDING__PROOF__FAILS:
        return "without this file, the action fails";
    case FINDING__PROOF__DIFFERS:
        return "without this file, the output differs";
    case FINDING__PROOF__SAME:
        return "without this file, the result is the same";
    default:
        return "";
    }
}

void finding_details_add(Arena *arena, FindingDetails *details, const char *key, const char *value)
{
    if (*value)
        ARENA_PUSH(arena, details->items, details->count, (FindingDetail){key, value});
}

FindingDetails finding_details(Arena *arena, const Finding *finding)
{
    static const char *const runs[] = {"one run", "another"};
    FindingDetails details = {0};
    if (finding->guess)
        finding_details_add(arena, &details, "guess", "inferred, and not seen in the trace");
    if (finding->n_labels > 1)
        finding_details_add(arena, &details, "used by",
                            first_few(arena, finding->labels, finding->n_labels, MOST_LABELS));
    finding_details_add(arena, &details, "depends on", conditions_in_words(arena, finding));
    finding_details_add(arena, &details, "where", finding->where);
    for (size_t i = 0; i < finding->n_excerpts && i < COUNT_OF(runs); i++)
        finding_details_add(arena, &details, runs[i],
                            *finding->excerpts[i] ? finding->excerpts[i] : "(nothing)");
    finding_details_add(arena, &details, "by",
                        strings_join(arena, finding->chain, finding->n_chain, " > "));
    finding_details_add(arena, &details, "via", finding->via);
    finding_details_add(arena, &details, "writable", finding->writable);
    finding_details_add(arena, &details, "proof", proof_in_words(finding->proof));
    return details;
}
