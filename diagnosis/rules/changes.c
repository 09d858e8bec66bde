/* Rules about what an action did to its inputs, or tried to. */
#include "diagnosis/rules/rule.h"

static bool moves_name(const Access *access)
{
    return access->operation == ACCESS__OPERATION__CREATE ||
           access->operation == ACCESS__OPERATION__REMOVE;
}

/* The input whose copy in the forest is still as it was staged, and was aimed at; or NULL. */
static const char *staged_file_aimed_at(const Evidence *evidence, const Observation *observation)
{
    const Access *access = observation->access;
    const Input *input = layout_input(evidence->layout, observation->location.name);
    if (!input || input->directory || input->origin_case == INPUT__ORIGIN_SYMLINK_TARGET ||
        layout_is_link(evidence->layout, input) || moves_name(access))
        return NULL;
    return evidence_made(evidence, access_path(access), observation->index) ? NULL : input->path;
}

/* The exec path of the input that a change was aimed at, or NULL. */
static const char *input_aimed_at(const Evidence *evidence, const Observation *observation)
{
    const Access *access = observation->access;
    if (observation->location.zone == ZONE_FOREST)
        return staged_file_aimed_at(evidence, observation);
    /* An input may be a link to /dev/null. */
    bool device = observation->location.zone == ZONE_SCRATCH && access->error != EROFS;
    if (!device && layout_entrance(evidence->layout, access))
        return layout_exec_path(evidence->layout, access->requested);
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
bool change_settles_for_reading(const Evidence *evidence, const Observation *observation)
{
    const Access *access = observation->access;
    if (access->operation != ACCESS__OPERATION__WRITE || !access->error)
        return false;
    bool both = false, settled = false;
    for (Walk walk = evidence_at(evidence, access_path(access)); walk_step(&walk);) {
        const Access *other = walk.access;
        if (other->process != access->process || other->operation != ACCESS__OPERATION__READ)
            continue;
        bool adjoins = walk.index + 1 >= observation->index && walk.index <= observation->index + 1;
        both |= other->error && adjoins;
        settled |= !other->error && walk.index > observation->index;
    }
    const char *journal = arena_printf(evidence->arena, "%s-journal", access_path(access));
    settled = settled || evidence_at(evidence, journal).count;
    return both && settled && !evidence_output_says(evidence, "readonly") &&
           !evidence_output_says(evidence, "read-only");
}

/* A read-only mount refuses a removal before it looks for the name, and `rm -f` knows that. */
static bool removes_nothing(const Evidence *evidence, const Access *access)
{
    if (access->operation != ACCESS__OPERATION__REMOVE || access->error != EROFS ||
        access->type != ACCESS__TYPE__UNKNOWN || *access->other)
        return false;
    return !evidence->failed || !mentions_path(evidence_mentions(evidence), access->requested);
}

bool change_prevents_nothing(const Evidence *evidence, const Observation *observation)
{
    const Access *access = observation->access;
    return access->error == EEXIST || removes_nothing(evidence, access) ||
           rule_is_by_product(evidence, access_path(access));
}

static const char *attempt_of(const Access *access)
{
    switch (access->operation) {
    case ACCESS__OPERATION__CHANGE:
        return "set the mode or times of";
    case ACCESS__OPERATION__REMOVE:
        return "remove";
    default:
        return "write to";
    }
}

bool judge_input_write(const Evidence *evidence, Reporter *out, const Observation *observation)
{
    const Access *access = observation->access;
    const char *input = access->error == ENOENT ? NULL : input_aimed_at(evidence, observation);
    if (!input)
        return false;
    if (change_prevents_nothing(evidence, observation) ||
        change_settles_for_reading(evidence, observation))
        return true;
    Finding *finding =
        rule_report(out, access, input, "tried to %s its input %s%s", attempt_of(access), input,
                    access->error ? "" : ", and nothing stopped it");
    finding->fix = "work on a copy (cp -L) in $TMPDIR or among the outputs";
    rule_group_by_folder(out, finding, access);
    return true;
}

bool judge_input_replaced(const Evidence *evidence, Reporter *out, const Observation *observation)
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
    Finding *finding = rule_report(out, access, path, "removed or replaced %s %s",
                                   beneath ? "its inputs in" : "its input", path);
    finding->fix = "leave inputs as they are, and write the result to an output or $TMPDIR";
    rule_group_by_folder(out, finding, access);
    return true;
}

bool judge_shared_rename(const Evidence *evidence, Reporter *out, const Observation *observation)
{
    const Access *access = observation->access;
    const char *path = observation->location.name;
    if (access->error != EXDEV || access->operation != ACCESS__OPERATION__REMOVE ||
        observation->location.zone != ZONE_FOREST ||
        !layout_exec_path(evidence->layout, access->other) ||
        !presentation_is_overlay(evidence->record->presentation))
        return false;
    Finding *finding =
        rule_report(out, access, path, "could not rename %s in a shared forest (EXDEV)", path);
    if (!evidence->failed)
        finding->level = FINDING__LEVEL__NOTE;
    finding->fix = rule_way_out_of_overlay(evidence);
    return true;
}
