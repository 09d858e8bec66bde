/* What `audit --fix` says at its end. */
#include "audit/build/repair.h"
#include "base/escape.h"
#include "diagnosis/fixes/edits.h"

enum {
    MOST_SHOWN = 20
};

static const char *const refusals[] = {
    [REFUSAL_NO_CANDIDATE] = "no edit of this workspace's BUILD files is known to supply it",
    [REFUSAL_NOT_EDITABLE] = "its BUILD file or its rule cannot be edited",
    [REFUSAL_ANALYSIS] = "Bazel refused the edit",
    [REFUSAL_FINDING_STAYS] = "the edit did not help",
    [REFUSAL_BREAKS_ACTION] = "the edit made something else fail",
    [REFUSAL_CHANGES_OUTPUT] = "it read the file before, and yet the edit changed",
    [REFUSAL_STILL_FAILS] = "the edit was a guess, and the action still failed",
    [REFUSAL_BLOCKED] = "another failure keeps its action from running",
};

static void describe_changes(const RepairResult *result, Text *out)
{
    Arena *arena = out->arena;
    if (!result->edits.count) {
        text_add(out, "changed no BUILD file\n");
        return;
    }
    const char *files = strings_join(arena, result->files.items, result->files.count, ", ");
    text_printf(out, "changed %s\n", escape_for_display(arena, files));
    FOR_EACH (const char *edit, result->edits)
        text_printf(out, "  %s\n", edit_command(arena, edit));
}

static void describe_outputs(const Strings *outputs, Text *out)
{
    if (outputs->count)
        text_add(out, "with what was absent before, these outputs have changed\n");
    for (size_t i = 0; i < outputs->count && i < MOST_SHOWN; i++)
        text_printf(out, "  %s\n", escape_for_display(out->arena, outputs->items[i]));
    if (outputs->count > MOST_SHOWN)
        text_printf(out, "  and %zu more\n", outputs->count - MOST_SHOWN);
}

static void describe_unmended(const RepairResult *result, Text *out)
{
    Arena *arena = out->arena;
    if (result->unmended_count)
        text_add(out, "could not mend\n");
    for (size_t i = 0; i < result->unmended_count && i < MOST_SHOWN; i++) {
        const Unmended *unmended = &result->unmended[i];
        text_printf(out, "  %s needs %s: %s", escape_for_display(arena, unmended->label),
                    escape_for_display(arena, unmended->path), refusals[unmended->refusal]);
        if (unmended->refusal == REFUSAL_CHANGES_OUTPUT)
            text_printf(out, " %s", escape_for_display(arena, unmended->output));
        if (unmended->tried > 1)
            text_printf(out, " (%zu fixes were tried)", unmended->tried);
        text_add_char(out, '\n');
    }
    if (result->unmended_count > MOST_SHOWN)
        text_printf(out, "  and %zu more\n", result->unmended_count - MOST_SHOWN);
}

void repair_describe(const RepairResult *result, Text *out)
{
    if (result->interrupted)
        text_add(out, "interrupted; the edits that were on trial are undone\n");
    describe_changes(result, out);
    describe_outputs(&result->outputs, out);
    describe_unmended(result, out);
    text_add_char(out, '\n');
}
