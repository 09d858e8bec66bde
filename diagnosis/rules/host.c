/* The two rules about the host's own files. They need the inventory. */
#include "diagnosis/rules/rule.h"

#include "base/path.h"

/* What one action used of one package. */
typedef struct {
    const HostPackage *package;
    const Access *first;
    Strings files;
    bool more_than_libraries;
    Strings folded; /* packages that only supplied libraries to this one's programs */
} Share;

/* Settings, and caches that a package's scripts make, belong to the machine and to no package. */
static bool is_system_configuration(const char *path)
{
    static const char *const folders[] = {
        "/etc", "/run", "/var/run", "/var/cache", "/var/lib", "/usr/lib/locale", "/usr/share/mime",
    };
    static const char *const suffixes[] = {".cache", ".cnf", ".conf", "/classes.jsa",
                                           "/classes_nocoops.jsa"};
    /* What a .pth file adds to Python's path is judged when it is read. */
    return path_is_beneath_any(path, folders, COUNT_OF(folders)) ||
           (path_beneath(path, "/usr") && string_ends_with(path, ".pth")) ||
           (path_is_of_system(path) && string_ends_with_any(path, suffixes, COUNT_OF(suffixes)));
}

/* /opt/sdk is one product, but a folder such as /usr/lib holds everything else too. */
static const char *likely_root(Arena *arena, const Observation *observation)
{
    const char *folder = observation->package->name;
    return string_after(folder, "/opt/") ? folder
                                         : path_parent(arena, access_path(observation->access));
}

bool judge_unowned_host_read(Evidence *evidence, const Observation *observation)
{
    const char *path = access_path(observation->access);
    if (*observation->package->version)
        return false;
    if (evidence_made(evidence, path, observation->index + 2) ||
        table_find_upwards(&evidence->discovered, path, strlen(path)))
        return true;
    if (observation->location.zone != ZONE_HOST || is_system_configuration(path) ||
        !inventory_has_manager(evidence->options->host))
        return false;
    Finding *finding = rule_report(evidence, observation->access, path,
                                   "read the host's %s, which no package owns", path);
    finding->fix = arena_printf(evidence->arena,
                                "declare it through a repository rule, or name %s with "
                                "--toolchain-root or in a profile's toolchain_roots",
                                likely_root(evidence->arena, observation));
    finding->cause =
        arena_printf(evidence->arena, "unowned-host-read %s", observation->package->name);
    return true;
}

static const char *name_with_version(Arena *arena, const HostPackage *package)
{
    return *package->version ? arena_printf(arena, "%s %s", package->name, package->version)
                             : package->name;
}

/* Also fills in, for each process, the share of the package that its program came from. */
static Table share_out(Evidence *evidence, Share **loaders)
{
    Arena *arena = evidence->arena;
    const Observations *reads = &evidence->observations[OBSERVED_HOST];
    Table shares = {0}, seen = {0};
    for (size_t i = 0; i < reads->count; i++) {
        const Observation *observation = &reads->items[i];
        if (observation->explained)
            continue;
        TableEntry *entry = table_insert_bytes(arena, &shares, &observation->package,
                                               sizeof(observation->package), NULL);
        Share *share = entry->value = entry->value ?: ARENA_NEW(arena, Share);
        share->package = observation->package;
        share->first = share->first ?: observation->access;
        const char *path = access_path(observation->access);
        bool library = path_is_shared_library(path);
        share->more_than_libraries |= !library;
        if (!library && observation->access->operation == ACCESS__OPERATION__EXEC)
            loaders[observation->access->process] = share;
        if (table_add(arena, &seen, path))
            strings_add(arena, &share->files, path);
    }
    return shares;
}

/* Moves a package that only supplied libraries under the program that loaded them. */
static void fold(Arena *arena, Share *share, Share *loader)
{
    if (share->more_than_libraries || !loader)
        return;
    strings_add(arena, &loader->folded, name_with_version(arena, share->package));
    for (size_t i = 0; i < share->files.count; i++)
        strings_add(arena, &loader->files, share->files.items[i]);
    share->files.count = 0;
}

static void report_share(Evidence *evidence, Share *share)
{
    Arena *arena = evidence->arena;
    const char *path = share->files.items[0];
    const char *with =
        share->folded.count
            ? arena_printf(arena, ", with libraries of %s",
                           strings_join(arena, share->folded.items, share->folded.count, ", "))
            : "";
    Finding *finding = rule_report(evidence, share->first, path, "used the host's %s%s",
                                   name_with_version(arena, share->package), with);
    finding->files = share->files.items;
    finding->n_files = share->files.count;
    finding->fix = "keep it the same on every machine, or declare a toolchain that brings it";
    finding->cause = arena_printf(arena, "host-dependency %s", share->package->name);
}

void review_host_dependencies(Evidence *evidence)
{
    if (!evidence->observations[OBSERVED_HOST].count)
        return;
    Share **loaders = ARENA_ARRAY(evidence->arena, Share *, evidence->record->trace->n_processes);
    Table shares = share_out(evidence, loaders);
    for (size_t i = 0; i < shares.count; i++) {
        Share *share = shares.entries[i].value;
        fold(evidence->arena, share, loaders[share->first->process]);
    }
    for (size_t i = 0; i < shares.count; i++) {
        Share *share = shares.entries[i].value;
        if (share->files.count)
            report_share(evidence, share);
    }
}
