/* The rule about an input that is there, but under another name, path or mode than is wanted. */
#include "diagnosis/rules/rule.h"

enum {
    STATUS_CANNOT_RUN = 126 /* of a shell */
};

static bool report_mode(const Evidence *evidence, Reporter *out, const Observation *observation)
{
    const Access *access = observation->access;
    if (access->operation != ACCESS__OPERATION__EXEC || access->error != EACCES ||
        access->type == ACCESS__TYPE__FOLDER)
        return false;
    const Input *input = layout_entrance(evidence->layout, access);
    bool is_fatal = evidence->record->outcome->command_exit_code == STATUS_CANNOT_RUN ||
                    evidence_output_says(evidence, "permission denied") ||
                    evidence_output_says(evidence, "EACCES");
    if (!input || input->directory || !is_fatal)
        return false;
    const char *name = layout_input_name(evidence->layout, input);
    rule_report(out, access, name, "failed to run its input %s, which is not executable", name)
        ->fix = exec_path_within_external(name)
                    ? "chmod +x it in its repository rule, as with patch_cmds"
                    : "chmod +x it, and commit that mode; or run it through its interpreter";
    return true;
}

/* "libz.so.1" and "libz.so" are names of one library. */
static bool is_same_library(const char *a, const char *b)
{
    const char *end = strstr(a, ".so");
    return end && path_is_shared_library(b) && strncmp(a, b, end + strlen(".so") - a) == 0;
}

/* The loader asks for a library by its soname, whatever the file was called that was linked. */
bool judge_misplaced_library(const Evidence *evidence, Reporter *out,
                             const Observation *observation)
{
    const Action *action = evidence->record->action;
    const char *name = path_name(observation->access->requested);
    if (!access_missed(observation->access) || !path_is_shared_library(name) ||
        !mentions_as_absent(evidence_mentions(evidence), name) ||
        evidence_found(evidence, name, 0).count)
        return false;
    const Input *best = NULL;
    FOR_EACH_OF (const Input *input, action, inputs) {
        const char *other = path_name(input->path);
        if (is_same_library(name, other) && (!best || string_equal(name, other)))
            best = input;
    }
    if (!best || rule_claimed(out, CLAIM_FILE_NAME, name))
        return best != NULL;

    const char *source = layout_input_name(evidence->layout, best);
    bool has_name = string_equal(path_name(best->path), name);
    Finding *finding =
        rule_report(out, observation->access, source,
                    "failed for want of %s, although it has the input %s", name, source);
    finding->fix =
        has_name
            ? arena_printf(evidence->arena, "put %s in the program's rpath, or in LD_LIBRARY_PATH",
                           path_parent(evidence->arena, best->path))
            : arena_printf(evidence->arena, "declare the library under its soname, %s", name);
    rule_claim(out, CLAIM_FILE_NAME, name);
    return true;
}

static bool report_empty_folder(const Evidence *evidence, Reporter *out,
                                const Observation *observation)
{
    const Survey *survey = evidence->record->survey;
    const Twin *twin =
        twin_at(survey->empty_folders, survey->n_empty_folders, observation->access->requested);
    if (!twin || rule_is_for_scratch(evidence, observation))
        return false;
    rule_report(out, observation->access, twin->name,
                "failed for want of the folder %s, which is empty, so Bazel leaves it out",
                twin->name)
        ->fix =
        "put a file in it, pass an archive, or make the folder in the command that needs it";
    return true;
}

bool judge_misplaced_input(const Evidence *evidence, Reporter *out, const Observation *failure)
{
    return report_mode(evidence, out, failure) || report_empty_folder(evidence, out, failure);
}

/* The one input that a path would name if it started in another folder; or NULL. */
static const Input *input_spelt(const Evidence *evidence, const char *spelling)
{
    const Action *action = evidence->record->action;
    const Input *found = NULL;
    while (string_after(spelling, "../"))
        spelling += strlen("../");
    FOR_EACH_OF (const Input *input, action, inputs) {
        if (!string_equal(path_name(input->path), path_name(spelling)))
            continue;
        const char *source = layout_input_name(evidence->layout, input);
        const char *short_path = exec_path_within_configuration(source) ?: source;
        if (!path_ends_with(input->path, spelling) && !path_ends_with(spelling, short_path))
            continue;
        if (found && !string_equal(layout_input_name(evidence->layout, found), source))
            return NULL;
        found = found ?: input;
    }
    return found;
}

static bool report_other_path(const Evidence *evidence, Reporter *out, const Access *access,
                              const char *spelling)
{
    const Input *input = input_spelt(evidence, spelling);
    if (!input || evidence_followed(evidence, input))
        return false;
    const char *name = layout_input_name(evidence->layout, input);
    const char *asked = *spelling == '/' ? layout_display(evidence->layout, spelling) : spelling;
    Finding *finding = rule_report(out, access, name,
                                   "failed for want of %s, which may be its input %s", asked, name);
    finding->fix = arena_printf(evidence->arena,
                                "spell the path so that it leads to %s, or change the search path "
                                "or the working directory",
                                exec_path_within_runfiles(input->path) ?: input->path);
    rule_mark_guess(out, finding);
    return true;
}

static void report_from_root(const Evidence *evidence, Reporter *out, const Access *access,
                             const Twin *twin)
{
    const char *path = layout_display(evidence->layout, access->requested);
    Finding *finding =
        rule_report(out, access, twin->name,
                    "failed for want of %s, a path from the workspace's root", twin->name);
    finding->via = arena_printf(evidence->arena, "another working directory, as %s", path);
    finding->fix = "declare the file, and find it through runfiles or $(location ...)";
    rule_mark_guess(out, finding);
}

bool judge_other_path(const Evidence *evidence, Reporter *out, const Observation *miss)
{
    const Access *access = miss->access;
    const Mentions *mentions = evidence_mentions(evidence);
    if (!rule_may_guess(out) || !access_missed(access) ||
        !mentions_as_absent(mentions, path_name(access->requested)) ||
        layout_is_output(evidence->layout,
                         layout_locate(evidence->layout, access->requested).name) ||
        rule_is_for_scratch(evidence, miss))
        return false;
    const char *spelling = mentions_path(mentions, access->requested);
    if (!spelling || evidence_found_file(evidence, spelling, miss->index + 1))
        return false;
    if (report_other_path(evidence, out, access, spelling))
        return true;
    const Survey *survey = evidence->record->survey;
    const Twin *twin =
        twin_at(survey->files_from_root, survey->n_files_from_root, access->requested);
    if (twin)
        report_from_root(evidence, out, access, twin);
    return twin != NULL;
}

/* Python and javac go by listings, so only their complaints say which module they lack. */
void review_other_module_paths(const Evidence *evidence, Reporter *out)
{
    Table tools = {0};
    for (size_t i = 0; rule_may_guess(out) && i < evidence->record->trace->n_processes; i++) {
        const Access *access = access_standing_for(evidence->arena, i);
        bool is_new;
        table_insert_number(evidence->scratch, &tools, (uintptr_t)evidence_tool(evidence, access),
                            &is_new);
        Strings files = is_new ? rule_missing_modules(evidence, access) : (Strings){0};
        FOR_EACH (const char *file, files)
            if (report_other_path(evidence, out, access, file))
                return;
    }
}
