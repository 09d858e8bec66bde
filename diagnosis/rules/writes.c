/* The rule about writes that the sandbox blocked. */
#include "base/escape.h"
#include "diagnosis/rules/denials.h"
#include "diagnosis/rules/rule.h"
#include "spawn/policy/settings.h"

static bool is_policy_file(const Evidence *evidence, const char *path)
{
    const Confinement *confinement = evidence->record->confinement;
    FOR_EACH_OF (const Setting *setting, confinement, settings)
        if (string_equal(setting->name, "policy_files") && string_equal(setting->value, path))
            return true;
    return false;
}

/*
 * Returns the path that would have to be writable, or NULL if none would help. A file that exists
 * can be opened up by itself; to make or remove a name takes its folder.
 */
static const char *allow_write(const Evidence *evidence, Denial *denial, const Access *access)
{
    const HostPath *host = table_get(&evidence->host_paths, access_path(access));
    if (!host)
        return NULL;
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
    if (!itself && path_beneath(evidence->record->home, needed)) {
        denial->advice = arena_printf(
            evidence->arena,
            "make %s first and allow only that, since its folder holds all of your files",
            host->path);
        return needed;
    }
    denial_allow_path(evidence, denial, "writable", needed);
    if (access->operation == ACCESS__OPERATION__MKDIR && !itself)
        denial->advice = arena_printf(
            evidence->arena, "or, narrower still, make %s first and allow only that", host->path);
    return needed;
}

/* The sandbox lacks the folder that the host has, so there is nowhere to write. */
static bool lacks_folder(const Evidence *evidence, const Access *access, const SandboxMount *mount)
{
    const HostPath *host = table_get(&evidence->host_paths, access_path(access));
    const char *folder = path_parent(evidence->arena, access_path(access));
    if (!host || !mount_leaves_out(mount) || !string_equal(host->folder, folder) ||
        string_equal(folder, mount->target) || evidence_made(evidence, folder, SIZE_MAX))
        return false;
    return access->operation != ACCESS__OPERATION__REMOVE || host->exists;
}

/* Where the sandbox lets it write, a refusal comes from the file's own mode or owner. */
static bool is_blocked(const Evidence *evidence, const Observation *observation)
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
    FOR_EACH_ENTRY (entry, &layout->mounts.mounts) {
        const SandboxMount *mount = entry->value;
        if (mount->kind == SANDBOX_MOUNT__KIND__WRITABLE &&
            !layout_exec_path(layout, mount->target))
            strings_addf(arena, &places, "%s%s", mount->target,
                         mount->made_empty ? " (private)" : "");
    }
    const char *list = strings_join(arena, places.items, places.count, ", ");
    return arena_printf(arena, "%s  (%s)", *list ? list : "nothing", describe_profile(evidence));
}

static const char *cure_for_action(const Evidence *evidence, const Observation *observation,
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

static void report_write(const Evidence *evidence, Reporter *out, const Observation *observation,
                         Finding__Level level)
{
    const Access *access = observation->access;
    const char *shown = evidence_shown(evidence, access);
    rule_report(out, access, shown, "could not write %s", shown)->level = level;
    Finding *finding = out->latest;
    bool first = !finding->denial;
    Denial *denial = denial_note(out, access, DENIAL__KIND__WRITE);
    finding->level = level > finding->level ? level : finding->level;
    if (!first)
        return;
    const char *needed = allow_write(evidence, denial, access);
    denial_blame(evidence, denial, table_get(&evidence->host_paths, access_path(access)));
    finding->writable = describe_writable(evidence);
    finding->fix = !record_declares_inputs(evidence->record)
                       ? denial_cure_in_place(evidence->arena, denial)
                       : cure_for_action(evidence, observation, needed);
    rule_group_by_folder(out, finding, access);
}

static bool is_named(const Evidence *evidence, const Access *access)
{
    return evidence->failed && mentions_path(evidence_mentions(evidence), access->requested);
}

bool judge_write_denied(const Evidence *evidence, Reporter *out, const Observation *observation)
{
    const Access *access = observation->access;
    if (!is_blocked(evidence, observation))
        return false;
    bool harmless = access->error == ENOENT ? !is_named(evidence, access)
                                            : change_prevents_nothing(evidence, observation);
    if (harmless && !record_declares_inputs(evidence->record))
        report_write(evidence, out, observation, FINDING__LEVEL__NOTE);
    else if (!harmless && evidence->failed && !change_settles_for_reading(evidence, observation))
        report_write(evidence, out, observation, FINDING__LEVEL__ERROR);
    else if (!harmless)
        report_write(evidence, out, observation, FINDING__LEVEL__WARNING);
    return true;
}

/* A careful program asks access(2) whether it may write, and then makes no attempt. */
bool judge_write_test(const Evidence *evidence, Reporter *out, const Observation *observation)
{
    bool denied = observation->access->error == EROFS && is_blocked(evidence, observation);
    if (denied)
        report_write(evidence, out, observation, FINDING__LEVEL__NOTE);
    return denied;
}
