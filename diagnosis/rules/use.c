#include "diagnosis/rules/use.h"

#include "diagnosis/access.h"
#include "diagnosis/knowledge/names.h"

static void note(InputUse *use, const char *exec_path, bool followed)
{
    Arena *arena = use->layout->arena;
    const Input *outer = exec_path ? layout_input_over(use->layout, exec_path) : NULL;
    if (!outer)
        return;
    table_add(arena, &use->seen, outer->path);
    const Input *input = outer->directory ? layout_input(use->layout, exec_path) : outer;
    if (followed && input)
        table_add(arena, &use->followed, layout_input_name(use->layout, input));
}

static void note_access(InputUse *use, const Access *access)
{
    const Layout *layout = use->layout;
    const char *target = layout_target(layout, access);
    if (*access->resolved) {
        const char *requested = layout_exec_path(layout, access->requested);
        if (requested && path_goes_up(requested))
            requested = path_normalize(layout->arena, requested);
        note(use, requested, !target || layout->traits->shares_exec_root);
        /* An executable may be a link to its script, which is then an input twice over. */
        if (requested && !target)
            table_add(layout->arena, &use->followed, layout_locate(layout, access->resolved).name);
    }
    note(use, target, access->type != ACCESS__TYPE__LINK && !access->no_follow);
    if (access_listed(access))
        table_add(layout->arena, &use->listed, layout_locate(layout, access_path(access)).name);
}

InputUse *use_of(const Layout *layout)
{
    const Record *record = layout->record;
    InputUse *use = ARENA_NEW(layout->arena, InputUse);
    use->layout = layout;
    for (size_t i = 0; i < record->trace->n_accesses; i++)
        if (record->trace->accesses[i]->error != ENOENT)
            note_access(use, record->trace->accesses[i]);

    for (size_t i = 0; record->survey && i < record->survey->n_touched; i++) {
        const Touched *touched = record->survey->touched[i];
        for (size_t j = 0; j < touched->n_inputs; j++)
            note(use, touched->inputs[j], true);
        /* The survey stops at the first input that explains a file, but runfiles repeat many. */
        if (touched->n_inputs)
            table_add(layout->arena, &use->followed,
                      layout_locate(layout, touched_file(touched)).name);
    }
    return use;
}

bool use_followed(const InputUse *use, const Input *input)
{
    return table_find(&use->followed, layout_input_name(use->layout, input));
}

static bool is_listed(const InputUse *use, const char *path)
{
    const char *name = path_name(path);
    size_t folder_length = name == path ? 0 : name - path - 1;
    return table_find_bytes(&use->listed, path, folder_length);
}

bool use_any(const InputUse *use, const Input *input)
{
    return use_followed(use, input) || table_find(&use->seen, input->path) ||
           is_listed(use, input->path) || is_listed(use, layout_input_name(use->layout, input));
}
