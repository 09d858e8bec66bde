/* The two rules about the host's own files. They need the inventory. */
#include "diagnosis/rules/rule.h"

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
    static const char *const suffixes[] = {".cache", "/classes.jsa", "/classes_nocoops.jsa"};
    return path_is_beneath_any(path, folders, COUNT_OF(folders)) ||
           (path_is_of_system(path) && name_has_suffix(path, suffixes, COUNT_OF(suffixes)));
}

/* The package or folder that supplied what an access read from the host; or NULL. */
static const HostPackage *supplier(Evidence *evidence, size_t index)
{
    const Access *access = evidence_access(evidence, index);
    const HostPackage *package =
        access_read(access) ? inventory_owner(evidence->options->host, access_path(access)) : NULL;
    if (!package || !inventory_counts(evidence->layout, &evidence->touched, access))
        return NULL;
    if (*package->version)
        return package;
    bool explained = evidence_made(evidence, access_path(access), index + 2) ||
                     table_find(&evidence->discovered, access_path(access));
    return explained ? NULL : package;
}

static bool is_unowned(const Evidence *evidence, const HostPackage *package, const char *path)
{
    return !*package->version && inventory_has_manager(evidence->options->host) &&
           !is_system_configuration(path) &&
           layout_locate(evidence->layout, path).zone == ZONE_HOST;
}

static bool applies(const Evidence *evidence)
{
    return evidence->options->host && evidence->layout->forest.length;
}

void review_unowned_host_reads(Evidence *evidence)
{
    for (size_t i = 0; applies(evidence) && i < evidence->record->trace->n_accesses; i++) {
        const Access *access = evidence_access(evidence, i);
        const char *path = access_path(access);
        const HostPackage *package = supplier(evidence, i);
        if (!package)
            continue;
        if (!is_unowned(evidence, package, path)) {
            Share *share = NULL;
            TableEntry *entry = table_insert_bytes(evidence->arena, &evidence->shares, &package,
                                                   sizeof(package), NULL);
            share = entry->value = entry->value ?: ARENA_NEW(evidence->arena, Share);
            share->package = package;
            share->first = share->first ?: access;
            share->more_than_libraries |= !path_is_shared_library(path);
            strings_add(evidence->arena, &share->files, path);
            continue;
        }
        Finding *finding =
            rule_report(evidence, access, path, "read the host's %s, which no package owns", path);
        finding->fix = arena_printf(evidence->arena,
                                    "declare it through a repository rule, or name %s with "
                                    "--toolchain-root or in a profile's toolchain_roots",
                                    package->name);
        finding->cause = arena_printf(evidence->arena, "unowned-host-read %s", package->name);
    }
}

static const char *name_with_version(Arena *arena, const HostPackage *package)
{
    return *package->version ? arena_printf(arena, "%s %s", package->name, package->version)
                             : package->name;
}

/* For each process, the share of the package that its program came from. */
static Share **find_loaders(Evidence *evidence)
{
    const Trace *trace = evidence->record->trace;
    Share **loaders = ARENA_ARRAY(evidence->arena, Share *, trace->n_processes);
    for (size_t i = 0; i < trace->n_accesses; i++) {
        const Access *access = trace->accesses[i];
        const HostPackage *package =
            access->operation == ACCESS__OPERATION__EXEC ? supplier(evidence, i) : NULL;
        const TableEntry *entry = table_find_bytes(&evidence->shares, &package, sizeof(package));
        if (entry && !path_is_shared_library(access_path(access)))
            loaders[access->process] = entry->value;
    }
    return loaders;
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
    const Table *shares = &evidence->shares;
    if (!shares->count)
        return;
    Share **loaders = find_loaders(evidence);
    for (size_t i = 0; i < shares->count; i++)
        strings_sort_unique(&((Share *)shares->entries[i].value)->files);
    for (size_t i = 0; i < shares->count; i++) {
        Share *share = shares->entries[i].value, *loader = loaders[share->first->process];
        if (share->more_than_libraries || !loader || loader == share)
            continue;
        strings_add(evidence->arena, &loader->folded,
                    name_with_version(evidence->arena, share->package));
        for (size_t j = 0; j < share->files.count; j++)
            strings_add(evidence->arena, &loader->files, share->files.items[j]);
        share->files.count = 0;
    }
    for (size_t i = 0; i < shares->count; i++)
        if (((Share *)shares->entries[i].value)->files.count)
            report_share(evidence, shares->entries[i].value);
}
