/* Rules about changes that an action may not make: to its inputs, or where the sandbox forbids. */
#include <sys/param.h>

#include "base/escape.h"
#include "diagnosis/rules/rule.h"

static bool moves_name(const Access *access)
{
    return access->operation == ACCESS__OPERATION__CREATE ||
           access->operation == ACCESS__OPERATION__REMOVE;
}

/* An input may be a link to /dev/null. */
static bool reaches_device(const Observation *change)
{
    return change->location.zone == ZONE_SCRATCH && change->access->error != EROFS;
}

/* The exec path of the input that a change was aimed at, or NULL. */
static const char *input_aimed_at(const Evidence *evidence, const Observation *change)
{
    const Layout *layout = evidence->layout;
    const Access *access = change->access;
    if (change->location.zone == ZONE_FOREST) {
        const Input *input = layout_input(layout, change->location.name);
        bool is_staged_copy = input && !input->directory && !layout_is_link(layout, input) &&
                              input->origin_case != INPUT__ORIGIN_SYMLINK_TARGET &&
                              !evidence_made(evidence, access_path(access), change->index);
        return is_staged_copy && !moves_name(access) ? input->path : NULL;
    }
    if (!reaches_device(change) && layout_entrance(layout, access))
        return layout_exec_path(layout, access->requested);
    const Touched *touched = change->touched;
    if (!touched || !touched->n_inputs || touched->type != ACCESS__TYPE__FILE)
        return NULL;
    return change->location.zone == ZONE_TREE ? change->location.name : touched->inputs[0];
}

/*
 * SQLite and its like open a file for both reading and writing in case they are asked to write,
 * and settle for reading. That tries no change, unless the tool then says that it could not.
 */
static bool settles_for_reading(const Evidence *evidence, const Observation *change)
{
    const Access *access = change->access;
    if (access->operation != ACCESS__OPERATION__WRITE || !access->error)
        return false;
    const char *journal = arena_printf(evidence->scratch, "%s-journal", access_path(access));
    bool both = false, settled = evidence_at(evidence, journal).count;
    FOR_EACH (const Step *step, evidence_at(evidence, access_path(access))) {
        const Access *other = step->access;
        if (other->process != access->process || other->operation != ACCESS__OPERATION__READ)
            continue;
        bool adjoins = step->index + 1 >= change->index && step->index <= change->index + 1;
        both |= other->error && adjoins;
        settled |= !other->error && step->index > change->index;
    }
    return both && settled && !evidence_output_says(evidence, "readonly") &&
           !evidence_output_says(evidence, "read-only");
}

static bool is_named_by_failure(const Evidence *evidence, const Access *access)
{
    return evidence->failed && evidence_spelling(evidence, access->requested);
}

/* A read-only mount refuses a removal before it looks for the name, and `rm -f` knows that. */
static bool removes_nothing(const Evidence *evidence, const Access *access)
{
    return access->operation == ACCESS__OPERATION__REMOVE && access->error == EROFS &&
           access->type == ACCESS__TYPE__UNKNOWN && !*access->other &&
           !is_named_by_failure(evidence, access);
}

/* Whether the tool loses nothing if this change fails. */
static bool prevents_nothing(const Evidence *evidence, const Access *access)
{
    return access->error == EEXIST || removes_nothing(evidence, access) ||
           rule_is_by_product(evidence, access_path(access));
}

bool judge_input_write(const Evidence *evidence, Reporter *out, const Observation *change)
{
    const Access *access = change->access;
    const char *input = access->error == ENOENT ? NULL : input_aimed_at(evidence, change);
    if (!input)
        return false;
    if (prevents_nothing(evidence, access) || settles_for_reading(evidence, change))
        return true;
    const char *verb = access->operation == ACCESS__OPERATION__REMOVE ? "remove" : "write to";
    if (access->operation == ACCESS__OPERATION__CHANGE)
        verb = "set the mode or times of";
    rule_report(out, access, input, "tried to %s its input %s%s", verb, input,
                access->error ? "" : ", and nothing stopped it");
    rule_fix(out, "work on a copy (cp -L) in $TMPDIR or among the outputs");
    rule_group_by_folder(out);
    return true;
}

bool judge_input_replaced(const Evidence *evidence, Reporter *out, const Observation *change)
{
    const Access *access = change->access;
    const char *path = change->location.name;
    if (access->error || !moves_name(access) || change->location.zone != ZONE_FOREST)
        return false;
    size_t beneath = 0;
    if (access->operation == ACCESS__OPERATION__REMOVE && *access->other)
        layout_inputs_beneath(evidence->layout, path, &beneath);
    if ((!beneath && !layout_input(evidence->layout, path)) ||
        evidence_made(evidence, access_path(access), change->index))
        return false;
    rule_report(out, access, path, "removed or replaced %s %s",
                beneath ? "its inputs in" : "its input", path);
    rule_fix(out, "leave inputs as they are, and write the result to an output or $TMPDIR");
    rule_group_by_folder(out);
    return true;
}

/* mv copies what it cannot rename. */
static bool coped_without_rename(const Evidence *evidence)
{
    return !evidence->failed;
}

bool judge_shared_rename(const Evidence *evidence, Reporter *out, const Observation *change)
{
    const Access *access = change->access;
    const char *path = change->location.name;
    if (access->error != EXDEV || access->operation != ACCESS__OPERATION__REMOVE ||
        change->location.zone != ZONE_FOREST ||
        !layout_exec_path(evidence->layout, access->other) ||
        !presentation_is_overlay(evidence->record->presentation))
        return false;
    rule_report(out, access, path, "could not rename %s in a shared forest (EXDEV)", path);
    out->finding->fix = rule_way_out_of_overlay(evidence);
    if (coped_without_rename(evidence))
        out->finding->level = FINDING__LEVEL__NOTE;
    return true;
}

/* The sandbox lacks the folder that the host has, so there is nowhere to write. */
static bool lacks_folder(const Evidence *evidence, const Observation *change)
{
    const char *path = access_path(change->access), *folder = path_parent(evidence->arena, path);
    const SandboxMount *mount = mount_table_find(&evidence->layout->mounts, path);
    return change->host && mount_leaves_out(mount) && string_equal(change->host->folder, folder) &&
           !string_equal(folder, mount->target) && !evidence_made(evidence, folder, SIZE_MAX) &&
           (change->access->operation != ACCESS__OPERATION__REMOVE || change->host->exists);
}

static bool is_kernel_setting(const char *path)
{
    return path_beneath(path, "/proc") || path_beneath(path, "/sys");
}

/* Where the sandbox lets it write, a refusal comes from the file's own mode or owner. */
static bool is_refused_by_file(const Evidence *evidence, const Observation *change)
{
    return change->location.zone <= ZONE_SCRATCH ||
           mount_table_may_write(&evidence->layout->mounts, access_path(change->access));
}

static bool is_blocked(const Evidence *evidence, const Observation *change)
{
    uint32_t error = change->access->error;
    if (error == EROFS)
        return !is_kernel_setting(access_path(change->access));
    if (error == EACCES || error == EPERM || error == EBUSY)
        return !is_refused_by_file(evidence, change);
    return error == ENOENT && lacks_folder(evidence, change);
}

static bool is_policy_file(const Evidence *evidence, const char *path)
{
    FOR_EACH_OF (const Setting *setting, evidence->record->confinement, settings)
        if (string_equal(setting->name, "policy_files") && string_equal(setting->value, path))
            return true;
    return false;
}

/*
 * Returns the path that would have to be writable, or NULL if none would help. A file that exists
 * can be opened up by itself; to make or remove a name takes its folder.
 */
static const char *allow_write(const Evidence *evidence, Reporter *out, const HostPath *host)
{
    Denial *denial = out->finding->denial;
    bool itself = host->exists && !moves_name(out->access);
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
    denial_allow_path(out, "writable", needed);
    if (out->access->operation == ACCESS__OPERATION__MKDIR && !itself)
        denial->advice = arena_printf(
            evidence->arena, "or, narrower still, make %s first and allow only that", host->path);
    return needed;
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
    const char *list = strings_join(arena, places, ", ");
    const Setting *setting = rule_setting(evidence, "profile");
    const char *origin = LAYER_BUILT_IN;
    if (setting && !string_equal(setting->layer, LAYER_BUILT_IN))
        origin =
            arena_printf(arena, "from %s", *setting->source ? setting->source : setting->layer);
    return arena_printf(arena, "%s  (profile \"%s\", %s)", *list ? list : "nothing",
                        evidence->record->confinement->profile, origin);
}

static const char *cure_for_action(const Evidence *evidence, Location location, const char *needed)
{
    Arena *arena = evidence->arena;
    const char *advice = "point the tool at $TMPDIR";
    if (location.zone == ZONE_TREE)
        return "write to a declared output or $TMPDIR, and not beside the real file";
    if (location.zone == ZONE_HOME)
        advice = path_beneath(location.name, ".cache")
                     ? "point the tool's cache at $TMPDIR (XDG_CACHE_HOME)"
                     : "point the tool at $TMPDIR (HOME)";
    /* Nobody should open up all of the home folder, or more. */
    if (!needed || path_beneath(evidence->record->home, needed))
        return advice;
    return arena_printf(arena, "%s, or pass --sandbox_writable_path=%s (--writable outside Bazel)",
                        advice, escape_for_shell(arena, needed));
}

static void report_write(const Evidence *evidence, Reporter *out, const Observation *change,
                         Finding__Level level)
{
    const char *shown = evidence_shown(evidence, change->access);
    Finding *finding = rule_report(out, change->access, shown, "could not write %s", shown);
    finding->level = level;
    out->kept->level = MAX(out->kept->level, level);
    Denial *denial =
        denial_note(out, DENIAL__KIND__WRITE, change->host ? change->host->setting : NULL);
    if (finding != out->kept)
        return;
    const char *needed = change->host ? allow_write(evidence, out, change->host) : NULL;
    finding->writable = describe_writable(evidence);
    finding->fix = record_declares_inputs(evidence->record)
                       ? cure_for_action(evidence, change->location, needed)
                       : denial_cure_in_place(evidence->arena, denial);
    rule_group_by_folder(out);
}

bool judge_write_denied(const Evidence *evidence, Reporter *out, const Observation *change)
{
    const Access *access = change->access;
    if (!is_blocked(evidence, change))
        return false;
    bool harmless = access->error == ENOENT ? !is_named_by_failure(evidence, access)
                                            : prevents_nothing(evidence, access);
    if (harmless && !record_declares_inputs(evidence->record))
        report_write(evidence, out, change, FINDING__LEVEL__NOTE);
    else if (!harmless && evidence->failed && !settles_for_reading(evidence, change))
        report_write(evidence, out, change, FINDING__LEVEL__ERROR);
    else if (!harmless)
        report_write(evidence, out, change, FINDING__LEVEL__WARNING);
    return true;
}

/* A careful program asks access(2) whether it may write, and then makes no attempt. */
bool judge_write_test(const Evidence *evidence, Reporter *out, const Observation *failure)
{
    bool denied = failure->access->error == EROFS && is_blocked(evidence, failure);
    if (denied)
        report_write(evidence, out, failure, FINDING__LEVEL__NOTE);
    return denied;
}
