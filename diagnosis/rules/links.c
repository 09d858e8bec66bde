/* The rule about tools that treat the forest's links as links. */
#include "diagnosis/rules/rule.h"

enum {
    FEW_LINKS = 8
};

/* A listing gives each entry's type, and no trace shows whether a program went by that. */
static bool skips_links(const Evidence *evidence, const Access *access)
{
    const Tool *tool = evidence_tool(evidence, access);
    return rule_has_argument(evidence, access, tool->skips_links_with, tool->n_skips_links_with) &&
           !rule_has_argument(evidence, access, tool->keeps_links_with, tool->n_keeps_links_with);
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
            if (use_followed(evidence_use(evidence), inputs[i]))
                return 0;
            links++;
        }
    }
    return known->number = links;
}

static void advise(const Evidence *evidence, Finding *finding, const Access *access)
{
    const char *known = evidence_tool(evidence, access)->follows_links_with;
    const char *fix = *known ? known : "make the tool follow links";
    if (rule_can_seal(evidence->record))
        fix = arena_printf(evidence->arena,
                           "%s, or stage real files with the profile \"sealed\" or --stage files "
                           "(--spinney_stage=files under Bazel)",
                           fix);
    finding->fix = fix;
    finding->cause = arena_printf(evidence->arena, "%s by %s", finding->rule, finding->program);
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
    for (size_t i = 0; i < COUNT_OF(phrases); i++)
        if (evidence_output_says(evidence, phrases[i]))
            return true;
    return false;
}

/* The command failed, and names an input that it looked at as a link and would not take. */
static bool judge_refusal(const Evidence *evidence, Reporter *out, const Observation *observation,
                          const Input *input)
{
    const Access *access = observation->access;
    const Mentions *mentions = evidence_mentions(evidence);
    bool followed = use_followed(evidence_use(evidence), input);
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
    advise(evidence, finding, access);
    out->failure_explained = true;
    return true;
}

/* gcc resolves the link of its source. For so few links, a search is cheaper than an index. */
static bool is_one_of_few_and_read(const Evidence *evidence, const Observation *observation)
{
    const Trace *trace = evidence->record->trace;
    if (evidence->observations[OBSERVED_LINK_SEEN].count > FEW_LINKS)
        return false;
    for (size_t i = 0; i < trace->n_accesses; i++)
        if (access_read(trace->accesses[i]) &&
            string_equal(trace->accesses[i]->requested, observation->access->requested))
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
    if (!input || use_followed(evidence_use(evidence), input))
        return true;
    /* Any walk calls lstat on the links that it passes. Only readlink shows that one was copied. */
    const char *folder = path_parent(evidence->arena, path);
    const Tool *tool = evidence_tool(evidence, access);
    bool copied = access->operation == ACCESS__OPERATION__READLINK && !tool->shows_links;
    if (tool->only_removes || (!copied && !count_neglected(evidence, folder)))
        return true;
    advise(evidence, rule_report(out, access, path, "saw its input %s only as a link", path),
           access);
    rule_claim(out, CLAIM_FOLDER, folder);
    return true;
}

static void judge_listing(const Evidence *evidence, Reporter *out, const Observation *observation)
{
    const char *folder = observation->location.name;
    if ((evidence->failed && !rule_may_guess(out)) || !skips_links(evidence, observation->access) ||
        rule_claimed(out, CLAIM_FOLDER, folder) || !count_neglected(evidence, folder))
        return;
    const char *shown = *folder ? folder : ".";
    Finding *finding = rule_report(out, observation->access, shown,
                                   "listed %s, and opened none of its inputs there", shown);
    advise(evidence, finding, observation->access);
    if (evidence->failed)
        rule_mark_guess(out, finding);
}

/* An open with O_NOFOLLOW fails on a link. */
static void judge_open(const Evidence *evidence, Reporter *out, const Observation *observation)
{
    const Access *access = observation->access;
    const Input *input = link_at(evidence, observation->location.name, access);
    if (!input || skips_links(evidence, access) ||
        (!evidence->failed && use_followed(evidence_use(evidence), input)))
        return;
    advise(evidence,
           rule_report(out, access, input->path,
                       "would not open its input %s, because that is a link", input->path),
           access);
    out->failure_explained |= evidence->failed;
}

void review_links(const Evidence *evidence, Reporter *out)
{
    const Observations *refused = &evidence->observations[OBSERVED_LINK_REFUSED];
    for (size_t i = 0; i < refused->count; i++)
        judge_open(evidence, out, refused->items[i]);
    const Observations *links_seen = &evidence->observations[OBSERVED_LINK_SEEN];
    for (size_t i = 0; i < links_seen->count; i++)
        if (access_listed(links_seen->items[i]->access))
            judge_listing(evidence, out, links_seen->items[i]);
}
