/* The rule about programs, interpreters and shared libraries that the host does not have. */
#include "diagnosis/rules/rule.h"

enum {
    STATUS_NOT_FOUND = 127 /* of a shell, and of the dynamic loader */
};

/* If a missed file is an interpreter or a loader: the exec of the script or program that names it.
 */
static const Access *script_that_needs(const Evidence *evidence, const Observation *observation)
{
    Walk walk = evidence_before(evidence, observation->index);
    const Access *before = walk_step(&walk);
    bool is_script =
        before && before->operation == ACCESS__OPERATION__EXEC &&
        observation->access->operation == ACCESS__OPERATION__EXEC &&
        !string_equal(path_name(before->requested), path_name(observation->access->requested));
    return is_script && (evidence_declared(evidence, before) || before->type == ACCESS__TYPE__FILE)
               ? before
               : NULL;
}

/* A script may discard the shell's complaint, but status 127 right after a miss says as much. */
static bool ended_the_action(const Evidence *evidence, const Observation *observation)
{
    return evidence->record->outcome->command_exit_code == STATUS_NOT_FOUND &&
           observation->index + 1 == evidence->record->trace->n_accesses;
}

/* How the failure names a missed file: by its path, or by a name that was searched for; or NULL. */
static const char *name_in_output(const Evidence *evidence, const Observation *observation)
{
    const Mentions *mentions = evidence_mentions(evidence);
    const char *path = observation->access->requested, *name = path_name(path);
    if (evidence_found_file(evidence, name, 0)) {
        bool named = strstr(mentions->text.bytes, path) && mentions_as_absent(mentions, name);
        return named ? path : NULL;
    }
    const char *spelling =
        mentions_as_absent(mentions, name) ? mentions_path(mentions, path) : NULL;
    if (spelling)
        return spelling == name ? name : path;
    return ended_the_action(evidence, observation) ? name : NULL;
}

static void report(const Evidence *evidence, Reporter *out, const Access *access, const char *what,
                   const char *path)
{
    if (rule_claimed(out, CLAIM_FILE_NAME, path_name(path)))
        return;
    const char *shown = *path == '/' ? layout_display(evidence->layout, path) : path;
    Finding *finding = rule_report(out, access, shown,
                                   "failed for want of %s %s, which the host lacks", what, shown);
    finding->fix = "declare it as a tool or in a toolchain, or install it on every machine";
    rule_claim(out, CLAIM_FILE_NAME, path_name(path));
}

/* Where the host has a program of this name, although the action did not look there; or NULL. */
static const char *program_off_path(const Survey *survey, const char *name)
{
    for (size_t i = 0; i < survey->n_programs_off_path; i++)
        if (string_equal(path_name(survey->programs_off_path[i]), name))
            return survey->programs_off_path[i];
    return NULL;
}

bool judge_program_off_path(const Evidence *evidence, Reporter *out, const Observation *observation)
{
    const Access *access = observation->access;
    const char *name = path_name(access->requested);
    const char *program = program_off_path(evidence->record->survey, name);
    if (!program || !access_missed(access) || script_that_needs(evidence, observation) ||
        name_in_output(evidence, observation) != name)
        return false;
    if (rule_claimed(out, CLAIM_FILE_NAME, name))
        return true;
    const char *folder = path_parent(evidence->arena, program);
    Finding *finding = rule_report(
        out, access, name, "failed for want of %s, which is in %s and not on the action's PATH",
        name, folder);
    finding->fix = arena_printf(evidence->arena,
                                "call it as %s, declare it as a tool, or add %s with "
                                "--action_env=PATH=...",
                                program, folder);
    rule_claim(out, CLAIM_FILE_NAME, name);
    return true;
}

bool judge_missing_host_file(const Evidence *evidence, Reporter *out,
                             const Observation *observation)
{
    const Access *access = observation->access;
    if (access->error != ENOENT || observation->location.zone < ZONE_TOOLCHAIN ||
        table_find(&evidence->host_paths, access_path(access)))
        return false;
    const Access *script = script_that_needs(evidence, observation);
    if (script) {
        report(evidence, out, access,
               arena_printf(evidence->arena, "%s's interpreter", path_name(script->requested)),
               access->requested);
        return true;
    }
    bool library = path_is_shared_library(access->requested);
    if (!library && !access_seeks_program(access))
        return false;
    const char *name = name_in_output(evidence, observation);
    if (!name)
        return false;
    /* A program that is there fails with ENOENT too, if its interpreter is not. */
    if (access->type != ACCESS__TYPE__FILE)
        report(evidence, out, access, library ? "the shared library" : "the program", name);
    return true;
}

const char *rule_absent_program(const Evidence *evidence)
{
    const Trace *trace = evidence->record->trace;
    for (size_t i = trace->n_accesses; i-- > 0;) {
        const Access *access = trace->accesses[i];
        const char *name = path_name(access->requested);
        if (access_missed(access) && access_seeks_program(access) &&
            layout_zone(evidence->layout, access->requested) >= ZONE_TOOLCHAIN &&
            !evidence_found_file(evidence, name, 0) && rule_is_set_already(evidence, access, name))
            return name;
    }
    return NULL;
}
