#include "diagnosis/report/host_view.h"

#include "diagnosis/access.h"
#include "diagnosis/layout.h"
#include "diagnosis/report/host_roots.h"

static bool is_new_to(const HostView *view, const Layout *layout, const char *path)
{
    return *path && !table_find(&view->paths, path) &&
           layout_locate(layout, path).zone >= ZONE_TOOLCHAIN;
}

void host_view_learn(Arena *arena, HostView *view, const Record *record)
{
    SCOPED_ARENA Arena scratch = arena_like(arena);
    Layout layout = layout_of(&scratch, record);
    inventory_note(arena, &view->files, record);
    for (size_t i = 0; i < record->trace->n_accesses; i++) {
        const Access *access = record->trace->accesses[i];
        const char *paths[] = {access->requested, access->resolved};
        for (size_t j = 0; j < COUNT_OF(paths) && access_read(access); j++) {
            if (!is_new_to(view, &layout, paths[j]))
                continue;
            table_add(arena, &view->paths, paths[j]);
            /* A way in through the host that ends in the workspace is a finding, not a root. */
            if (layout_locate(&layout, access_path(access)).zone >= ZONE_TOOLCHAIN)
                host_roots_add(arena, &view->roots, paths[j], record->home);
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
    for (size_t i = 0; i < record->trace->n_accesses; i++) {
        const Access *access = record->trace->accesses[i];
        if (access_read(access) && (is_new_to(view, &layout, access->requested) ||
                                    is_new_to(view, &layout, access->resolved)))
            return false;
    }
    return true;
}
