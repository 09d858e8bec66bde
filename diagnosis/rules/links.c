/* The rule about tools that treat the forest's links as links. */
#include "diagnosis/rules/rule.h"

enum {
    FEW_LINKS = 8
};

/* A listing gives each entry's type, and no trace shows whether a program went by that. */
static bool skips_links(const Evidence *evidence, const Access *access)
{
    const Tool *tool = evidence_tool(evidence, access);
    return rule_has_argument(evidence, access, STRINGS_OF(tool, skips_links_with)) &&
           !rule_has_argument(evidence, access, STRINGS_OF(tool, keeps_links_with));
}

static void *new_table(const Evidence *evidence)
{
    return ARENA_NEW(evidence->arena, Table);
}

/* Whether a folder has links to inputs directly in it, and none of them was followed. */
static bool is_neglected(const Evidence *evidence, const char *folder)
{
    bool added;
    TableEntry *known =
        table_insert(evidence->arena, evidence_index(evidence, new_table), folder, &added);
    size_t count = 0;
    Input *const *inputs = added ? layout_inputs_beneath(evidence->layout, folder, &count) : NULL;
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
            known->number = !evidence_followed(evidence, inputs[i]);
            if (!known->number)
                break;
        }
    }
    return known->number;
}

static void advise(const Evidence *evidence, Reporter *out)
{
    const char *known = evidence_tool(evidence, out->access)->follows_links_with;
    out->finding->fix = *known ? known : "make the tool follow links";
    if (rule_can_advise_sealed(evidence))
        rule_fix(out,
                 "%s, or stage real files with the profile \"sealed\" or --stage files "
                 "(--spinney_stage=files under Bazel)",
                 out->finding->fix);
    rule_group_by_program(out);
}

/* The input whose link was seen, if that is still as it was staged; or NULL. */
static const Input *input_of_link(const Evidence *evidence, const Observation *link)
{
    const Input *input = layout_input(evidence->layout, link->location.name);
    bool intact = input && layout_is_link(evidence->layout, input) &&
                  !evidence_made(evidence, access_path(link->access), SIZE_MAX);
    return intact ? input : NULL;
}

static bool speaks_of_links(const Evidence *evidence)
{
    FOR_EACH (const char *words,
              STRINGS("symlink", "symbolic link", "irregular file", "not a regular"))
        if (evidence_output_says(evidence, words))
            return true;
    return false;
}

/* The command failed, and names an input that it looked at as a link and would not take. */
static bool judge_refusal(const Evidence *evidence, Reporter *out, const Access *access,
                          const Input *input)
{
    if (!evidence_spelling(evidence, access->requested) ||
        evidence_tool(evidence, access)->shows_links)
        return false;
    /* A readlink of an input that was also opened is a way to follow it, as launchers do. */
    if (evidence_followed(evidence, input) &&
        (access->operation == ACCESS__OPERATION__READLINK || !speaks_of_links(evidence)))
        return false;
    rule_report(out, access, input->path, "failed over its input %s, which it found to be a link",
                input->path)
        ->why = "Inputs are links in the sandbox, and this tool takes only regular files.";
    advise(evidence, out);
    out->failure_explained = true;
    return true;
}

/* gcc reads its source's link, and then the source. For so few links a search beats an index. */
static bool is_one_of_few_and_read(const Evidence *evidence, const char *link)
{
    if (evidence->observations[OBSERVED_LINK_SEEN].count > FEW_LINKS)
        return false;
    FOR_EACH_OF (const Access *access, evidence->record->trace, accesses)
        if (access_read(access) && string_equal(access->requested, link))
            return true;
    return false;
}

/* Any walk calls lstat on the links that it passes. Only readlink shows that one was copied. */
static bool was_only_passed(const Evidence *evidence, const Access *access, const char *folder)
{
    const Tool *tool = evidence_tool(evidence, access);
    bool copied = access->operation == ACCESS__OPERATION__READLINK && !tool->shows_links;
    return tool->only_removes || (!copied && !is_neglected(evidence, folder));
}

bool judge_link_not_followed(const Evidence *evidence, Reporter *out, const Observation *link)
{
    const Access *access = link->access;
    if (access_listed(access))
        return false;
    if (!evidence->failed && is_one_of_few_and_read(evidence, access->requested))
        return true;
    const Input *input = input_of_link(evidence, link);
    if (input && evidence->failed)
        return judge_refusal(evidence, out, access, input);
    if (!input || evidence_followed(evidence, input))
        return true;
    const char *folder = path_parent(evidence->arena, input->path);
    if (was_only_passed(evidence, access, folder))
        return true;
    rule_report(out, access, input->path, "saw its input %s only as a link", input->path);
    advise(evidence, out);
    rule_claim(out, CLAIM_FOLDER, folder);
    return true;
}

bool judge_links_skipped(const Evidence *evidence, Reporter *out, const Observation *listing)
{
    const char *folder = listing->location.name, *shown = *folder ? folder : ".";
    if (!access_listed(listing->access) || (evidence->failed && !rule_may_guess(out)) ||
        !skips_links(evidence, listing->access) || rule_claimed(out, CLAIM_FOLDER, folder) ||
        !is_neglected(evidence, folder))
        return false;
    rule_report(out, listing->access, shown, "listed %s, and opened none of its inputs there",
                shown);
    advise(evidence, out);
    if (evidence->failed)
        rule_mark_guess(out);
    return true;
}

/* An open with O_NOFOLLOW fails on a link. */
bool judge_link_refused(const Evidence *evidence, Reporter *out, const Observation *link)
{
    const Input *input = input_of_link(evidence, link);
    if (!input || skips_links(evidence, link->access) ||
        (!evidence->failed && evidence_followed(evidence, input)))
        return false;
    rule_report(out, link->access, input->path,
                "would not open its input %s, because that is a link", input->path);
    advise(evidence, out);
    out->failure_explained |= evidence->failed;
    return true;
}
