/* The rule about programs, interpreters and shared libraries that the host does not have. */
#include "diagnosis/rules/rule.h"

enum {
    STATUS_NOT_FOUND = 127 /* of a shell, and of the dynamic loader */
};

/* When an interpreter or a loader is absent, the exec of what names it fails too. */
static const Access *script_that_needs(Evidence *evidence, const Observation *observation)
{
    size_t index = observation->index;
    const Access *before = evidence_step(evidence, observation, &index, -1);
    bool is_script =
        before && before->operation == ACCESS__OPERATION__EXEC &&
        observation->access->operation == ACCESS__OPERATION__EXEC &&
        !string_equal(path_name(before->requested), path_name(observation->access->requested));
    return is_script && (evidence_declared(evidence, before) || before->type == ACCESS__TYPE__FILE)
               ? before
               : NULL;
}

static bool seeks_program(Arena *arena, const Access *access)
{
    const char *folder = path_name(path_parent(arena, access->requested));
    return access->operation == ACCESS__OPERATION__EXEC || string_equal(folder, "bin") ||
           string_equal(folder, "sbin");
}

static bool was_found(Evidence *evidence, const char *name)
{
    Occurrences same_name = evidence_found(evidence, name);
    for (size_t i = 0; i < same_name.count; i++)
        if (evidence_access(evidence, same_name.items[i])->type != ACCESS__TYPE__FOLDER)
            return true;
    return false;
}

/* A script may discard the shell's complaint. Status 127 straight after the miss still tells. */
static bool ended_the_action(const Evidence *evidence, const Observation *observation)
{
    return evidence->record->outcome->command_exit_code == STATUS_NOT_FOUND &&
           observation->index + 1 == evidence->record->trace->n_accesses;
}

/* How it was asked for: by its whole path, or by a name that was searched for. NULL if unnamed. */
static const char *name_in_output(Evidence *evidence, const Observation *observation)
{
    const Mentions *mentions = evidence_mentions(evidence);
    const char *path = observation->access->requested, *name = path_name(path);
    if (was_found(evidence, name)) {
        bool named = strstr(mentions->text.bytes, path) && mentions_as_absent(mentions, name);
        return named ? path : NULL;
    }
    const char *spelling =
        mentions_as_absent(mentions, name) ? mentions_path(mentions, path) : NULL;
    if (spelling)
        return spelling == name ? name : path;
    return ended_the_action(evidence, observation) ? name : NULL;
}

static void report(Evidence *evidence, const Access *access, const char *what, const char *path)
{
    if (!table_add(evidence->arena, &evidence->missed_names, path_name(path)))
        return;
    const char *shown = *path == '/' ? layout_display(evidence->layout, path) : path;
    Finding *finding = rule_report(evidence, access, shown,
                                   "failed for want of %s %s, which the host lacks", what, shown);
    finding->fix = "declare it as a tool or in a toolchain, or install it on every machine";
}

bool judge_missing_host_file(Evidence *evidence, const Observation *observation)
{
    const Access *access = observation->access;
    if (access->error != ENOENT || observation->location.zone < ZONE_TOOLCHAIN ||
        table_find(&evidence->host_paths, access_path(access)))
        return false;
    const Access *script = script_that_needs(evidence, observation);
    if (script) {
        report(evidence, access,
               arena_printf(evidence->arena, "%s's interpreter", path_name(script->requested)),
               access->requested);
        return true;
    }
    bool library = path_is_shared_library(access->requested);
    if (!library && !seeks_program(evidence->arena, access))
        return false;
    const char *name = name_in_output(evidence, observation);
    if (!name)
        return false;
    /* A program that is there fails with ENOENT too, if its interpreter is not. */
    if (access->type == ACCESS__TYPE__FILE)
        return true;
    report(evidence, access, library ? "the shared library" : "the program", name);
    return true;
}
