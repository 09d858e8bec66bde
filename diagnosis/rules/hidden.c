/* The rule about files that the host has, and that the sandbox kept a command from seeing. */
#include "diagnosis/rules/denials.h"
#include "diagnosis/rules/rule.h"

/* What the host has at the path of a failed lookup, if the sandbox hid it; or NULL. */
static const HostPath *hidden_at(const Evidence *evidence, const Observation *observation)
{
    const Access *access = observation->access;
    const HostPath *host = table_get(&evidence->host_paths, access_path(access));
    const SandboxMount *mount = mount_table_find(&evidence->layout->mounts, access_path(access));
    if (!host || !host->setting || access->error == EROFS)
        return NULL;
    if (mount->kind == SANDBOX_MOUNT__KIND__HIDDEN)
        return host->exists || !record_declares_inputs(evidence->record) ? host : NULL;
    bool hidden = access->error == ENOENT && host->exists && mount_leaves_out(mount) &&
                  !evidence_made(evidence, access_path(access), SIZE_MAX);
    return hidden ? host : NULL;
}

/* Some files are read by a library, whose caller then fails without naming them. */
static bool is_named_by_message(const Evidence *evidence, const Access *access)
{
    const Tool *any = evidence_any_tool(evidence);
    FOR_EACH_OF (const Advice *message, any, failure_messages)
        if (glob_matches(message->subject, access->requested) &&
            evidence_output_says(evidence, message->text))
            return true;
    return false;
}

static const char *cure_for_hidden(const Evidence *evidence, const Observation *observation,
                                   const Denial *denial)
{
    if (!record_declares_inputs(evidence->record))
        return denial_cure_in_place(evidence->arena, denial);
    if (observation->location.zone == ZONE_TREE)
        return "declare it as an input, and use its path in the execroot";
    return arena_printf(evidence->arena, "declare it as an input, or give the profile %s",
                        denial->profile_line);
}

static Finding *report_hidden(const Evidence *evidence, Reporter *out,
                              const Observation *observation, const HostPath *host,
                              const char *outcome)
{
    const Access *access = observation->access;
    const char *shown = layout_display(evidence->layout, host->path);
    Finding *finding =
        rule_report(out, access, shown, "%s %s, which the sandbox hides", outcome, shown);
    Denial *denial = denial_note(
        out, access, access_is_lookup(access) ? DENIAL__KIND__READ : DENIAL__KIND__CONNECT);
    denial_allow_path(evidence, denial, "readable", host->path);
    denial_blame(evidence, denial, host);
    finding->via = arena_printf(evidence->arena, "the setting %s", denial->because);
    finding->fix = cure_for_hidden(evidence, observation, denial);
    return finding;
}

bool judge_hidden_by_sandbox(const Evidence *evidence, Reporter *out,
                             const Observation *observation)
{
    const Access *access = observation->access;
    const HostPath *host = hidden_at(evidence, observation);
    if (!host || !evidence->failed)
        return false;
    const char *name = path_name(access->requested);
    const char *spelling = mentions_path(evidence_mentions(evidence), access->requested);
    bool named = spelling && !evidence_found_file(evidence, spelling, observation->index + 1);
    if (!named && !is_named_by_message(evidence, access))
        return false;
    /* A program on two entries of PATH, or behind a link, is one mistake. */
    if (rule_claimed(out, CLAIM_FILE_NAME, name))
        return true;
    report_hidden(evidence, out, observation, host, "failed for want of");
    if (record_declares_inputs(evidence->record)) /* `exec --log-denials` lists every denial */
        rule_claim(out, CLAIM_FILE_NAME, name);
    return true;
}

/* Every program looks for the system's settings, and nearly all do without. */
static bool is_worth_a_guess(const Evidence *evidence, const HostPath *host)
{
    return !path_is_of_system(host->path) && !rule_is_above_action(evidence, host->path) &&
           !path_beneath(host->path, "/sys") && !path_beneath(host->path, "/dev") &&
           !KNOWN_PATH(evidence_any_tool(evidence), host_settings, host->path) &&
           !rule_is_by_product(evidence, host->path) && *path_name(host->path) != '.';
}

bool judge_harmless_denial(const Evidence *evidence, Reporter *out, const Observation *failure)
{
    const HostPath *host = hidden_at(evidence, failure);
    if (host)
        report_hidden(evidence, out, failure, host, "did without")->level = FINDING__LEVEL__NOTE;
    else if (failure->access->operation == ACCESS__OPERATION__READ)
        judge_lack_of_capabilities(evidence, out, failure);
    return true;
}

/* A script may test for a file and exit in silence. That lookup is then the last one that failed.
 */
void review_hidden_paths(const Evidence *evidence, Reporter *out)
{
    const Observations *failures = &evidence->observations[OBSERVED_FAILURE];
    const Observation *last = failures->count ? failures->items[failures->count - 1] : NULL;
    const HostPath *host = last ? hidden_at(evidence, last) : NULL;
    if (host && rule_may_guess(out) && is_worth_a_guess(evidence, host))
        rule_mark_guess(out,
                        report_hidden(evidence, out, last, host, "failed, probably for want of"));
}
