/* The rule about an input that is there, but under another name, path or mode than is wanted. */
#include "diagnosis/rules/rule.h"

enum {
    STATUS_CANNOT_RUN = 126 /* of a shell */
};

/* "libz.so.1" and "libz.so" are names of one library. */
static bool is_same_library(const char *a, const char *b)
{
    const char *end = strstr(a, ".so");
    return end && path_is_shared_library(b) && strncmp(a, b, end + strlen(".so") - a) == 0;
}

/* The loader asks for a library by its soname, whatever the file was called that was linked. */
bool judge_misplaced_library(const Evidence *evidence, Reporter *out, const Observation *miss)
{
    const char *name = path_name(miss->access->requested);
    if (!access_missed(miss->access) || !path_is_shared_library(name) ||
        !mentions_as_absent(evidence_mentions(evidence), name) ||
        evidence_found(evidence, name, 0).count)
        return false;
    const Input *best = NULL;
    FOR_EACH_OF (const Input *input, evidence->record->action, inputs) {
        const char *other = path_name(input->path);
        if (is_same_library(name, other) && (!best || string_equal(name, other)))
            best = input;
    }
    if (!best || !rule_claim(out, CLAIM_FILE_NAME, name))
        return best != NULL;

    const char *source = layout_input_name(evidence->layout, best);
    rule_report(out, miss->access, source, "failed for want of %s, although it has the input %s",
                name, source);
    if (string_equal(path_name(best->path), name))
        rule_fix(out, "put %s in the program's rpath, or in LD_LIBRARY_PATH",
                 path_parent(evidence->arena, best->path));
    else
        rule_fix(out, "declare the library under its soname, %s", name);
    return true;
}

bool judge_input_mode(const Evidence *evidence, Reporter *out, const Observation *failure)
{
    const Access *access = failure->access;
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
    rule_report(out, access, name, "failed to run its input %s, which is not executable", name);
    rule_fix(out, exec_path_within_external(name)
                      ? "chmod +x it in its repository rule, as with patch_cmds"
                      : "chmod +x it, and commit that mode; or run it through its interpreter");
    return true;
}

bool judge_empty_folder(const Evidence *evidence, Reporter *out, const Observation *miss)
{
    const Survey *survey = evidence->record->survey;
    const Twin *twin =
        twin_at(survey->empty_folders, survey->n_empty_folders, miss->access->requested);
    if (!twin || rule_is_for_scratch(evidence, miss))
        return false;
    rule_report(out, miss->access, twin->name,
                "failed for want of the folder %s, which is empty, so Bazel leaves it out",
                twin->name);
    rule_fix(out,
             "put a file in it, pass an archive, or make the folder in the command that needs it");
    return true;
}

/* The one input that a path would name if it started in another folder; or NULL. */
static const Input *input_spelt(const Evidence *evidence, const char *spelling)
{
    const Input *found = NULL;
    FOR_EACH_OF (const Input *input, evidence->record->action, inputs) {
        if (!string_equal(path_name(input->path), path_name(spelling)))
            continue;
        const char *source = layout_input_name(evidence->layout, input);
        if (!path_ends_with(input->path, spelling) &&
            !path_ends_with(spelling, path_without_configuration(source)))
            continue;
        if (found && !string_equal(layout_input_name(evidence->layout, found), source))
            return NULL;
        found = found ?: input;
    }
    return found;
}

static bool guess_other_path(const Evidence *evidence, Reporter *out, const Access *access,
                             const char *spelling)
{
    const Input *input = input_spelt(evidence, path_without_ups(spelling));
    if (!input || evidence_followed(evidence, input))
        return false;
    const char *name = layout_input_name(evidence->layout, input);
    const char *asked = *spelling == '/' ? layout_display(evidence->layout, spelling) : spelling;
    rule_report(out, access, name, "failed for want of %s, which may be its input %s", asked, name);
    rule_fix(out,
             "spell the path so that it leads to %s, or change the search path or the working "
             "directory",
             exec_path_within_runfiles(input->path) ?: input->path);
    rule_mark_guess(out);
    return true;
}

bool judge_other_path(const Evidence *evidence, Reporter *out, const Observation *miss)
{
    const Layout *layout = evidence->layout;
    const Survey *survey = evidence->record->survey;
    const char *path = miss->access->requested;
    if (!rule_may_guess(out) || !access_missed(miss->access) ||
        !mentions_as_absent(evidence_mentions(evidence), path_name(path)) ||
        layout_is_output(layout, layout_locate(layout, path).name) ||
        rule_is_for_scratch(evidence, miss))
        return false;
    const char *spelling = evidence_spelling(evidence, path);
    if (!spelling || evidence_found_file(evidence, spelling, miss->index + 1))
        return false;
    if (guess_other_path(evidence, out, miss->access, spelling))
        return true;
    const Twin *twin = twin_at(survey->files_from_root, survey->n_files_from_root, path);
    if (!twin)
        return false;
    rule_report(out, miss->access, twin->name,
                "failed for want of %s, a path from the workspace's root", twin->name);
    out->finding->via = arena_printf(evidence->arena, "another working directory, as %s",
                                     layout_display(layout, path));
    rule_fix(out, "declare the file, and find it through runfiles or $(location ...)");
    rule_mark_guess(out);
    return true;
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
            if (guess_other_path(evidence, out, access, file))
                return;
    }
}
