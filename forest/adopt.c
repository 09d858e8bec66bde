#include "forest/inputs.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/path.h"
#include "bazel/client/folders.h"
#include "bazel/names/exec_root.h"

/*
 * A sandbox is usually OUTPUT_BASE/sandbox/STRATEGY/N. With --sandbox_base it is elsewhere, and the
 * targets of its links show where the shared execroot is.
 */
static const char *guess_exec_root(Arena *arena, const char *forest, const Inputs *found)
{
    const char *tail = arena_printf(arena, "/" BAZEL_EXEC_ROOTS "/%s", path_name(forest));
    const char *base = path_parent(arena, path_parent(arena, exec_root_base(arena, forest)));
    const char *usual = arena_printf(arena, "%s%s", path_parent(arena, base), tail);
    if (string_equal(path_name(base), "sandbox") && access(usual, F_OK) == 0)
        return usual;
    FOR_EACH (const Input *input, *found) {
        const char *source = input->origin_case == INPUT__ORIGIN_SOURCE ? input->source : "";
        const char *at = strstr(source, tail);
        if (at && at[strlen(tail)] == '/' && !path_beneath(source, forest))
            return arena_bytes(arena, source, at - source + strlen(tail));
    }
    return NULL;
}

/* Says where an input comes from as a spec would, so that the Action outlasts the forest. */
static void trace_source(Arena *arena, const char *forest, const char *exec_root, Input *input)
{
    const char *name = path_beneath(input->source, exec_root);
    struct stat status;
    if (path_beneath(input->source, forest) && file_exists_in(arena, exec_root, input->path)) {
        name = input->path; /* a hard link or a copy, in the hermetic mode */
    } else if (!name && path_beneath(input->source, forest) && stat(input->source, &status) == 0 &&
               status.st_size == 0) {
        input->origin_case = INPUT__ORIGIN_CONTENT;
        input->content = (ProtobufCBinaryData){0};
    }
    if (name && string_equal(name, input->path))
        input->origin_case = INPUT__ORIGIN__NOT_SET;
    else if (name && *name)
        input->source = name;
}

int forest_adopt(Arena *arena, const char *forest, const char *exec_root, Action *action,
                 Inputs *folders, Error *error)
{
    Inputs found = {0};
    if (scan_forest(arena, forest, &found, error) < 0)
        return -1;
    exec_root = exec_root ?: guess_exec_root(arena, forest, &found);
    if (!exec_root)
        return error_set(error, ENOENT, "nothing in %s tells where Bazel's execroot is", forest);
    bazel_locate_action(arena, exec_root, action);

    action->inputs = found.items;
    action->n_inputs = 0;
    FOR_EACH (Input *input, found) {
        if (input->origin_case == INPUT__ORIGIN_SOURCE)
            trace_source(arena, forest, exec_root, input);
        if (input->directory)
            LIST_ADD(arena, folders, input);
        else
            action->inputs[action->n_inputs++] = input;
    }
    return 0;
}
