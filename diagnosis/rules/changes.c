/* Rules about what an action changed, or tried to. */
#include "base/escape.h"
#include "diagnosis/rules/rule.h"
#include "proto/action.h"

static bool moves_name(const Access *access)
{
    return access->operation == ACCESS__OPERATION__CREATE ||
           access->operation == ACCESS__OPERATION__REMOVE;
}

/* The exec path of the input whose real file, or whose copy in the forest, was aimed at; or NULL.
 */
static const char *input_aimed_at(Evidence *evidence, const Observation *observation)
{
    const Access *access = observation->access;
    if (observation->location.zone == ZONE_FOREST) {
        const Input *input = layout_input(evidence->layout, observation->location.name);
        bool intact = input && !evidence_made(evidence, access_path(access), observation->index);
        return intact && !moves_name(access) && !input->directory &&
                       input->origin_case != INPUT__ORIGIN_SYMLINK_TARGET &&
                       !layout_is_link(evidence->layout, input)
                   ? input->path
                   : NULL;
    }
    if (observation->location.zone != ZONE_SCRATCH || access->error == EROFS) {
        if (layout_route(evidence->layout, access))
            return layout_exec_path(evidence->layout, access->requested);
    }
    const Touched *touched = observation->touched;
    if (!touched || !touched->n_inputs || touched->type != ACCESS__TYPE__FILE)
        return NULL;
    return observation->location.zone == ZONE_TREE ? observation->location.name
                                                   : touched->inputs[0];
}

/*
 * SQLite and its like open a file for both reading and writing in case they are asked to write,
 * and settle for reading. That tries no change, unless the tool then says that it could not.
 */
static bool settles_for_reading(Evidence *evidence, const Observation *observation)
{
    const Access *access = observation->access;
    if (access->operation != ACCESS__OPERATION__WRITE || !access->error)
        return false;
    bool both = false, settled = false;
    Occurrences here = evidence_at(evidence, access_path(access));
    for (size_t i = 0; i < here.count; i++) {
        const Access *other = evidence_access(evidence, here.items[i]);
        if (other->process != access->process || other->operation != ACCESS__OPERATION__READ)
            continue;
        both = both || (other->error && here.items[i] + 1 >= observation->index &&
                        here.items[i] <= observation->index + 1);
        settled = settled || (!other->error && here.items[i] > observation->index);
    }
    const char *journal = arena_printf(evidence->arena, "%s-journal", access_path(access));
    settled = settled || evidence_at(evidence, journal).count;
    const char *output = evidence_mentions(evidence)->text.bytes;
    return both && settled && !strcasestr(output, "readonly") && !strcasestr(output, "read-only");
}

/* A read-only mount refuses a removal before it looks for the name, and `rm -f` knows that. */
static bool removes_nothing(Evidence *evidence, const Access *access)
{
    if (access->operation != ACCESS__OPERATION__REMOVE || access->error != EROFS ||
        access->type != ACCESS__TYPE__UNKNOWN || *access->other)
        return false;
    return !evidence->failed || !mentions_path(evidence_mentions(evidence), access->requested);
}

bool judge_input_write(Evidence *evidence, const Observation *observation)
{
    const Access *access = observation->access;
    if (access->error == ENOENT || access->error == EEXIST || removes_nothing(evidence, access) ||
        path_is_in_pycache(access_path(access)))
        return true; /* nothing was prevented, or nothing that Python cannot do without */
    const char *input = input_aimed_at(evidence, observation);
    if (!input)
        return false;
    if (settles_for_reading(evidence, observation))
        return true;
    const char *attempt = access->operation == ACCESS__OPERATION__CHANGE
                              ? "set the mode or times of"
                          : access->operation == ACCESS__OPERATION__REMOVE ? "remove"
                                                                           : "write to";
    Finding *finding = rule_report(evidence, access, input, "tried to %s its input %s%s", attempt,
                                   input, access->error ? "" : ", and nothing stopped it");
    finding->fix = "work on a copy (cp -L) in $TMPDIR or among the outputs";
    rule_group_by_folder(evidence, finding, access);
    return true;
}

static size_t longest_match(const char *const *folders, size_t count, const char *path)
{
    size_t longest = 0;
    for (size_t i = 0; i < count; i++)
        if (path_beneath(path, folders[i]) && strlen(folders[i]) > longest)
            longest = strlen(folders[i]);
    return longest;
}

/* Where the sandbox lets it write, a refusal comes from the file's own mode or owner. */
static bool is_blocked(const Evidence *evidence, const Observation *observation)
{
    const Confinement *confinement = evidence->record->confinement;
    const char *path = access_path(observation->access);
    if (observation->access->error == EROFS)
        return !path_beneath(path, "/proc") && !path_beneath(path, "/sys");
    if ((observation->access->error != EACCES && observation->access->error != EPERM) ||
        observation->location.zone <= ZONE_SCRATCH)
        return false;
    size_t writable = longest_match(confinement->writable, confinement->n_writable, path);
    size_t readable = longest_match(confinement->readable, confinement->n_readable, path);
    size_t hidden = longest_match(confinement->hidden, confinement->n_hidden, path);
    return readable > writable || hidden > writable ||
           (!writable && confinement->host != CONFINEMENT__HOST__WRITABLE);
}

static const char *describe_profile(const Evidence *evidence)
{
    const Confinement *confinement = evidence->record->confinement;
    const char *origin = "built in";
    for (size_t i = 0; i < confinement->n_settings; i++) {
        const Setting *setting = confinement->settings[i];
        if (string_equal(setting->name, "profile") && !string_equal(setting->layer, "built in"))
            origin = arena_printf(evidence->arena, "from %s",
                                  *setting->source ? setting->source : setting->layer);
    }
    return arena_printf(evidence->arena, "profile \"%s\", %s", confinement->profile, origin);
}

static const char *describe_writable(const Evidence *evidence)
{
    Arena *arena = evidence->arena;
    const Confinement *confinement = evidence->record->confinement;
    Strings places = {0};
    if (evidence->layout->forest.length)
        strings_add(arena, &places, "the execroot");
    if (confinement->private_tmp)
        strings_add(arena, &places, "/tmp (private)");
    for (size_t i = 0; i < confinement->n_tmpfs; i++)
        strings_add(arena, &places, arena_printf(arena, "%s (private)", confinement->tmpfs[i]));
    for (size_t i = 0; i < confinement->n_writable; i++)
        if (!layout_exec_path(evidence->layout, confinement->writable[i]))
            strings_add(arena, &places, confinement->writable[i]);
    for (size_t i = 0; i < confinement->n_binds; i++)
        if (confinement->binds[i]->writable)
            strings_add(arena, &places, confinement->binds[i]->target);
    return arena_printf(arena, "%s  (%s)",
                        places.count ? strings_join(arena, places.items, places.count, ", ")
                                     : "nothing",
                        describe_profile(evidence));
}

static const char *cure_for_denial(const Evidence *evidence, const Observation *observation)
{
    Arena *arena = evidence->arena;
    const Access *access = observation->access;
    const char *folder = access_path(access);
    bool in_place = !evidence->layout->forest.length;
    if (access->operation != ACCESS__OPERATION__MKDIR && access->type != ACCESS__TYPE__FOLDER &&
        !string_equal(path_parent(arena, folder), evidence->record->home))
        folder = path_parent(arena, folder);
    folder = escape_for_shell(arena, folder);

    const char *advice = "point the tool at $TMPDIR";
    if (observation->location.zone == ZONE_TREE && !in_place)
        advice = "write to a declared output or $TMPDIR, and not beside the real file";
    else if (observation->location.zone == ZONE_HOME)
        advice = string_after(observation->location.name, ".cache")
                     ? "point the tool's cache at $TMPDIR (XDG_CACHE_HOME)"
                     : "point the tool at $TMPDIR (HOME)";
    if (in_place)
        return arena_printf(arena, "%s, or pass --writable %s", advice, folder);
    return arena_printf(arena, "%s, or pass --sandbox_writable_path=%s (--writable outside Bazel)",
                        advice, folder);
}

bool judge_write_denied(Evidence *evidence, const Observation *observation)
{
    if (!is_blocked(evidence, observation))
        return false;
    const char *shown = layout_display(evidence->layout, access_path(observation->access));
    Finding *finding =
        rule_report(evidence, observation->access, shown, "could not write %s", shown);
    if (!evidence->failed || settles_for_reading(evidence, observation))
        finding->level = FINDING__LEVEL__WARNING;
    finding->writable = describe_writable(evidence);
    finding->fix = cure_for_denial(evidence, observation);
    rule_group_by_folder(evidence, finding, observation->access);
    return true;
}

bool judge_input_replaced(Evidence *evidence, const Observation *observation)
{
    const Access *access = observation->access;
    const char *path = observation->location.name;
    if (access->error || !moves_name(access) || observation->location.zone != ZONE_FOREST)
        return false;
    size_t beneath = 0;
    if (access->operation == ACCESS__OPERATION__REMOVE && *access->other)
        layout_inputs_beneath(evidence->layout, path, &beneath);
    if ((!beneath && !layout_input(evidence->layout, path)) ||
        evidence_made(evidence, access_path(access), observation->index))
        return false;
    Finding *finding = rule_report(evidence, access, path, "removed or replaced %s %s",
                                   beneath ? "its inputs in" : "its input", path);
    finding->fix = "leave inputs as they are, and write the result to an output or $TMPDIR";
    rule_group_by_folder(evidence, finding, access);
    return true;
}

bool judge_shared_rename(Evidence *evidence, const Observation *observation)
{
    const Access *access = observation->access;
    const char *path = observation->location.name;
    if (access->error != EXDEV || access->operation != ACCESS__OPERATION__REMOVE ||
        observation->location.zone != ZONE_FOREST ||
        !layout_exec_path(evidence->layout, access->other) ||
        evidence->record->presentation->method != PRESENTATION__METHOD__SHARED)
        return false;
    Finding *finding =
        rule_report(evidence, access, path, "could not rename %s in a shared forest (EXDEV)", path);
    if (!evidence->failed)
        finding->level = FINDING__LEVEL__NOTE;
    finding->fix = "pass --stage symlink (--spinney_stage=symlink under Bazel)";
    return true;
}
