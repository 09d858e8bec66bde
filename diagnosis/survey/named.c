/*
 * What a failed action names, in the twins of the folders that it missed or listed. gcc drops an
 * absent -I folder, and Python and javac go by listings, so the file itself is never looked up.
 * Only what is written as a path or as a module counts. The likeliest comes first.
 */
#include <fnmatch.h>

#include "base/path.h"
#include "diagnosis/access.h"
#include "diagnosis/knowledge/missing_modules.h"
#include "diagnosis/knowledge/names.h"
#include "diagnosis/survey/surveyor.h"

enum {
    MOST_NAMED = 16
};

typedef struct {
    Surveyor *surveyor;
    Arena *arena;
    Mentions mentions;
    FolderVisits visits; /* one for each folder and tool */
    Table found;         /* the names of the files that some lookup found */
    Table sources;       /* of the inputs, by their names in the tree */
    Table named;
} NameSearch;

static const Access *access_of(const NameSearch *search, const FolderVisit *visit)
{
    return search->surveyor->record->trace->accesses[visit->access];
}

static const Tool *tool_of(const NameSearch *search, const FolderVisit *visit)
{
    return programs_tool(search->surveyor->programs, access_of(search, visit)->process);
}

static const MissingModules *modules_of(NameSearch *search, const FolderVisit *visit)
{
    return missing_modules_of(&search->mentions, &search->surveyor->programs->knowledge,
                              tool_of(search, visit));
}

static void prepare(NameSearch *search, const FolderVisits *visits)
{
    Arena *arena = search->arena;
    const Record *record = search->surveyor->record;
    Table seen = {0};
    FOR_EACH (const FolderVisit *visit, *visits) {
        const char *key =
            arena_printf(arena, "%p %s", (void *)tool_of(search, visit), visit->folder);
        if (table_add(arena, &seen, key))
            LIST_ADD(arena, &search->visits, *visit);
    }
    FOR_EACH_OF (const Access *access, record->trace, accesses)
        if (access_found(access))
            table_add(arena, &search->found, path_name(access->requested));
    FOR_EACH_OF (const Input *input, record->action, inputs) {
        const char *source = layout_source_name(&search->surveyor->layout, input);
        if (source)
            table_add(arena, &search->sources, source);
    }
}

/* Adds the twin at an exec path, if it is of that type and no input under any name. */
static bool offer(NameSearch *search, const FolderVisit *visit, const char *exec_path,
                  Access__Type type)
{
    if (search->named.count >= MOST_NAMED || *exec_path == '/' || path_goes_up(exec_path))
        return false;
    TwinEntry entry = survey_twin(search->surveyor, exec_path);
    if (entry.type != type || table_find(&search->sources, entry.name) ||
        !table_add(search->arena, &search->named, entry.name))
        return false;
    survey_add_neighbour(search->surveyor, visit->access, &entry);
    return true;
}

static void offer_beneath(NameSearch *search, const FolderVisit *visit, const char *path)
{
    Arena *arena = search->arena;
    const char *exec_path = layout_exec_path(&search->surveyor->layout, path);
    if (exec_path && !path_beneath(exec_path, visit->folder) && *visit->folder)
        return;
    exec_path = exec_path ?: path_join(arena, visit->folder, path);
    offer(search, visit, path_normalize(arena, exec_path), ACCESS__TYPE__FILE);
}

static void try_modules(NameSearch *search, const FolderVisit *visit)
{
    Strings paths = modules_of(search, visit)->files;
    FOR_EACH (const char *path, paths)
        offer_beneath(search, visit, path);
}

static void try_paths(NameSearch *search, const FolderVisit *visit)
{
    FOR_EACH_ENTRY (entry, &search->mentions.paths) {
        const char *path = entry->key;
        if (!table_find(&search->found, path_name(path))) /* else it is about the one found */
            offer_beneath(search, visit, path);
    }
}

static void offer_matching(NameSearch *search, const FolderVisit *visit, const char *glob)
{
    Arena *arena = search->arena;
    const Table *names =
        twin_folder_names(arena, survey_twin_folder(search->surveyor, visit->folder));
    FOR_EACH_ENTRY (entry, names) {
        const char *name = entry->key;
        if (fnmatch(glob, name, FNM_PERIOD) == 0 && !string_after(name, "BUILD"))
            offer(search, visit, path_join(arena, visit->folder, name), ACCESS__TYPE__FILE);
    }
}

/* A shell passes on a glob that matches nothing, and the tool then says that it is missing. */
static void try_globs(NameSearch *search, const FolderVisit *visit)
{
    FOR_EACH_ENTRY (entry, &search->mentions.paths) {
        const char *glob = entry->key;
        glob = layout_exec_path(&search->surveyor->layout, glob) ?: glob;
        const char *folder = path_normalize(search->arena, path_parent(search->arena, glob));
        if (strchr(path_name(glob), '*') && (!*folder || path_ends_with(visit->folder, folder)))
            offer_matching(search, visit, path_name(glob));
    }
}

static void try_other_suffixes(NameSearch *search, const FolderVisit *visit)
{
    const Tool *tool = tool_of(search, visit);
    if (!tool->infers_sources)
        return;
    Strings paths = modules_of(search, visit)->files;
    FOR_EACH (const char *path, paths) {
        const char *stem = name_stem(search->arena, path_name(path));
        offer_matching(search, visit, arena_printf(search->arena, "%s.*", stem));
    }
}

/* As a last resort, the action wants a folder itself, if it missed that folder and names it. */
static void try_folder(NameSearch *search, const FolderVisit *visit)
{
    const Access *access = access_of(search, visit);
    if (!access->error)
        return;
    bool named = mentions_as_absent(&search->mentions, path_name(access->requested)) &&
                 mentions_path(&search->mentions, access->requested);
    Strings modules = modules_of(search, visit)->names;
    FOR_EACH (const char *module, modules)
        named = named || path_ends_with(visit->folder, module);
    if (named)
        offer(search, visit, visit->folder, ACCESS__TYPE__FOLDER);
}

void survey_named(Surveyor *surveyor, const FolderVisits *visits)
{
    static void (*const tries[])(NameSearch *, const FolderVisit *) = {
        try_modules, try_paths, try_globs, try_other_suffixes, try_folder,
    };
    NameSearch search = {
        .surveyor = surveyor,
        .arena = surveyor->arena,
        .mentions = mentions_of(surveyor->arena, surveyor->record),
    };
    prepare(&search, visits);
    for (size_t i = 0; i < COUNT_OF(tries); i++)
        for (size_t j = 0; j < search.visits.count; j++)
            tries[i](&search, &search.visits.items[j]);
}
