/* What the sandbox denied and the least that would allow it; and the rule about what it hides. */
#include "base/escape.h"
#include "diagnosis/rules/rule.h"

Denial *denial_note(Reporter *out, Denial__Kind kind, const Setting *cause)
{
    Arena *arena = out->evidence->arena;
    const Access *access = out->access;
    Denial *denial = out->kept->denial;
    if (!denial) {
        denial = out->kept->denial = message_new(arena, &denial__descriptor);
        denial->kind = kind;
        denial->subject = access_peer(access);
    }
    if (cause && !*denial->because) {
        denial->because = arena_printf(arena, "%s %s (%s: %s)", cause->name, cause->value,
                                       cause->layer, cause->source);
        bool is_about_path = !string_equal(cause->name, "network");
        if (is_about_path && string_equal(cause->layer, LAYER_SYSTEM))
            denial->advice = "unless the system's policy requires it to be so";
    }
    const char *program = evidence_process(out->evidence, access)->program;
    if (table_add(arena, &out->attempts, arena_printf(arena, "%p %s", (void *)denial, program))) {
        Denial__Attempt *attempt = message_new(arena, &denial__attempt__descriptor);
        FIELD_SET(attempt, chain, diagnosis_chain(out->builder, access));
        attempt->call = access->call;
        attempt->error = access->error;
        FIELD_ADD(arena, denial, attempts, attempt);
    }
    return denial;
}

void denial_allow_path(Reporter *out, const char *list, const char *path)
{
    Arena *arena = out->evidence->arena;
    const char *in_home = path_beneath(path, out->evidence->record->home);
    const char *quoted = rules_quote(arena, in_home ? path_join(arena, "~", in_home) : path);
    out->kept->denial->flag = arena_printf(arena, "--%s %s", list, escape_for_shell(arena, path));
    out->kept->denial->profile_line = arena_printf(arena, "%s = [%s]", list, quoted);
}

const char *denial_cure_in_place(Arena *arena, const Denial *denial)
{
    if (*denial->flag)
        return arena_printf(arena, "if it should be allowed, pass %s", denial->flag);
    return *denial->advice ? denial->advice : "make it writable, or write to $TMPDIR";
}

/* Root does not expect a file's owner and mode to keep it out, so that gets a note. */
bool judge_lack_of_capabilities(const Evidence *evidence, Reporter *out, const Observation *failure)
{
    const Access *access = failure->access;
    const Record *record = evidence->record;
    if (!record->survey->caller_is_root || record->confinement->keep_capabilities ||
        access->error != EACCES || failure->location.zone == ZONE_SCRATCH)
        return false;
    const char *shown = evidence_shown(evidence, access);
    rule_report(out, access, shown, "was refused %s by its owner and mode", shown);
    rule_fix(out, "change the owner or the mode");
    out->finding->level = FINDING__LEVEL__NOTE;
    Denial *denial =
        denial_note(out, access_is_change(access) ? DENIAL__KIND__WRITE : DENIAL__KIND__READ, NULL);
    denial->because = "root has no capabilities in this sandbox, so the owner and the mode decide";
    denial->advice = "change the owner or the mode, or give the profile keep_capabilities = True";
    return true;
}

/* Whether a lookup failed because the sandbox hid what the host has there. */
static bool is_hidden(const Evidence *evidence, const Observation *failure)
{
    const HostPath *host = failure->host;
    if (!host || !host->setting || failure->access->error == EROFS)
        return false;
    const SandboxMount *mount = mount_table_find(&evidence->layout->mounts, host->path);
    if (mount->kind == SANDBOX_MOUNT__KIND__HIDDEN)
        return host->exists || !record_declares_inputs(evidence->record);
    return failure->access->error == ENOENT && host->exists && mount_leaves_out(mount) &&
           !evidence_made(evidence, host->path, SIZE_MAX);
}

static Finding *report_hidden(const Evidence *evidence, Reporter *out, const Observation *failure,
                              const char *outcome)
{
    const char *shown = evidence_shown(evidence, failure->access);
    Finding *finding =
        rule_report(out, failure->access, shown, "%s %s, which the sandbox hides", outcome, shown);
    Denial__Kind kind =
        access_is_lookup(failure->access) ? DENIAL__KIND__READ : DENIAL__KIND__CONNECT;
    const Denial *denial = denial_note(out, kind, failure->host->setting);
    denial_allow_path(out, "readable", failure->host->path);
    finding->via = arena_printf(evidence->arena, "the setting %s", denial->because);
    if (!record_declares_inputs(evidence->record))
        finding->fix = denial_cure_in_place(evidence->arena, denial);
    else if (failure->location.zone == ZONE_TREE)
        rule_fix(out, "declare it as an input, and use its path in the execroot");
    else
        rule_fix(out, "declare it as an input, or give the profile %s", denial->profile_line);
    return finding;
}

/* Some files are read by a library, whose caller then fails without naming them. */
static bool is_named_by_message(const Evidence *evidence, const char *path)
{
    FOR_EACH_OF (const Advice *message, evidence_any_tool(evidence), failure_messages)
        if (glob_matches(message->subject, path) && evidence_output_says(evidence, message->text))
            return true;
    return false;
}

bool judge_hidden_by_sandbox(const Evidence *evidence, Reporter *out, const Observation *failure)
{
    if (!evidence->failed || !is_hidden(evidence, failure))
        return false;
    const char *path = failure->access->requested, *spelling = evidence_spelling(evidence, path);
    bool named = spelling && !evidence_found_file(evidence, spelling, failure->index + 1);
    if (!named && !is_named_by_message(evidence, path))
        return false;
    /* A program on two entries of PATH, or behind a link, is one mistake; `exec` lists each. */
    if (!record_declares_inputs(evidence->record) ||
        rule_claim(out, CLAIM_FILE_NAME, path_name(path)))
        report_hidden(evidence, out, failure, "failed for want of");
    return true;
}

bool judge_harmless_denial(const Evidence *evidence, Reporter *out, const Observation *failure)
{
    if (is_hidden(evidence, failure))
        report_hidden(evidence, out, failure, "did without")->level = FINDING__LEVEL__NOTE;
    else if (failure->access->operation == ACCESS__OPERATION__READ)
        judge_lack_of_capabilities(evidence, out, failure);
    return true;
}

/* Every program looks for the system's settings, and nearly all do without. */
static bool is_routinely_missed(const Evidence *evidence, const char *path)
{
    return path_is_of_system(path) || rule_is_above_action(evidence, path) ||
           path_beneath(path, "/sys") || path_beneath(path, "/dev") ||
           KNOWN_PATH(evidence_any_tool(evidence), host_settings, path) ||
           rule_is_by_product(evidence, path) || *path_name(path) == '.';
}

/* A script may test for a file and exit in silence. That lookup is then the last that failed. */
void review_hidden_paths(const Evidence *evidence, Reporter *out)
{
    Observations failures = evidence->observations[OBSERVED_FAILURE];
    const Observation *last = failures.count ? failures.items[failures.count - 1] : NULL;
    if (!last || !rule_may_guess(out) || !is_hidden(evidence, last) ||
        is_routinely_missed(evidence, last->host->path))
        return;
    report_hidden(evidence, out, last, "failed, probably for want of");
    rule_mark_guess(out);
}
