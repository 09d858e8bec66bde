/*
 * The packages that own those files of the host that could be findings. Reading the package
 * database takes far longer than most actions, so it is first shown that a file is worth it.
 */
#include <glob.h>

#include "diagnosis/knowledge/libraries.h"
#include "diagnosis/survey/inspect.h"
#include "diagnosis/survey/surveyor.h"

enum {
    MOST_COPY_SEARCHES = 8
};

typedef struct {
    Suspect suspect;
    const char *library; /* its path within a library folder, or NULL */
} HostFile;

static bool was_put_there_by_hand(const Surveyor *surveyor, const char *path)
{
    const RemoteFacts *remote = surveyor->options->remote;
    if (!remote)
        return host_file_is_handmade(surveyor->arena, path);
    const RemoteFile *file = table_get(&remote->files, path);
    return file && file->handmade;
}

static void add_needed(const Surveyor *surveyor, const char *library, Table *names)
{
    const RemoteFacts *remote = surveyor->options->remote;
    const RemoteFile *file = remote ? table_get(&remote->files, library) : NULL;
    if (!remote)
        needed_libraries(surveyor->arena, library, names);
    else if (file)
        table_add_all(surveyor->arena, names, STRINGS_OF(file, needed));
}

static bool may_be_unowned(Surveyor *surveyor, const Access *access)
{
    const char *path = layout_host_path(&surveyor->layout, access_path(access));
    if (path_beneath(path, "/etc") || layout_was_opened_up(&surveyor->layout, access_path(access)))
        return false;
    if (path_is_of_system(path) && !was_put_there_by_hand(surveyor, path))
        return false;
    const Tool *tool = programs_tool(surveyor->programs, access->process);
    return !KNOWN_PATH(programs_any_tool(surveyor->programs), host_settings, path) &&
           !KNOWN_PATH(tool, harmless_probes, path);
}

/* Of the host's files, the survey keeps only inputs and what a link in the tree leads to. */
static Table touched_by_path(const Surveyor *surveyor)
{
    Table paths = {0};
    FOR_EACH_OF (const Touched *touched, surveyor->survey, touched)
        if (!*touched->output && layout_zone(&surveyor->layout, touched->path) != ZONE_TREE)
            table_add(surveyor->scratch, &paths, touched->path);
    return paths;
}

static HostFile *add_file(Surveyor *surveyor, Table *files, const char *path, bool matters)
{
    HostFile *file = table_obtain(surveyor->arena, files, path, sizeof(HostFile));
    file->suspect =
        (Suspect){.path = layout_host_path(&surveyor->layout, path), .matters = matters};
    return file;
}

/* Adds those that are inputs to Survey.touched. */
static void identify(Surveyor *surveyor, const Table *files)
{
    Suspects suspects = {0};
    FOR_EACH_ENTRY (entry, files)
        LIST_ADD(surveyor->scratch, &suspects, &((HostFile *)entry->value)->suspect);
    suspects_identify(surveyor, suspects);
    FOR_EACH_ENTRY (entry, files) {
        const HostFile *file = entry->value;
        if (file->suspect.inputs.count)
            survey_add_touched(surveyor, entry->key, entry->key, file->suspect.inputs);
    }
}

/* The first match beneath `root`, by its path from there; or NULL. A build asks only once. */
static const char *find_copy(const Surveyor *surveyor, const char *root, const char *folders,
                             const char *library)
{
    static const MemoType copies = {"library copy", 0};
    Arena *arena = surveyor->arena;
    const char *key = arena_printf(arena, "%s %s", folders, library);
    MemoEntry entry = {0};
    if (!memo_recall(arena, surveyor->options->memo, &copies, key, &entry)) {
        const char *pattern = arena_printf(arena, "%s/%s/%s", glob_escape(arena, root), folders,
                                           glob_escape(arena, library));
        glob_t matches;
        int code = glob(pattern, GLOB_BRACE, NULL, &matches);
        for (size_t i = 0; code == 0 && !entry.strings.count && i < matches.gl_pathc; i++) {
            const char *rest = path_beneath(matches.gl_pathv[i], root);
            if (rest && !string_after(rest, "bazel-"))
                strings_add(arena, &entry.strings, arena_string(arena, rest));
        }
        globfree(&matches);
        memo_keep(arena, surveyor->options->memo, &copies, key, &entry);
    }
    return entry.strings.count ? entry.strings.items[0] : NULL;
}

/* Looks where projects keep what they vendor or fetch, without walking the whole tree. */
static void look_for_copy(Surveyor *surveyor, const char *path, const char *library)
{
    const Action *action = surveyor->record->action;
    const char *root = action->workspace;
    const char *name = find_copy(surveyor, root, "{*,*/*,*/*/include,*/*/src}", library);
    if (!name && *action->output_base) {
        root = action->output_base;
        name = find_copy(surveyor, root, BAZEL_EXTERNAL "/{*,*/*}", library);
    }
    if (!name)
        return;
    TwinEntry entry = {ACCESS__TYPE__FILE, name, path_join(surveyor->scratch, root, name)};
    SURVEY_ADD(surveyor, library_copies, survey_new_twin(surveyor, path, entry));
}

static Table find_suspects(Surveyor *surveyor)
{
    Table touched = touched_by_path(surveyor), seen = {0}, files = {0}, indirect = {0};
    FOR_EACH_OF (const Access *access, surveyor->record->trace, accesses) {
        const char *path = access_path(access);
        if (!inventory_counts(&surveyor->layout, &touched, access) ||
            layout_zone(&surveyor->layout, path) != ZONE_HOST ||
            layout_is_new(&surveyor->layout, path))
            continue;
        const char *library = library_read(surveyor->programs, &surveyor->layout, access);
        if (library && path_is_shared_library(path))
            add_needed(surveyor, path, &indirect);
        /* What one library of the host needs comes with it, and is no second mistake. */
        if (library && !table_find(&indirect, library))
            add_file(surveyor, &files, path, !path_is_of_system(path))->library = library;
        else if (table_add(surveyor->arena, &seen, path) && may_be_unowned(surveyor, access))
            add_file(surveyor, &files, path, true);
    }
    return files;
}

void survey_owners(Surveyor *surveyor)
{
    Table files = find_suspects(surveyor);
    identify(surveyor, &files);
    const SurveyOptions *options = surveyor->options;
    HostFiles undeclared = {.memo = options->memo,
                            .elsewhere = options->remote ? options->remote->packages : NULL};
    size_t searches = 0;
    FOR_EACH_ENTRY (entry, &files) {
        const HostFile *file = entry->value;
        if (file->suspect.inputs.count)
            continue;
        table_add(surveyor->arena, &undeclared.programs, entry->key);
        if (file->library && searches++ < MOST_COPY_SEARCHES)
            look_for_copy(surveyor, entry->key, file->library);
    }
    if (undeclared.programs.count)
        surveyor->survey->owners = inventory_take(surveyor->arena, &undeclared);
}

void survey_host_inputs(Surveyor *surveyor)
{
    Table touched = touched_by_path(surveyor), files = {0};
    FOR_EACH_OF (const Access *access, surveyor->record->trace, accesses)
        if (inventory_counts(&surveyor->layout, &touched, access))
            add_file(surveyor, &files, access_path(access), false);
    identify(surveyor, &files);
}
