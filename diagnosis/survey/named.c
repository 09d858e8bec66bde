/*
 * What a failed action names, in the twins of the folders that it missed or listed. gcc drops an
 * absent -I folder, and Python and javac go by listings, so the file itself is never looked up.
 * Only what is written as a path or as a module counts. The likeliest comes first.
 */
#include <fnmatch.h>

#include "diagnosis/knowledge/missing_modules.h"
#include "diagnosis/survey/surveyor.h"

enum {
    MOST_NAMED = 16
};

typedef struct {
    Surveyor *surveyor;
    Arena *arena;
    Table found;   /* the names of the files that some lookup found */
    Table sources; /* of the inputs, by their names in the tree */
    Table named;

    /* The visit that is being tried, its program, and the modules which that says it lacks. */
    const FolderVisit *visit;
    const Tool *tool;
    const MissingModules *modules;
} NameSearch;

/* Adds the twin at an exec path, if it is of that type and no input under any name. */
static void offer(NameSearch *search, const char *exec_path, Access__Type type)
{
    if (search->named.count >= MOST_NAMED || *exec_path == '/' || path_goes_up(exec_path))
        return;
    TwinEntry entry = survey_twin(search->surveyor, exec_path);
    if (entry.type == type && !table_find(&search->sources, entry.name) &&
        table_add(search->arena, &search->named, entry.name))
        survey_add_neighbour(search->surveyor, search->visit, entry);
}

static void offer_beneath(NameSearch *search, const char *path)
{
    const char *folder = search->visit->folder;
    const char *exec_path = layout_exec_path(&search->surveyor->layout, path);
    if (exec_path && !path_beneath(exec_path, folder) && *folder)
        return;
    exec_path = exec_path ?: path_join(search->arena, folder, path);
    offer(search, path_normalize(search->arena, exec_path), ACCESS__TYPE__FILE);
}

static void offer_matching(NameSearch *search, const char *glob)
{
    const char *folder = search->visit->folder;
    const Table *names =
        twin_folder_names(search->surveyor->arena, survey_twin_folder(search->surveyor, folder));
    FOR_EACH_ENTRY (name, names)
        if (fnmatch(glob, name->key, FNM_PERIOD) == 0 && !string_after(name->key, "BUILD"))
            offer(search, path_join(search->arena, folder, name->key), ACCESS__TYPE__FILE);
}

static void try_modules(NameSearch *search)
{
    FOR_EACH (const char *path, search->modules->files)
        offer_beneath(search, path);
}

static void try_paths(NameSearch *search)
{
    FOR_EACH_ENTRY (path, &search->surveyor->mentions.paths)
        if (!table_find(&search->found, path_name(path->key))) /* else it is about the one found */
            offer_beneath(search, path->key);
}

/* A shell passes on a glob that matches nothing, and the tool then says that it is missing. */
static void try_globs(NameSearch *search)
{
    FOR_EACH_ENTRY (path, &search->surveyor->mentions.paths) {
        const char *glob = layout_exec_path(&search->surveyor->layout, path->key) ?: path->key;
        const char *folder = path_normalize(search->arena, path_parent(search->arena, glob));
        if (strchr(path_name(glob), '*') &&
            (!*folder || path_ends_with(search->visit->folder, folder)))
            offer_matching(search, path_name(glob));
    }
}

static void try_other_suffixes(NameSearch *search)
{
    Arena *arena = search->arena;
    if (search->tool->infers_sources)
        FOR_EACH (const char *path, search->modules->files)
            offer_matching(search, arena_printf(arena, "%s.*", name_stem(arena, path_name(path))));
}

/* As a last resort, the action wants a folder itself, if it missed that folder and names it. */
static void try_folder(NameSearch *search)
{
    const Mentions *mentions = &search->surveyor->mentions;
    const char *path = search->visit->access->requested;
    if (!search->visit->access->error)
        return;
    bool named = mentions_as_absent(mentions, path_name(path)) && mentions_path(mentions, path);
    FOR_EACH (const char *module, search->modules->names)
        named |= path_ends_with(search->visit->folder, module);
    if (named)
        offer(search, search->visit->folder, ACCESS__TYPE__FOLDER);
}

void survey_named(Surveyor *surveyor)
{
    static void (*const tries[])(NameSearch *) = {
        try_modules, try_paths, try_globs, try_other_suffixes, try_folder,
    };
    Arena *arena = surveyor->scratch;
    NameSearch search = {.surveyor = surveyor, .arena = arena};
    FOR_EACH_OF (const Access *access, surveyor->record->trace, accesses)
        if (access_found(access))
            table_add(arena, &search.found, path_name(access->requested));
    FOR_EACH_OF (const Input *input, surveyor->record->action, inputs)
        table_add(arena, &search.sources, layout_source_name(&surveyor->layout, input) ?: "");

    Table visits = {0}; /* the first for each tool and folder */
    FOR_EACH (FolderVisit *visit, surveyor->visits) {
        const void *tool = programs_tool(surveyor->programs, visit->access->process);
        TableEntry *entry =
            table_insert(arena, &visits, arena_printf(arena, "%p %s", tool, visit->folder), NULL);
        entry->value = entry->value ?: visit;
    }
    for (size_t i = 0; i < COUNT_OF(tries); i++) {
        FOR_EACH_ENTRY (entry, &visits) {
            search.visit = entry->value;
            search.tool = programs_tool(surveyor->programs, search.visit->access->process);
            search.modules = missing_modules_of(&surveyor->mentions, &surveyor->programs->knowledge,
                                                search.tool);
            tries[i](&search);
        }
    }
}
