#include "audit/remote/copied_tools.h"

#include "base/file.h"
#include "diagnosis/access.h"
#include "diagnosis/knowledge/names.h"
#include "diagnosis/layout.h"
#include "diagnosis/programs.h"

/* Where this machine has an input, if that is outside the tree; or NULL. */
static const char *original_of(const Layout *layout, const Input *input)
{
    Arena *arena = layout->arena;
    const char *source = input ? input_source(input) : NULL;
    if (!source)
        return NULL;
    const char *real =
        path_resolve(arena, path_join(arena, layout->record->action->exec_root, source));
    return layout_zone(layout, real) == ZONE_TREE ? NULL : real;
}

static bool is_copy_of_system_program(const Layout *layout, Programs *programs, int64_t process)
{
    FOR_EACH (const Access *executable, programs_executables(programs, process)) {
        const char *original = original_of(layout, layout_entrance(layout, executable));
        if (original && path_is_of_system(original))
            return true;
    }
    return false;
}

/* The loader missed $ORIGIN/../NAME, which the original has, but which lies outside the copy. */
static bool was_left_behind(const Layout *layout, const Access *miss)
{
    Arena *arena = layout->arena;
    const char *path = layout_exec_path(layout, miss->requested);
    const char *climb = path ? strstr(path, "/../") : NULL;
    if (!climb)
        return false;
    const char *origin = arena_bytes(arena, path, climb - path);
    size_t count;
    Input *const *inputs = layout_inputs_beneath(layout, origin, &count);
    FOR_EACH_IN (const Input *input, inputs, count) {
        if (!string_equal(path_parent(arena, input->path), origin))
            continue;
        const char *original = original_of(layout, input);
        return original && file_exists_in(arena, path_parent(arena, original), climb + 1);
    }
    return false;
}

/* For each library that was read, `number` says whether any other program read it. */
static Table sort_libraries(Arena *arena, const Record *record)
{
    Layout layout = layout_of(arena, record);
    Programs *programs = programs_new(arena, record, NULL);
    Table libraries = {0}, left_behind = {0};
    FOR_EACH_OF (const Access *access, record->trace, accesses) {
        if (!path_is_shared_library(access->requested))
            continue;
        const char *key =
            arena_printf(arena, "%u %s", access->process, path_name(access->requested));
        if (access_missed(access) && was_left_behind(&layout, access))
            table_add(arena, &left_behind, key);
        else if (access_read(access))
            table_insert(arena, &libraries, access_path(access), NULL)->number |=
                !table_find(&left_behind, key) &&
                !is_copy_of_system_program(&layout, programs, access->process);
    }
    return libraries;
}

void copied_tools_excuse_libraries(Arena *arena, Record *record)
{
    const HostInventory *owners = record->survey->owners;
    if (!owners)
        return;
    Table libraries = sort_libraries(arena, record);
    FOR_EACH_OF (HostPackage *package, owners, packages) {
        size_t kept = 0;
        for (size_t j = 0; j < package->n_files; j++) {
            const TableEntry *library = table_find(&libraries, package->files[j]);
            if (!library || library->number || !*package->version)
                package->files[kept++] = package->files[j];
        }
        package->n_files = kept;
    }
}
