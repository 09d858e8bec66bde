#include "audit/investigate/kept.h"

#include <fcntl.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "bazel/names/exec_root.h"
#include "forest/inputs.h"
#include "spawn/policy/drop_in.h"

enum {
    LONGEST_DEBUG_LOG = 64 << 20
};

const char *kept_find_forest(Arena *arena, const char *path)
{
    path = path_absolute(arena, path, &(Error){0});
    if (!path)
        return NULL;
    path = path_resolve(arena, path);
    if (string_equal(path_name(path), BAZEL_EXEC_ROOTS))
        path = path_parent(arena, path);
    const char *sandbox = exec_root_base(arena, path) ?: path;
    const char *roots = path_join(arena, sandbox, BAZEL_EXEC_ROOTS);
    Strings names = folder_names(arena, AT_FDCWD, roots);
    /* An output base has the same shape. */
    if (!names.count || file_exists_in(arena, sandbox, "DO_NOT_BUILD_HERE"))
        return NULL;
    return sandbox == path ? path_join(arena, roots, names.items[0]) : path;
}

const char *kept_record_path(Arena *arena, const char *forest)
{
    const char *path = path_join(arena, exec_root_base(arena, forest), "record");
    return access(path, F_OK) == 0 ? path : NULL;
}

/* A line is "TIME: FILE:LINE: MESSAGE". */
static void read_line(Arena *arena, char *line, SandboxCall *call, Outcome *outcome)
{
    for (int field = 0; field < 2; field++) {
        char *end = strstr(line, ": ");
        if (!end)
            return;
        line = end + strlen(": ");
    }
    const char *rest;
    char *arrow;
    if ((rest = string_after(line, "writable: "))) {
        strings_add(arena, &call->writable, rest);
    } else if ((rest = string_after(line, "tmpfs: "))) {
        strings_add(arena, &call->tmpfs, rest);
    } else if ((rest = string_after(line, "bind mount: ")) && (arrow = strstr(line, " -> "))) {
        *arrow = '\0';
        strings_add(arena, &call->bind_sources, rest);
        strings_add(arena, &call->bind_targets, arrow + strlen(" -> "));
    } else if ((rest = string_after(line, "Netns is "))) {
        call->loopback = !string_equal(rest, "0");
    } else if ((rest = string_after(line, "child exited normally with code "))) {
        outcome->exit_code = outcome->command_exit_code = strtol(rest, NULL, 10);
    }
}

int kept_read(Arena *arena, const char *forest, const char *exec_root, Record *record, Error *error)
{
    Inputs folders = {0};
    if (forest_adopt(arena, forest, exec_root, record->action, &folders, error) < 0)
        return -1;
    Presentation *presentation = record->presentation;
    presentation->method = PRESENTATION__METHOD__ADOPTED;
    presentation->sandbox = exec_root_base(arena, forest);
    presentation->kept = true;
    presentation->exec_root = forest;
    presentation->entries = record->action->n_inputs;
    FIELD_SET(presentation, members, folders);

    /* Only linux-sandbox writes one. */
    const char *path = path_join(arena, presentation->sandbox, "debug.out");
    Text log;
    if (file_read(arena, path, LONGEST_DEBUG_LOG, &log, error) < 0)
        return error->code == ENOENT ? 0 : -1;
    SandboxCall call = {.directory = forest};
    for (char *rest = log.bytes, *line; (line = strsep(&rest, "\n"));)
        read_line(arena, line, &call, record->outcome);
    Settings settings = drop_in_settings(arena, &call);
    record->confinement = settings_confine(&settings);
    return 0;
}
