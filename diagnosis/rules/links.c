/* The rule about tools that treat the forest's links as links. */
#include "diagnosis/rules/rule.h"

enum {
    FEW_LINKS = 8
};

/* A listing gives each entry's type, and no trace shows whether a program went by that. */
static bool skips_links(const Evidence *evidence, const Access *access)
{
    return KNOWN_ARGUMENT(evidence, access, skips_links_with) &&
           !KNOWN_ARGUMENT(evidence, access, keeps_links_with);
}

static void *new_table(const Evidence *evidence)
{
    return ARENA_NEW(evidence->arena, Table);
}

/* How many links to inputs a folder has directly in it, if none of them was followed; else 0. */
static size_t count_neglected(const Evidence *evidence, const char *folder)
{
    bool added;
    TableEntry *known =
        table_insert(evidence->arena, evidence_index(evidence, new_table), folder, &added);
    if (!added)
        return known->number;
    size_t count;
    size_t links = 0;
    Input *const *inputs = layout_inputs_beneath(evidence->layout, folder, &count);
    for (size_t i = 0; i < count; i++) {
        const char *path = inputs[i]->path;
        const char *within = *folder ? path_beneath(path, folder) : path;
        if (!within) /* the inputs of a damaged Record may be out of order */
            continue;
        const char *slash = strchr(within, '/');
        if (slash) {
            size_t deeper;
            layout_inputs_beneath(evidence->layout,
                                  arena_bytes(evidence->arena, path, slash - path), &deeper);
            i += deeper ? deeper - 1 : 0;
        } else if (layout_is_link(evidence->layout, inputs[i])) {
            if (evidence_followed(evidence, inputs[i]))
                return 0;
            links++;
        }
    }
    return known->number = links;
}

static void advise(Reporter *out, Finding *finding, const Access *access)
{
    const Evidence *evidence = out->evidence;
    const char *known = evidence_tool(evidence, access)->follows_links_with;
    const char *fix = *known ? known : "make the tool follow links";
    if (rule_can_advise_sealed(evidence))
        fix = arena_printf(evidence->arena,
                           "%s, or stage real files with the profile \"sealed\" or --stage files "
                           "(--spinney_stage=files under Bazel)",
                           fix);
    finding->fix = fix;
    rule_group_by_program(out, finding);
}

static const Input *link_at(const Evidence *evidence, const char *exec_path, const Access *access)
{
    const Input *input = layout_input(evidence->layout, exec_path);
    bool intact = input && layout_is_link(evidence->layout, input) &&
                  !evidence_made(evidence, access_path(access), SIZE_MAX);
    return intact ? input : NULL;
}

static bool speaks_of_links(const Evidence *evidence)
{
    static const char *const phrases[] = {"symlink", "symbolic link", "irregular file",
                                          "not a regular"};
    FOR_EACH_IN (const char *phrase, phrases, COUNT_OF(phrases))
        if (evidence_output_says(evidence, phrase))
            return true;
    return false;
}

/* The command failed, and names an input that it looked at as a link and would not take. */
static bool judge_refusal(const Evidence *evidence, Reporter *out, const Observation *observation,
                          const Input *input)
{
    const Access *access = observation->access;
    const Mentions *mentions = evidence_mentions(evidence);
    bool followed = evidence_followed(evidence, input);
    if (!mentions_path(mentions, access->requested) ||
        evidence_tool(evidence, access)->shows_links || (followed && !speaks_of_links(evidence)))
        return false;
    /* A readlink of an input that was also opened is a way to follow it, as launchers do. */
    if (followed && access->operation == ACCESS__OPERATION__READLINK)
        return false;
    Finding *finding =
        rule_report(out, access, input->path,
                    "failed over its input %s, which it found to be a link", input->path);
    finding->why = "Inputs are links in the sandbox, and this tool takes only regular files.";
    advise(out, finding, access);
    out->failure_explained = true;
    return true;
}

/* gcc reads its source's link, and then the source. For so few links a search beats an index. */
static bool is_one_of_few_and_read(const Evidence *evidence, const Observation *observation)
{
    const Trace *trace = evidence->record->trace;
    if (evidence->observations[OBSERVED_LINK_SEEN].count > FEW_LINKS)
        return false;
    FOR_EACH_OF (const Access *access, trace, accesses)
        if (access_read(access) && string_equal(access->requested, observation->access->requested))
            return true;
    return false;
}

bool judge_link_not_followed(const Evidence *evidence, Reporter *out,
                             const Observation *observation)
{
    const Access *access = observation->access;
    if (access_listed(access))
        return false;
    if (!evidence->failed && is_one_of_few_and_read(evidence, observation))
        return true;
    const char *path = observation->location.name;
    const Input *input = link_at(evidence, path, access);
    if (input && evidence->failed)
        return judge_refusal(evidence, out, observation, input);
    if (!input || evidence_followed(evidence, input))
        return true;
    /* Any walk calls lstat on the links that it passes. Only readlink shows that one was copied. */
    const char *folder = path_parent(evidence->arena, path);
    const Tool *tool = evidence_tool(evidence, access);
    bool copied = access->operation == ACCESS__OPERATION__READLINK && !tool->shows_links;
    if (tool->only_removes || (!copied && !count_neglected(evidence, folder)))
        return true;
    advise(out, rule_report(out, access, path, "saw its input %s only as a link", path), access);
    rule_claim(out, CLAIM_FOLDER, folder);
    return true;
}

bool judge_links_skipped(const Evidence *evidence, Reporter *out, const Observation *observation)
{
    const char *folder = observation->location.name;
    if (!access_listed(observation->access) || (evidence->failed && !rule_may_guess(out)) ||
        !skips_links(evidence, observation->access) || rule_claimed(out, CLAIM_FOLDER, folder) ||
        !count_neglected(evidence, folder))
        return false;
    const char *shown = *folder ? folder : ".";
    Finding *finding = rule_report(out, observation->access, shown,
                                   "listed %s, and opened none of its inputs there", shown);
    advise(out, finding, observation->access);
    if (evidence->failed)
        rule_mark_guess(out, finding);
    return true;
}

/* An open with O_NOFOLLOW fails on a link. */
bool judge_link_refused(const Evidence *evidence, Reporter *out, const Observation *observation)
{
    const Access *access = observation->access;
    const Input *input = link_at(evidence, observation->location.name, access);
    if (!input || skips_links(evidence, access) ||
        (!evidence->failed && evidence_followed(evidence, input)))
        return false;
    advise(out,
           rule_report(out, access, input->path,
                       "would not open its input %s, because that is a link", input->path),
           access);
    out->failure_explained |= evidence->failed;
    return true;
}
