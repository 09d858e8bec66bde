#include "audit/investigate/subject.h"

#include <sys/stat.h>

#include "audit/build/output_base.h"
#include "audit/frontend.h"
#include "audit/investigate/kept.h"
#include "base/path.h"
#include "bazel/client/folders.h"
#include "bazel/client/workspace.h"
#include "bazel/log/action.h"
#include "bazel/names/label.h"
#include "diagnosis/survey/survey.h"
#include "forest/inputs.h"
#include "proto/codec/message.h"
#include "proto/store/record_file.h"

static bool is_record(const char *path)
{
    return frame_peek(path, &(FrameHeader){0}) || string_ends_with(path, RECORD_SUFFIX) ||
           string_equal(path_name(path), "record");
}

/* As on Bazel's command line, ":name" and "sub:name" start at the working directory. */
static int make_label_absolute(Arena *arena, const char **label, Error *error)
{
    if (label_parse(arena, *label, &(Label){0}) || !strchr(*label, ':'))
        return 0;
    const char *workspace = workspace_find_here(arena);
    if (!workspace)
        return error_set(error, ENOENT, "%s is a relative label, and this is no workspace", *label);
    const char *folder = path_absolute(arena, label_package(arena, *label), error);
    if (!folder)
        return -1;
    *label = label_format(
        arena, &(Label){"", path_beneath(folder, workspace) ?: folder, label_name(*label)});
    return 0;
}

/* Returns the member of `named` that the operand is for, or NULL. */
static const char **place_of_operand(Arena *arena, const char *operand, SubjectNames *named,
                                     Error *error)
{
    struct stat status;
    bool exists = stat(operand, &status) == 0;
    bool is_file = exists && S_ISREG(status.st_mode);
    /* "//usr" is a label, although the kernel would take it for /usr. */
    if (string_after(operand, "//") && !is_file)
        return &named->selection.label;
    if (!exists && (*operand == '@' || strchr(operand, ':')))
        return &named->selection.label;
    if (!exists)
        return error_errno_null(error, "%s is no label (//package:name), and no file", operand);
    if (S_ISDIR(status.st_mode))
        return kept_find_forest(arena, operand) ? &named->forest : &named->records;
    /* A pipe can be read only once, so it is not looked into. */
    return is_file && is_record(operand) ? &named->record : &named->execution_log;
}

static int sort_operand(Arena *arena, const char *operand, SubjectNames *named, Error *error)
{
    const char **place = place_of_operand(arena, operand, named, error);
    if (!place)
        return -1;
    if (*place)
        return error_set(error, EINVAL, "%s and %s are two of a kind; name only one", *place,
                         operand);
    *place = place == &named->forest ? kept_find_forest(arena, operand) : operand;
    return 0;
}

static int locate(Arena *arena, const SubjectNames *named, Action *action, const char *cure,
                  Error *error)
{
    const char *exec_root = named->exec_root ?: bazel_find_exec_root(arena);
    if (!exec_root)
        return error_set(error, ENOENT,
                         "found no Bazel workspace with a build here; run this in one, or give %s",
                         cure);
    if (access(exec_root, X_OK) < 0)
        return error_errno(error, "the execroot %s", exec_root);
    bazel_locate_action(arena, exec_root, action);
    return 0;
}

static int from_log(Arena *arena, const SubjectNames *named, Subject *subject, Error *error)
{
    subject->spawn =
        select_spawn(arena, &named->selection, named->execution_log, named->forest, error);
    if (!subject->spawn)
        return -1;
    Action *action = subject->record->action;
    if (!named->forest &&
        locate(arena, named, action, "--exec-root \"$(bazel info execution_root)\"", error) < 0)
        return -1;
    logged_fill_action(arena, subject->spawn, action);
    Outcome *outcome = subject->record->outcome;
    if (!subject_is_recorded(subject))
        outcome->exit_code = outcome->command_exit_code = subject->spawn->exit_code;
    return 0;
}

/* Unless a folder is named: those of the workspace's latest audit, and of its everyday builds. */
static int list_folders(Arena *arena, const SubjectNames *named, Strings *out, Error *error)
{
    if (named->records) {
        strings_add(arena, out, named->records);
        return 0;
    }
    const char *workspace = named->exec_root ? NULL : workspace_find_here(arena);
    const char *audited = workspace ? audit_base_find_last_records(arena, workspace) : NULL;
    if (audited)
        strings_add(arena, out, audited);
    Action action = ACTION__INIT;
    if (locate(arena, named, &action, "--records DIR", error) < 0)
        return audited ? 0 : -1;
    const char *built = bazel_records_folder(arena, &action);
    if (access(built, F_OK) == 0)
        strings_add(arena, out, built);
    if (out->count)
        return 0;
    return error_set(error, ENOENT,
                     "no build has left Records in %s; give --records DIR, or --execution-log "
                     "FILE for a build without Spinney",
                     built);
}

static int find_sources(Arena *arena, Strings operands, SubjectNames *named, Error *error)
{
    FOR_EACH (const char *operand, operands)
        if (sort_operand(arena, operand, named, error) < 0)
            return -1;
    if (named->exec_root) {
        if (!(named->exec_root = path_absolute(arena, named->exec_root, error)))
            return -1;
        named->exec_root = path_resolve(arena, named->exec_root);
    }

    Selection *selection = &named->selection;
    if (selection->label && make_label_absolute(arena, &selection->label, error) < 0)
        return -1;
    bool selects = selection->label || selection->mnemonic || selection->output || selection->pick;
    bool from_bazel = named->forest || named->execution_log; /* these two may go together */
    int sources = (named->record != NULL) + (named->records != NULL) + from_bazel;
    bool names_one_action = named->record || (named->forest && !named->execution_log);
    if (sources == 0 && !selects)
        return error_misused(error, "name a Record, a label, a kept sandbox or an execution log");
    if (sources > 1 || (selects && names_one_action))
        return error_misused(error, "the action is named in more than one way");
    if (named->forest)
        named->record = kept_record_path(arena, named->forest);
    if (named->record || from_bazel)
        return 0;
    Strings folders = {0};
    if (list_folders(arena, named, &folders, error) == 0)
        named->record = select_record(arena, selection, &folders, error);
    return named->record ? 0 : -1;
}

Subject *subject_find(Arena *arena, Strings operands, SubjectNames *named, Error *error)
{
    if (find_sources(arena, operands, named, error) < 0)
        return NULL;
    Subject *subject = ARENA_NEW(arena, Subject);
    subject->forest = named->forest;
    subject->origin = named->record ?: named->forest ?: named->execution_log;
    if (named->record) {
        if (!(subject->record = record_read(arena, named->record, error)))
            return NULL;
    } else {
        subject->record = record_new(arena, message_new(arena, &action__descriptor));
        subject->record->spinney_version = ""; /* Spinney did not run it */
        if (named->forest &&
            kept_read(arena, named->forest, named->exec_root, subject->record, error) < 0)
            return NULL;
    }
    if (named->execution_log && from_log(arena, named, subject, error) < 0)
        return NULL;
    /* The diagnosis looks inputs up by their order. */
    Action *action = subject->record->action;
    inputs_sort(arena, &(Inputs){action->inputs, action->n_inputs});
    return subject;
}

Strings subject_changed_inputs(Arena *arena, const Subject *subject)
{
    if (subject->spawn)
        return logged_changed_inputs(arena, subject->spawn, subject->record->action);
    Strings changed = survey_changed_inputs(arena, subject->record);
    for (size_t i = 0; i < changed.count; i++)
        changed.items[i] = arena_printf(arena, "%s has changed", changed.items[i]);
    return changed;
}
