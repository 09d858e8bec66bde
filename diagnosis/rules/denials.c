/*
 * The rules about what the sandbox kept a command from writing or from seeing. For a command that
 * ran in place they also note what did no harm, since `exec --log-denials` lists every denial.
 */
#include "diagnosis/rules/denials.h"

#include "base/escape.h"
#include "diagnosis/rules/rule.h"
#include "proto/codec/message.h"
#include "spawn/policy/match.h"
#include "spawn/policy/settings.h"

Denial *denial_note(Evidence *evidence, const char *path, const Access *access, Denial__Kind kind)
{
    Arena *arena = evidence->arena;
    Finding *finding = diagnosis_find(evidence->builder, evidence->rule->id, path);
    if (!finding->denial) {
        finding->denial = message_new(arena, &denial__descriptor);
        finding->denial->kind = kind;
        finding->denial->subject = *access->address ? access->address : access_path(access);
    }
    Denial *denial = finding->denial;
    const char *program = diagnosis_process(evidence->builder, access)->program;
    if (table_add(arena, &evidence->attempts,
                  arena_printf(arena, "%p %s", (void *)denial, program))) {
        Denial__Attempt *attempt = message_new(arena, &denial__attempt__descriptor);
        Strings chain = diagnosis_chain(evidence->builder, access);
        attempt->chain = chain.items;
        attempt->n_chain = chain.count;
        attempt->call = access->call;
        attempt->error = access->error;
        ARENA_PUSH(arena, denial->attempts, denial->n_attempts, attempt);
    }
    return denial;
}

const char *denial_cite(Arena *arena, const Setting *setting)
{
    return arena_printf(arena, "%s %s (%s: %s)", setting->name, setting->value, setting->layer,
                        setting->source);
}

static const HostPath *host_path_of(const Evidence *evidence, const Access *access)
{
    return table_get(&evidence->host_paths, access_path(access));
}

static bool leaves_out(const SandboxMount *mount)
{
    return mount->made_empty || mount->kind == SANDBOX_MOUNT__KIND__ABSENT;
}

static void blame(Evidence *evidence, Denial *denial, const HostPath *host)
{
    if (!host || !host->setting)
        return;
    denial->because = denial_cite(evidence->arena, host->setting);
    if (string_equal(host->setting->layer, LAYER_SYSTEM) && !*denial->advice)
        denial->advice = "unless the system's policy requires it to be so";
}

static void allow_path(const Evidence *evidence, Denial *denial, const char *list, const char *path)
{
    Arena *arena = evidence->arena;
    const char *in_home = path_beneath(path, evidence->record->home);
    denial->flag = arena_printf(arena, "--%s %s", list, escape_for_shell(arena, path));
    denial->profile_line =
        arena_printf(arena, "%s = [%s]", list,
                     rules_quote(arena, in_home ? path_join(arena, "~", in_home) : path));
}

static bool is_policy_file(const Evidence *evidence, const char *path)
{
    const Confinement *confinement = evidence->record->confinement;
    for (size_t i = 0; i < confinement->n_settings; i++)
        if (string_equal(confinement->settings[i]->name, "policy_files") &&
            string_equal(confinement->settings[i]->value, path))
            return true;
    return false;
}

/*
 * Returns the path that would have to be writable, or NULL if none would help. A file that exists
 * can be opened up by itself; to make or remove a name takes its folder.
 */
static const char *allow_write(Evidence *evidence, Denial *denial, const Access *access)
{
    const HostPath *host = host_path_of(evidence, access);
    if (!host)
        return NULL; /* release 1.0 did not look */
    bool itself = host->exists && access->operation != ACCESS__OPERATION__CREATE &&
                  access->operation != ACCESS__OPERATION__REMOVE;
    if (is_policy_file(evidence, host->path)) {
        denial->advice = "no confined profile lets a command change a policy file";
        return NULL;
    }
    if (!(itself ? host->writable : host->folder_writable)) {
        denial->advice = "no setting would allow it: the host itself does not";
        return NULL;
    }
    const char *needed = itself ? host->path : host->folder;
    allow_path(evidence, denial, "writable", needed);
    if (access->operation == ACCESS__OPERATION__MKDIR && !itself)
        denial->advice = arena_printf(
            evidence->arena, "or, narrower still, make %s first and allow only that", host->path);
    return needed;
}

/* The sandbox lacks the folder that the host has, so there is nowhere to write. */
static bool lacks_folder(Evidence *evidence, const Access *access, const SandboxMount *mount)
{
    const HostPath *host = host_path_of(evidence, access);
    const char *folder = path_parent(evidence->arena, access_path(access));
    if (!host || !leaves_out(mount) || !string_equal(host->folder, folder) ||
        string_equal(folder, mount->target) || evidence_made(evidence, folder, SIZE_MAX))
        return false;
    return access->operation != ACCESS__OPERATION__REMOVE || host->exists;
}

/* Where the sandbox lets it write, a refusal comes from the file's own mode or owner. */
static bool is_blocked(Evidence *evidence, const Observation *observation)
{
    const Access *access = observation->access;
    const char *path = access_path(access);
    const MountTable *mounts = &evidence->layout->mounts;
    switch (access->error) {
    case EROFS:
        return !path_beneath(path, "/proc") && !path_beneath(path, "/sys");
    case ENOENT:
        return lacks_folder(evidence, access, mount_table_find(mounts, path));
    case EACCES:
    case EPERM:
    case EBUSY:
        return observation->location.zone > ZONE_SCRATCH && !mount_table_may_write(mounts, path);
    default:
        return false;
    }
}

static const char *describe_profile(const Evidence *evidence)
{
    const Confinement *confinement = evidence->record->confinement;
    const Setting *setting = rule_setting(evidence, "profile");
    const char *origin = LAYER_BUILT_IN;
    if (setting && !string_equal(setting->layer, LAYER_BUILT_IN))
        origin = arena_printf(evidence->arena, "from %s",
                              *setting->source ? setting->source : setting->layer);
    return arena_printf(evidence->arena, "profile \"%s\", %s", confinement->profile, origin);
}

static const char *describe_writable(const Evidence *evidence)
{
    Arena *arena = evidence->arena;
    const Layout *layout = evidence->layout;
    Strings places = {0};
    if (layout->forest.length)
        strings_add(arena, &places, "the execroot");
    for (size_t i = 0; i < layout->mounts.mounts.count; i++) {
        const SandboxMount *mount = layout->mounts.mounts.entries[i].value;
        if (mount->kind == SANDBOX_MOUNT__KIND__WRITABLE &&
            !layout_exec_path(layout, mount->target))
            strings_add(
                arena, &places,
                arena_printf(arena, "%s%s", mount->target, mount->made_empty ? " (private)" : ""));
    }
    const char *list = strings_join(arena, places.items, places.count, ", ");
    return arena_printf(arena, "%s  (%s)", *list ? list : "nothing", describe_profile(evidence));
}

static const char *cure_for_action(Evidence *evidence, const Observation *observation,
                                   const char *needed)
{
    Arena *arena = evidence->arena;
    const char *advice = "point the tool at $TMPDIR";
    if (observation->location.zone == ZONE_TREE)
        return "write to a declared output or $TMPDIR, and not beside the real file";
    if (observation->location.zone == ZONE_HOME)
        advice = path_beneath(observation->location.name, ".cache")
                     ? "point the tool's cache at $TMPDIR (XDG_CACHE_HOME)"
                     : "point the tool at $TMPDIR (HOME)";
    /* Nobody should open up all of the home folder, or more. */
    if (!needed || path_beneath(evidence->record->home, needed))
        return advice;
    return arena_printf(arena, "%s, or pass --sandbox_writable_path=%s (--writable outside Bazel)",
                        advice, escape_for_shell(arena, needed));
}

static const char *cure_in_place(Arena *arena, const Denial *denial)
{
    if (*denial->flag)
        return arena_printf(arena, "if it should be allowed, pass %s", denial->flag);
    return *denial->advice ? denial->advice : "make it writable, or write to $TMPDIR";
}

static void report_write(Evidence *evidence, const Observation *observation, Finding__Level level)
{
    const Access *access = observation->access;
    const char *shown = layout_display(evidence->layout, access_path(access));
    rule_report(evidence, access, shown, "could not write %s", shown)->level = level;
    Finding *finding = diagnosis_find(evidence->builder, RULE_WRITE_DENIED, shown);
    bool first = !finding->denial;
    Denial *denial = denial_note(evidence, shown, access, DENIAL__KIND__WRITE);
    finding->level = level > finding->level ? level : finding->level;
    if (!first)
        return;
    const char *needed = allow_write(evidence, denial, access);
    blame(evidence, denial, host_path_of(evidence, access));
    finding->writable = describe_writable(evidence);
    finding->fix = record_ran_in_place(evidence->record)
                       ? cure_in_place(evidence->arena, denial)
                       : cure_for_action(evidence, observation, needed);
    rule_group_by_folder(evidence, finding, access);
}

static bool is_named(Evidence *evidence, const Access *access)
{
    return evidence->failed && mentions_path(evidence_mentions(evidence), access->requested);
}

bool judge_write_denied(Evidence *evidence, const Observation *observation)
{
    const Access *access = observation->access;
    if (!is_blocked(evidence, observation))
        return false;
    bool harmless = access->error == ENOENT ? !is_named(evidence, access)
                                            : change_prevents_nothing(evidence, observation);
    if (harmless && record_ran_in_place(evidence->record))
        report_write(evidence, observation, FINDING__LEVEL__NOTE);
    else if (!harmless && evidence->failed && !change_settles_for_reading(evidence, observation))
        report_write(evidence, observation, FINDING__LEVEL__ERROR);
    else if (!harmless)
        report_write(evidence, observation, FINDING__LEVEL__WARNING);
    return true;
}

/* Root is not used to being refused by a file's owner and mode. */
static void note_lack_of_capabilities(Evidence *evidence, const Observation *observation,
                                      Denial__Kind kind)
{
    const Access *access = observation->access;
    const Record *record = evidence->record;
    if (!record->survey->caller_is_root || record->confinement->keep_capabilities ||
        access->error != EACCES || observation->location.zone == ZONE_SCRATCH)
        return;
    const char *shown = layout_display(evidence->layout, access_path(access));
    Finding *finding =
        rule_report(evidence, access, shown, "was refused %s by its owner and mode", shown);
    finding->level = FINDING__LEVEL__NOTE;
    finding->fix = "change the owner or the mode";
    Denial *denial = denial_note(evidence, shown, access, kind);
    denial->because = "root has no capabilities in this sandbox, so the owner and the mode decide";
    denial->advice = "change the owner or the mode, or give the profile keep_capabilities = True";
}

void review_write_denials(Evidence *evidence)
{
    if (!record_ran_in_place(evidence->record))
        return;
    /* Careful programs ask access(2) first, and never try. */
    const Observations *failures = &evidence->observations[OBSERVED_FAILURE];
    for (size_t i = 0; i < failures->count; i++)
        if (failures->items[i].access->error == EROFS && is_blocked(evidence, &failures->items[i]))
            report_write(evidence, &failures->items[i], FINDING__LEVEL__NOTE);
    const Observations *changes = &evidence->observations[OBSERVED_CHANGE];
    for (size_t i = 0; i < changes->count; i++)
        if (!changes->items[i].explained)
            note_lack_of_capabilities(evidence, &changes->items[i], DENIAL__KIND__WRITE);
}

/* What the host has at the path that an observation failed to see for the sandbox; or NULL. */
static const HostPath *hidden_at(Evidence *evidence, const Observation *observation)
{
    const Access *access = observation->access;
    const HostPath *host = host_path_of(evidence, access);
    const SandboxMount *mount = mount_table_find(&evidence->layout->mounts, access_path(access));
    if (!host || !host->setting || access->error == EROFS)
        return NULL;
    if (mount->kind == SANDBOX_MOUNT__KIND__HIDDEN)
        return host->exists || record_ran_in_place(evidence->record) ? host : NULL;
    bool hidden = access->error == ENOENT && host->exists && leaves_out(mount) &&
                  !evidence_made(evidence, access_path(access), SIZE_MAX);
    return hidden ? host : NULL;
}

/* Some files are read by a library, whose caller then fails without naming them. */
static bool is_named_by_message(Evidence *evidence, const Access *access)
{
    const Tool *any = evidence_any_tool(evidence);
    for (size_t i = 0; i < any->n_failure_messages; i++)
        if (glob_matches(any->failure_messages[i]->subject, access->requested) &&
            strcasestr(evidence_mentions(evidence)->text.bytes, any->failure_messages[i]->text))
            return true;
    return false;
}

static const char *cure_for_hidden(Evidence *evidence, const Observation *observation,
                                   const Denial *denial)
{
    if (record_ran_in_place(evidence->record))
        return cure_in_place(evidence->arena, denial);
    if (observation->location.zone == ZONE_TREE)
        return "declare it as an input, and use its path in the execroot";
    return arena_printf(evidence->arena, "declare it as an input, or give the profile %s",
                        denial->profile_line);
}

static Finding *report_hidden(Evidence *evidence, const Observation *observation,
                              const HostPath *host, const char *outcome)
{
    const Access *access = observation->access;
    const char *shown = layout_display(evidence->layout, host->path);
    Finding *finding =
        rule_report(evidence, access, shown, "%s %s, which the sandbox hides", outcome, shown);
    Denial *denial =
        denial_note(evidence, shown, access,
                    access_is_lookup(access) ? DENIAL__KIND__READ : DENIAL__KIND__CONNECT);
    allow_path(evidence, denial, "readable", host->path);
    blame(evidence, denial, host);
    finding->via = arena_printf(evidence->arena, "the setting %s", denial->because);
    finding->fix = cure_for_hidden(evidence, observation, denial);
    return finding;
}

bool judge_hidden_by_sandbox(Evidence *evidence, const Observation *observation)
{
    const Access *access = observation->access;
    const HostPath *host = hidden_at(evidence, observation);
    if (!host || !evidence->failed)
        return false;
    const char *name = path_name(access->requested);
    const char *spelling = mentions_path(evidence_mentions(evidence), access->requested);
    bool named = spelling && !evidence_found_later(evidence, observation, spelling);
    if (!named && !is_named_by_message(evidence, access))
        return false;
    /* A program on two entries of PATH, or behind a link, is one mistake. */
    if (table_add(evidence->arena, &evidence->missed_names, name) ||
        record_ran_in_place(evidence->record))
        report_hidden(evidence, observation, host, "failed for want of");
    return true;
}

/* Every program looks for the system's settings, and nearly all do without. */
static bool is_worth_a_guess(Evidence *evidence, const HostPath *host)
{
    return !path_is_of_system(host->path) && !rule_is_above_action(evidence, host->path) &&
           !path_beneath(host->path, "/sys") && !path_beneath(host->path, "/dev") &&
           !KNOWN_PATH(evidence_any_tool(evidence), host_settings, host->path) &&
           !KNOWN_PATH(evidence_any_tool(evidence), by_products, host->path) &&
           *path_name(host->path) != '.';
}

static void note_hidden_in_place(Evidence *evidence)
{
    const Observations *failures = &evidence->observations[OBSERVED_FAILURE];
    for (size_t i = 0; i < failures->count; i++) {
        const Observation *failure = &failures->items[i];
        const HostPath *host = hidden_at(evidence, failure);
        if (host)
            report_hidden(evidence, failure, host, "did without")->level = FINDING__LEVEL__NOTE;
        else if (failure->access->operation == ACCESS__OPERATION__READ)
            note_lack_of_capabilities(evidence, failure, DENIAL__KIND__READ);
    }
}

void review_hidden_paths(Evidence *evidence)
{
    if (record_ran_in_place(evidence->record)) {
        note_hidden_in_place(evidence);
        return;
    }
    /* A script that tests for a file and gives up says nothing. Then it is the last that it did. */
    const Observations *failures = &evidence->observations[OBSERVED_FAILURE];
    const Observation *last = failures->count ? &failures->items[failures->count - 1] : NULL;
    const HostPath *host = last ? hidden_at(evidence, last) : NULL;
    if (host && rule_may_guess(evidence) && is_worth_a_guess(evidence, host))
        rule_mark_guess(evidence,
                        report_hidden(evidence, last, host, "failed, probably for want of"));
}
