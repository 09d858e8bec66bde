#include "spawn/needs.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/path.h"
#include "bazel/names/exec_root.h"
#include "proto/presentation.h"

/* Up to this many inputs are each asked whether they are links, which costs little. */
enum {
    FEW_INPUTS = 256
};

typedef struct {
    Arena *arena;
    const Action *action;
    Table paths;
} Needs;

static void need(Needs *needs, const char *path)
{
    if (*path)
        table_add(needs->arena, &needs->paths, path);
}

static bool is_shown_anyway(const Needs *needs, const char *path)
{
    const char *folders[] = {needs->action->workspace, needs->action->exec_root,
                             needs->action->output_base};
    FOR_EACH_IN (const char *folder, folders, COUNT_OF(folders))
        if (path_beneath(path, folder) && !path_beneath("/tmp", folder))
            return true;
    return false;
}

/* A top-level entry of the execroot may be a link to a place that the private /tmp covers. */
static void need_if_elsewhere(Needs *needs, const char *path)
{
    const char *target = file_read_link(needs->arena, AT_FDCWD, path);
    if (!is_shown_anyway(needs, path) || (target && !is_shown_anyway(needs, target)))
        need(needs, path);
    else if (target && file_read_link(needs->arena, AT_FDCWD, target))
        need(needs, target);
}

/* The length of the part of a source that has a link of its own: "src", or "external/zlib". */
static size_t top_length(const char *source)
{
    const char *repository = exec_path_within_external(source);
    return strchrnul(repository ?: source, '/') - source;
}

/* A file directly in /tmp is shown alone, and any other with its folder. */
static void need_absolute(Needs *needs, const char *source, size_t folder_length)
{
    const char *folder = arena_bytes(needs->arena, source, folder_length);
    if (!is_shown_anyway(needs, folder))
        need(needs, !*folder || path_beneath("/tmp", folder) ? source : folder);
}

static void need_sources(Needs *needs, const Inputs *entries)
{
    Arena *arena = needs->arena;
    const char *exec_root = needs->action->exec_root, *last = "";
    size_t last_length = 0;
    FOR_EACH (const Input *entry, *entries) {
        const char *source = input_source(entry);
        if (!source)
            continue;
        const char *path =
            entries->count <= FEW_INPUTS ? path_join(arena, exec_root, source) : NULL;
        if (path && file_read_link(arena, AT_FDCWD, path))
            need(needs, path);
        size_t length =
            *source == '/' ? (size_t)(strrchr(source, '/') - source) : top_length(source);
        bool same_folder = length == last_length && memcmp(source, last, length) == 0;
        if (*source == '/' && !(same_folder && length > strlen("/tmp")))
            need_absolute(needs, source, length);
        else if (*source != '/' && !same_folder)
            need_if_elsewhere(needs,
                              path_join(arena, exec_root, arena_bytes(arena, source, length)));
        last = source;
        last_length = length;
    }
}

Table needs_find(const Launch *launch, const Record *record, const Inputs *entries)
{
    const Action *action = record->action;
    Needs needs = {.arena = launch->arena, .action = action};
    if (record->confinement->host == CONFINEMENT__HOST__ABSENT) {
        bool links_lead_out =
            !presentation_has_real_files(record->presentation) && !launch->options.root;
        FOR_EACH (const Input *entry, *entries)
            if (links_lead_out && input_source(entry))
                need(&needs, path_join(needs.arena, action->exec_root, input_source(entry)));
    } else if (launch->private_tmp) {
        FOR_EACH (const char *path,
                  STRINGS(action->workspace, action->output_base, action->exec_root, record->home))
            need(&needs, path);
        if (path_beneath(action->args[0], "/tmp"))
            need(&needs, action->args[0]);
        if (!record->confinement->hide_workspace)
            need_sources(&needs, entries);
    }
    return needs.paths;
}

Strings needs_tree_folders(Arena *arena, const Action *action)
{
    const char *candidates[] = {action->workspace, action->output_base, action->exec_root};
    Strings folders = {0};
    FOR_EACH_IN (const char *candidate, candidates, COUNT_OF(candidates))
        if (strlen(candidate) > 1 && !path_is_beneath_any(candidate, folders))
            strings_add(arena, &folders, candidate);
    return folders;
}
