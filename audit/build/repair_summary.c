/* What `audit --fix` says before each round, and at its end. */
#include "audit/build/repair_rounds.h"
#include "base/escape.h"
#include "diagnosis/fixes/edits.h"

enum {
    MOST_SHOWN = 20
};

void repair_announce(Arena *arena, const Frontend *frontend, RepairTrials trials)
{
    frontend_notice(frontend, arena, "trying %zu %s", trials.count,
                    trials.count == 1 ? "fix" : "fixes");
    Strings commands = edit_commands(arena, trials_edits(arena, (Strings){0}, trials));
    frontend_notice_some(frontend, arena, "  ", &commands);
}

static void describe_some(Text *out, const char *heading, Strings lines)
{
    if (lines.count)
        text_printf(out, "%s\n", heading);
    for (size_t i = 0; i < lines.count && i < MOST_SHOWN; i++)
        text_printf(out, "  %s\n", escape_for_display(out->arena, lines.items[i]));
    if (lines.count > MOST_SHOWN)
        text_printf(out, "  and %zu more\n", lines.count - MOST_SHOWN);
}

void repair_describe(RepairResult result, bool interrupted, Text *out)
{
    Arena *arena = out->arena;
    if (interrupted)
        text_add(out, "interrupted; the edits that were on trial are undone\n");
    strings_sort_unique(&result.files);
    strings_sort_unique(&result.outputs);
    const char *files = escape_for_display(arena, strings_join(arena, result.files, ", "));
    text_printf(out, "changed %s\n", result.edits.count ? files : "no BUILD file");
    FOR_EACH (const char *command, edit_commands(arena, result.edits))
        text_printf(out, "  %s\n", command);
    describe_some(out, "with what was absent before, these outputs have changed", result.outputs);
    describe_some(out, "could not mend", result.unmended);
    text_add_char(out, '\n');
}
