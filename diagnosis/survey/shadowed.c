/*
 * Files that the host stood in for, although they were never looked up: gcc drops an absent -I
 * folder, and Python goes by its listing of a folder. Both then take the host's file from a later
 * folder of their search path.
 */
#include "diagnosis/survey/surveyor.h"

/* One process's search path, as far as its accesses show it. */
typedef struct {
    FolderVisits visits; /* its folders in the forest */
    Table hosts;         /* its folders on the host */
    Table listed;
    /* A compiler probes all of its folders in one go, with no read in between. */
    Strings probed; /* on the host, since the last read */
    bool missed;    /* a folder of the forest, since the last read */
} ShadowSearch;

/* A listed folder within a listed folder is a package, and not on the search path. */
static bool lists_top_folder(Arena *arena, ShadowSearch *search, const Access *access)
{
    table_add(arena, &search->listed, access->requested);
    return !table_find(&search->listed, path_parent(arena, access->requested));
}

static void look_behind(Surveyor *surveyor, const ShadowSearch *search, const char *rest,
                        const char *host_file)
{
    Arena *arena = surveyor->arena;
    const char *first = arena_bytes(arena, rest, strcspn(rest, "/"));
    FOR_EACH (const FolderVisit *visit, search->visits) {
        if (!twin_folder_find(arena, survey_twin_folder(surveyor, visit->folder), first).type)
            continue;
        TwinEntry entry = survey_twin(surveyor, path_join(arena, visit->folder, rest));
        if (entry.type == ACCESS__TYPE__FILE) {
            survey_add_neighbour(surveyor, visit, entry)->host_file = host_file;
            return;
        }
    }
}

static void take_host_read(Surveyor *surveyor, const ShadowSearch *search, const Access *access)
{
    const char *path =
        path_of_python_source(surveyor->arena, access->requested) ?: access->requested;
    for (const char *slash = path; *slash && (slash = strchr(slash + 1, '/'));)
        if (table_find_bytes(&search->hosts, path, slash - path))
            look_behind(surveyor, search, slash + 1, path);
}

static void take_access(Surveyor *surveyor, ShadowSearch *search, const Access *access)
{
    Arena *arena = surveyor->arena;
    if (access_read(access)) {
        if (search->missed)
            table_add_all(arena, &search->hosts, search->probed);
        search->probed.count = 0;
        search->missed = false;
    }
    if (access->error || layout_zone(&surveyor->layout, access->requested) < ZONE_TOOLCHAIN)
        return;
    if (access_read(access))
        take_host_read(surveyor, search, access);
    else if (access->operation == ACCESS__OPERATION__STAT && !access->no_follow)
        strings_add(arena, &search->probed, access->requested);
    else if (access_listed(access) && lists_top_folder(arena, search, access))
        table_add(arena, &search->hosts, access->requested);
}

void survey_shadowed(Surveyor *surveyor)
{
    const FolderVisits *visits = &surveyor->visits;
    Arena *arena = surveyor->arena;
    const Trace *trace = surveyor->record->trace;
    ShadowSearch **searches = ARENA_ARRAY(arena, ShadowSearch *, trace->n_processes);
    FOR_EACH (const FolderVisit *visit, *visits) {
        ShadowSearch **search = &searches[visit->access->process];
        *search = *search ?: ARENA_NEW(arena, ShadowSearch);
    }
    for (size_t i = 0, next = 0; i < trace->n_accesses; i++) {
        const Access *access = trace->accesses[i];
        ShadowSearch *search = searches[access->process];
        while (next < visits->count && visits->items[next].beside_copy)
            next++;
        if (next < visits->count && visits->items[next].index == i) {
            FolderVisit visit = visits->items[next++];
            search->missed = search->missed || access->error;
            if (access->error || lists_top_folder(arena, search, access))
                LIST_ADD(arena, &search->visits, visit);
        } else if (search) {
            take_access(surveyor, search, access);
        }
    }
}
