#include "diagnosis/survey/host/view.h"

#include "diagnosis/access.h"
#include "diagnosis/survey/host/roots.h"

static bool is_of_host(const Layout *layout, const char *path)
{
    return layout_zone(layout, path) >= ZONE_TOOLCHAIN;
}

/* The names by which a Record read files of the host, except those that are `known`. */
static Strings new_names(Arena *arena, const Table *known, const Record *record)
{
    Layout layout = layout_of(arena, record);
    Strings found = {0};
    FOR_EACH_OF (const Access *access, record->trace, accesses) {
        FOR_EACH (const char *name, STRINGS(access->requested, access->resolved)) {
            if (!access_read(access) || !*name || table_find(known, name) ||
                !is_of_host(&layout, name))
                continue;
            /* An input is staged wherever its source lies, and the workspace is never a root. */
            if (!layout_route(&layout, access) && is_of_host(&layout, access_path(access)) &&
                !layout_is_new(&layout, access_path(access)))
                strings_add(arena, &found, name);
        }
    }
    return found;
}

void host_view_learn(Arena *arena, HostView *view, const Record *record)
{
    if (record->remote)
        return;
    SCOPED_ARENA Arena scratch = arena_like(arena);
    const Action *action = record->action;
    Strings sources = STRINGS(action->workspace, action->output_base);
    inventory_note(arena, &view->files, record);

    Table *known = action->fetch ? &view->fetched : &view->paths;
    FOR_EACH (const char *name, new_names(&scratch, known, record))
        if (table_add(arena, known, name) && !action->fetch)
            host_roots_add(arena, &view->roots, name, record->home, &sources);
}

void host_view_settle(Arena *arena, HostView *view)
{
    view->inventory = inventory_take(arena, &view->files);
    view->index = inventory_index(arena, view->inventory);
}

bool host_view_knows(Arena *scratch, const HostView *view, const Record *record)
{
    const Table *known = record->action->fetch ? &view->fetched : &view->paths;
    return record->remote || new_names(scratch, known, record).count == 0;
}
