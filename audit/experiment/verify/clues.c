/* What helps to understand a difference, once its condition is known. */
#include "audit/experiment/verify/verifier.h"
#include "base/path.h"
#include "diagnosis/access.h"
#include "diagnosis/layout.h"
#include "diagnosis/redact.h"

enum {
    LONGEST_COMPLAINT = 200
};

/* Compilers say "error" first and explain afterwards. Most other tools end with the reason. */
static const char *find_reason(Arena *arena, const char *output)
{
    const char *last = "";
    FOR_EACH (const char *line, strings_split(arena, output, '\n')) {
        if (strcasestr(line, "error:"))
            return line;
        last = *line ? line : last;
    }
    return last;
}

const char *clues_complaint(const Verifier *verifier, const Rerun *a, const Rerun *b)
{
    Arena *arena = verifier->arena;
    const Rerun *failed = a->ending == RERUN_SUCCEEDED ? b : a;
    const char *line = redact_text(arena, verifier->record, find_reason(arena, failed->output));
    if (strlen(line) <= LONGEST_COMPLAINT)
        return line;
    return arena_printf(arena, "%.*s...", LONGEST_COMPLAINT, line);
}

/* From each real file to the Strings of the inputs through which it was read. */
static Table group_reads(Arena *arena, const Record *record)
{
    Layout layout = layout_of(arena, record);
    Table files = {0}, seen = {0};
    FOR_EACH_OF (const Access *access, record->trace, accesses) {
        const char *path =
            access_read(access) ? layout_exec_path(&layout, access->requested) : NULL;
        path = path ? path_normalize(arena, path) : NULL;
        if (!path || !layout_input_over(&layout, path) || !table_add(arena, &seen, path))
            continue;
        strings_add(arena, table_obtain(arena, &files, access_path(access), sizeof(Strings)), path);
    }
    return files;
}

Strings clues_aliases(const Verifier *verifier, const Rerun *with_files)
{
    Table files = group_reads(verifier->arena, verifier->record);
    Strings first = {0};
    FOR_EACH_ENTRY (entry, &files) {
        const Strings *paths = entry->value;
        if (paths->count < 2)
            continue;
        if (strstr(with_files->output, path_name(paths->items[0])))
            return *paths;
        first = first.count ? first : *paths;
    }
    return first;
}
