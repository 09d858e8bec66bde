/* The rule about programs, interpreters and shared libraries that the host does not have. */
#include "diagnosis/rules/rule.h"

enum {
    STATUS_NOT_FOUND = 127 /* of a shell, and of the dynamic loader */
};

/* If a missed file is an interpreter or a loader: the exec of the file that names it. */
static const Access *script_that_needs(const Evidence *evidence, const Observation *miss)
{
    Steps earlier = evidence_before(evidence, miss->index);
    if (!earlier.count || miss->access->operation != ACCESS__OPERATION__EXEC)
        return NULL;
    const Access *last = earlier.items[earlier.count - 1].access;
    bool is_script =
        last->operation == ACCESS__OPERATION__EXEC &&
        !string_equal(path_name(last->requested), path_name(miss->access->requested)) &&
        (evidence_declared(evidence, last) || last->type == ACCESS__TYPE__FILE);
    return is_script ? last : NULL;
}

/* A script may discard the shell's complaint, but status 127 right after a miss says as much. */
static bool ended_the_action(const Record *record, const Observation *miss)
{
    return record->outcome->command_exit_code == STATUS_NOT_FOUND &&
           miss->index + 1 == record->trace->n_accesses;
}

/* How the failure names a missed file: by its path, or by a name that was searched for; or NULL. */
static const char *name_in_output(const Evidence *evidence, const Observation *miss)
{
    const Mentions *mentions = evidence_mentions(evidence);
    const char *path = miss->access->requested, *name = path_name(path);
    bool called_absent = mentions_as_absent(mentions, name);
    if (evidence_found_file(evidence, name, 0))
        return called_absent && strstr(mentions->text.bytes, path) ? path : NULL;
    const char *spelling = called_absent ? mentions_path(mentions, path) : NULL;
    if (spelling)
        return spelling == name ? name : path;
    return ended_the_action(evidence->record, miss) ? name : NULL;
}

bool judge_program_off_path(const Evidence *evidence, Reporter *out, const Observation *miss)
{
    const char *name = path_name(miss->access->requested);
    FOR_EACH_OF (const char *program, evidence->record->survey, programs_off_path) {
        if (!string_equal(path_name(program), name) || !access_missed(miss->access) ||
            script_that_needs(evidence, miss) || name_in_output(evidence, miss) != name)
            continue;
        if (!rule_claim(out, CLAIM_FILE_NAME, name))
            return true;
        const char *folder = path_parent(evidence->arena, program);
        rule_report(out, miss->access, name,
                    "failed for want of %s, which is in %s and not on the action's PATH", name,
                    folder);
        rule_fix(out, "call it as %s, declare it as a tool, or add %s with --action_env=PATH=...",
                 program, folder);
        return true;
    }
    return false;
}

bool judge_missing_host_file(const Evidence *evidence, Reporter *out, const Observation *miss)
{
    const Access *access = miss->access;
    if (access->error != ENOENT || miss->location.zone < ZONE_TOOLCHAIN || miss->host)
        return false;
    const Access *script = script_that_needs(evidence, miss);
    const char *path = access->requested;
    bool library = path_is_shared_library(path);
    const char *what = library ? "the shared library" : "the program";
    if (script)
        what = arena_printf(evidence->arena, "%s's interpreter", path_name(script->requested));
    else
        path = library || access_seeks_program(access) ? name_in_output(evidence, miss) : NULL;
    if (!path)
        return false;
    /* A program that is there fails with ENOENT too, if its interpreter is not. */
    bool is_there = !script && access->type == ACCESS__TYPE__FILE;
    if (is_there || !rule_claim(out, CLAIM_FILE_NAME, path_name(path)))
        return true;
    const char *shown = *path == '/' ? layout_display(evidence->layout, path) : path;
    rule_report(out, access, shown, "failed for want of %s %s, which the host lacks", what, shown);
    rule_fix(out, "declare it as a tool or in a toolchain, or install it on every machine");
    return true;
}

const char *absent_program(const Evidence *evidence)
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
