/* What a failed action names, in the twins of the folders that it missed or listed. */
#include <fnmatch.h>

#include "base/path.h"
#include "diagnosis/access.h"
#include "diagnosis/knowledge/names.h"
#include "diagnosis/rules/mentions.h"
#include "diagnosis/survey/surveyor.h"

enum {
    DEEPEST = 8,
    FOUND = 1,
    MISSED = 2,
};

typedef struct {
    Surveyor *surveyor;
    Mentions mentions;
    Table lookups; /* from a name to FOUND, MISSED in the forest, or both */
    Table globs;   /* as exec paths */
    Table searched;
} Hunt;

static Table collect_lookups(Surveyor *surveyor)
{
    const Trace *trace = surveyor->record->trace;
    Table lookups = {0};
    for (size_t i = 0; i < trace->n_accesses; i++) {
        const Access *access = trace->accesses[i];
        /* Tools probe for their settings everywhere, and do without. */
        const char *name = path_name(access->requested);
        bool missed = access_missed(access) && layout_target(&surveyor->layout, access) &&
                      access->operation != ACCESS__OPERATION__STAT && !name_suggests_settings(name);
        if (missed || access_found(access))
            table_insert(surveyor->arena, &lookups, name, NULL)->number |= missed ? MISSED : FOUND;
    }
    return lookups;
}

/* A shell passes on a glob that matches nothing, and the tool then misses it and says so. */
static Table collect_globs(Surveyor *surveyor, const Mentions *mentions)
{
    const Trace *trace = surveyor->record->trace;
    Table globs = {0};
    for (size_t i = 0; i < trace->n_accesses; i++) {
        const Access *access = trace->accesses[i];
        if (!access_missed(access) || !strchr(path_name(access->requested), '*'))
            continue;
        const char *glob = layout_target(&surveyor->layout, access);
        if (glob && mentions_path(mentions, access->requested))
            table_add(surveyor->arena, &globs, glob);
    }
    return globs;
}

static bool is_named(const Hunt *hunt, const char *path, bool in_named_folder)
{
    const char *name = path_name(path), *stem = name_stem(hunt->surveyor->arena, name);
    for (size_t i = 0; i < hunt->globs.count; i++)
        if (fnmatch(hunt->globs.entries[i].key, path, FNM_PATHNAME | FNM_PERIOD) == 0)
            return !string_after(name, "BUILD");
    const TableEntry *lookup = table_find(&hunt->lookups, name);
    if (lookup && lookup->number == MISSED)
        return true;
    if (mentions_as_absent(&hunt->mentions, name) || mentions_as_absent(&hunt->mentions, stem))
        return true;
    if (lookup)
        return false; /* the output is about the file that was found */
    const char *absolute =
        path_join(hunt->surveyor->arena, hunt->surveyor->layout.forest.path, path);
    return mentions_path(&hunt->mentions, absolute) ||
           (in_named_folder && table_find(&hunt->mentions.words, stem));
}

static bool is_staged_folder(Surveyor *surveyor, const char *path)
{
    size_t count;
    layout_inputs_beneath(&surveyor->layout, path, &count);
    return count;
}

/* A named package is wanted for the file by which it is entered. */
static bool add_entry_file(Hunt *hunt, uint32_t access, const char *folder)
{
    static const char *const names[] = {"__init__.py", "package.json", "index.js", "mod.rs"};
    Surveyor *surveyor = hunt->surveyor;
    bool added = false;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        TwinEntry entry = survey_twin(surveyor, path_join(surveyor->arena, folder, names[i]));
        if (entry.type == ACCESS__TYPE__FILE)
            added = survey_add_neighbour(surveyor, access, &entry);
    }
    return added;
}

static bool search(Hunt *hunt, uint32_t access, const char *folder, bool named, int depth);

/* Failing anything in it, the folder itself is what the action wants. */
static bool search_named_folder(Hunt *hunt, uint32_t access, const char *path,
                                const TwinEntry *entry, int depth)
{
    bool staged = is_staged_folder(hunt->surveyor, path);
    bool found = search(hunt, access, path, !staged, depth);
    if (staged)
        return found;
    return add_entry_file(hunt, access, path) || found ||
           survey_add_neighbour(hunt->surveyor, access, entry);
}

static bool search(Hunt *hunt, uint32_t access, const char *folder, bool named, int depth)
{
    Surveyor *surveyor = hunt->surveyor;
    Arena *arena = surveyor->arena;
    if (depth > DEEPEST || !table_add(arena, &hunt->searched, folder))
        return depth <= DEEPEST;
    const Table *names = twin_folder_names(arena, survey_twin_folder(surveyor, folder));
    bool found = false;
    for (size_t i = 0; i < names->count; i++) {
        const char *path = path_join(arena, folder, names->entries[i].key);
        TwinEntry entry =
            is_named(hunt, path, named) ? survey_twin(surveyor, path) : (TwinEntry){0};
        if (entry.type == ACCESS__TYPE__FILE)
            found = survey_add_neighbour(surveyor, access, &entry);
        else if (entry.type == ACCESS__TYPE__FOLDER)
            found |= search_named_folder(hunt, access, path, &entry, depth + 1);
    }
    return found;
}

void survey_named(Surveyor *surveyor, const FolderVisits *visits)
{
    Hunt hunt = {
        .surveyor = surveyor,
        .mentions = mentions_of(surveyor->arena, surveyor->record),
        .lookups = collect_lookups(surveyor),
    };
    hunt.globs = collect_globs(surveyor, &hunt.mentions);
    for (size_t i = 0; i < visits->count; i++) {
        uint32_t index = visits->accesses[i];
        const Access *access = surveyor->record->trace->accesses[index];
        const char *path = layout_target(&surveyor->layout, access);
        TwinEntry entry = access->error ? survey_twin(surveyor, path) : (TwinEntry){0};
        if (entry.type && mentions_as_absent(&hunt.mentions, path_name(path)))
            search_named_folder(&hunt, index, path, &entry, 0);
        else
            search(&hunt, index, path, false, 0);
    }
}
