#include "diagnosis/survey/host/view.h"

#include "diagnosis/access.h"
#include "diagnosis/layout.h"
#include "diagnosis/survey/host/roots.h"

static bool is_of_host(const Layout *layout, const char *path)
{
    return layout_locate(layout, path).zone >= ZONE_TOOLCHAIN;
}

/* A name by which an access read the host's file, and which the view lacks; or NULL. */
static const char *new_name(const HostView *view, const Layout *layout, const Access *access)
{
    if (!access_read(access))
        return NULL;
    const char *names[] = {access->requested, access->resolved};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (!*names[i] || table_find(&view->paths, names[i]) || !is_of_host(layout, names[i]))
            continue;
        /* An input is staged wherever its source lies, and the workspace is never a root. */
        bool needed = !layout_route(layout, access) && is_of_host(layout, access_path(access));
        return needed ? names[i] : NULL;
    }
    return NULL;
}

void host_view_learn(Arena *arena, HostView *view, const Record *record)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Layout layout = layout_of(&scratch, record);
    const char *folders[] = {record->action->workspace, record->action->output_base};
    Strings sources = {folders, COUNT_OF(folders)};
    inventory_note(arena, &view->files, record);
    for (size_t i = 0; i < record->trace->n_accesses; i++) {
        for (const char *name; (name = new_name(view, &layout, record->trace->accesses[i]));) {
            table_add(arena, &view->paths, name);
            host_roots_add(arena, &view->roots, name, record->home, &sources);
        }
    }
}

void host_view_settle(Arena *arena, HostView *view)
{
    view->inventory = inventory_take(arena, &view->files);
    view->index = inventory_index(arena, view->inventory);
}

bool host_view_knows(Arena *scratch, const HostView *view, const Record *record)
{
    Layout layout = layout_of(scratch, record);
    for (size_t i = 0; i < record->trace->n_accesses; i++)
        if (new_name(view, &layout, record->trace->accesses[i]))
            return false;
    return true;
}
