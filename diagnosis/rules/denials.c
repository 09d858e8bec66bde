#include "diagnosis/rules/denials.h"

#include "base/escape.h"
#include "diagnosis/rules/rule.h"
#include "proto/codec/message.h"
#include "spawn/policy/match.h"
#include "spawn/policy/settings.h"

Denial *denial_note(Reporter *out, const Access *access, Denial__Kind kind)
{
    Arena *arena = out->evidence->arena;
    Finding *finding = out->latest;
    if (!finding->denial) {
        finding->denial = message_new(arena, &denial__descriptor);
        finding->denial->kind = kind;
        finding->denial->subject = access_peer(access);
    }
    Denial *denial = finding->denial;
    const char *program = evidence_process(out->evidence, access)->program;
    if (table_add(arena, &out->attempts, arena_printf(arena, "%p %s", (void *)denial, program))) {
        Denial__Attempt *attempt = message_new(arena, &denial__attempt__descriptor);
        Strings chain = diagnosis_chain(out->builder, access);
        attempt->chain = chain.items;
        attempt->n_chain = chain.count;
        attempt->call = access->call;
        attempt->error = access->error;
        FIELD_ADD(arena, denial, attempts, attempt);
    }
    return denial;
}

const char *denial_cite(Arena *arena, const Setting *setting)
{
    return arena_printf(arena, "%s %s (%s: %s)", setting->name, setting->value, setting->layer,
                        setting->source);
}

bool mount_leaves_out(const SandboxMount *mount)
{
    return mount->made_empty || mount->kind == SANDBOX_MOUNT__KIND__ABSENT;
}

void denial_blame(const Evidence *evidence, Denial *denial, const HostPath *host)
{
    if (!host || !host->setting)
        return;
    denial->because = denial_cite(evidence->arena, host->setting);
    if (string_equal(host->setting->layer, LAYER_SYSTEM) && !*denial->advice)
        denial->advice = "unless the system's policy requires it to be so";
}

void denial_allow_path(const Evidence *evidence, Denial *denial, const char *list, const char *path)
{
    Arena *arena = evidence->arena;
    const char *in_home = path_beneath(path, evidence->record->home);
    denial->flag = arena_printf(arena, "--%s %s", list, escape_for_shell(arena, path));
    denial->profile_line =
        arena_printf(arena, "%s = [%s]", list,
                     rules_quote(arena, in_home ? path_join(arena, "~", in_home) : path));
}

const char *denial_cure_in_place(Arena *arena, const Denial *denial)
{
    if (*denial->flag)
        return arena_printf(arena, "if it should be allowed, pass %s", denial->flag);
    return *denial->advice ? denial->advice : "make it writable, or write to $TMPDIR";
}

/* Root does not expect a file's owner and mode to keep it out, so that gets a note. */
bool judge_lack_of_capabilities(const Evidence *evidence, Reporter *out,
                                const Observation *observation)
{
    const Access *access = observation->access;
    const Record *record = evidence->record;
    if (!record->survey->caller_is_root || record->confinement->keep_capabilities ||
        access->error != EACCES || observation->location.zone == ZONE_SCRATCH)
        return false;
    const char *shown = evidence_shown(evidence, access);
    Finding *finding =
        rule_report(out, access, shown, "was refused %s by its owner and mode", shown);
    finding->level = FINDING__LEVEL__NOTE;
    finding->fix = "change the owner or the mode";
    Denial *denial = denial_note(
        out, access, access_is_change(access) ? DENIAL__KIND__WRITE : DENIAL__KIND__READ);
    denial->because = "root has no capabilities in this sandbox, so the owner and the mode decide";
    denial->advice = "change the owner or the mode, or give the profile keep_capabilities = True";
    return true;
}
