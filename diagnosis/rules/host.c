/* The rules about the host's own files. */
#include "diagnosis/rules/rule.h"

#include "diagnosis/knowledge/libraries.h"
#include "spawn/policy/match.h"

/* What one action used of one package. */
typedef struct {
    const HostPackage *package;
    const Access *first;
    Strings files;
    bool more_than_libraries;
    Strings folded; /* packages that only supplied libraries to this one's programs */
} PackageUse;

/* The toolchain root to advise: all of /opt/NAME, and elsewhere only the file's own folder. */
static const char *likely_root(const Evidence *evidence, const Observation *observation)
{
    const char *path = access_path(observation->access);
    const char *folder = observation->package->name;
    if (!string_after(folder, "/opt/"))
        folder = path_parent(evidence->arena, path);
    return rule_is_above_action(evidence, folder) ? path : folder;
}

/* No package owns the host's own settings, or what a tool only probes for, on any machine. */
static bool is_routinely_unowned(const Evidence *evidence, const Access *access)
{
    return KNOWN_PATH(evidence_any_tool(evidence), host_settings, access_path(access)) ||
           KNOWN_PATH(evidence_tool(evidence, access), harmless_probes, access_path(access));
}

bool judge_unowned_host_read(const Evidence *evidence, Reporter *out,
                             const Observation *observation)
{
    const Access *access = observation->access;
    const char *path = access_path(access);
    if (!observation->package || *observation->package->version)
        return false;
    if (evidence_is_own(evidence, observation) || rule_claimed(out, CLAIM_SUBTREE, path) ||
        rule_reported(out, path))
        return true;
    if (observation->location.zone != ZONE_HOST || !inventory_has_manager(evidence->owners) ||
        is_routinely_unowned(evidence, access))
        return false;
    Finding *finding =
        rule_report(out, access, path, "read the host's %s, which no package owns", path);
    finding->fix = arena_printf(
        evidence->arena,
        "declare it through a repository rule, or give the profile toolchain_roots = [%s]",
        rules_quote(evidence->arena, likely_root(evidence, observation)));
    rule_group(out, finding, observation->package->name);
    return true;
}

static const char *name_with_version(Arena *arena, const HostPackage *package)
{
    return *package->version ? arena_printf(arena, "%s %s", package->name, package->version)
                             : package->name;
}

static bool is_foreign_library(const Evidence *evidence, Reporter *out, const Observation *read)
{
    /* Without a package manager, a rare header of the C library looks like any other library's. */
    if (!read->package || read->location.zone != ZONE_HOST ||
        !inventory_has_manager(evidence->owners))
        return false;
    const char *library = library_read(evidence->programs, evidence->layout, read->access);
    const Tool *tool = evidence_tool(evidence, read->access);
    /* If the host's file was used in place of the tree's, host-fallback has reported that. */
    return library && !rule_claimed(out, CLAIM_FILE_NAME, path_name(library)) &&
           !KNOWN_NAME(tool, own_packages, read->package->name) &&
           !KNOWN_PATH(tool, harmless_probes, access_path(read->access));
}

static Finding *report_library(const Evidence *evidence, Reporter *out, const Observation *read)
{
    Arena *arena = evidence->arena;
    const char *path = path_normalize(arena, read->access->requested);
    path = path_of_python_source(arena, path) ?: path;
    Finding *finding = rule_report(out, read->access, path, "used %s of the host's %s", path,
                                   name_with_version(arena, read->package));
    finding->fix = "bring the library in as a dependency, or allow the package with a path_rule";
    rule_group(out, finding, read->package->name);
    return finding;
}

/* One finding for each package, however many of its files were used. */
void review_host_libraries(const Evidence *evidence, Reporter *out)
{
    Arena *arena = evidence->arena;
    const Observations *reads = &out->untaken[OBSERVED_HOST];
    const Survey *survey = evidence->record->survey;
    Table packages = {0};
    FOR_EACH (const Observation *read, *reads) {
        if (!is_foreign_library(evidence, out, read))
            continue;
        TableEntry *entry = table_insert(arena, &packages, read->package->name, NULL);
        Finding *finding = entry->value = entry->value ?: report_library(evidence, out, read);
        const Twin *copy =
            twin_at(survey->library_copies, survey->n_library_copies, access_path(read->access));
        if (copy && !*finding->via) {
            finding->via = arena_printf(
                arena, "the host's search path, although the workspace has %s", copy->name);
            finding->fix = arena_printf(arena, "depend on the target that provides %s", copy->name);
        }
    }
}

/* Also fills in `loaders`: for each process, the package that its program came from. */
static Table group_by_package(const Evidence *evidence, Reporter *out, PackageUse **loaders)
{
    Arena *arena = evidence->arena;
    const Observations *reads = &out->untaken[OBSERVED_HOST];
    Table uses = {0}, seen = {0};
    FOR_EACH (const Observation *observation, *reads) {
        const char *path = access_path(observation->access);
        const HostPackage *package = inventory_owner(evidence->options->host, path);
        if (!package || programs_is_watchdog(evidence->programs, observation->access->process))
            continue;
        TableEntry *entry = table_insert_number(arena, &uses, (uintptr_t)package, NULL);
        PackageUse *use = entry->value = entry->value ?: ARENA_NEW(arena, PackageUse);
        use->package = package;
        use->first = use->first ?: observation->access;
        bool library = path_is_shared_library(path);
        use->more_than_libraries |= !library;
        if (!library && observation->access->operation == ACCESS__OPERATION__EXEC)
            loaders[observation->access->process] = use;
        if (table_add(arena, &seen, path))
            strings_add(arena, &use->files, path);
    }
    return uses;
}

/* Moves a package that only supplied libraries under the program that loaded them. */
static void fold_libraries(Arena *arena, PackageUse *use, PackageUse *loader)
{
    if (use->more_than_libraries || !loader)
        return;
    strings_add(arena, &loader->folded, name_with_version(arena, use->package));
    strings_add_all(arena, &loader->files, &use->files);
    use->files.count = 0;
}

static void report_package(const Evidence *evidence, Reporter *out, PackageUse *use)
{
    Arena *arena = evidence->arena;
    const char *path = use->files.items[0];
    const char *with =
        use->folded.count
            ? arena_printf(arena, ", with libraries of %s",
                           strings_join(arena, use->folded.items, use->folded.count, ", "))
            : "";
    Finding *finding = rule_report(out, use->first, path, "used the host's %s%s",
                                   name_with_version(arena, use->package), with);
    finding->files = use->files.items;
    finding->n_files = use->files.count;
    finding->fix = "keep it the same on every machine, or declare a toolchain that brings it";
    rule_group(out, finding, use->package->name);
}

void review_host_dependencies(const Evidence *evidence, Reporter *out)
{
    if (!evidence->options->host)
        return;
    PackageUse **loaders =
        ARENA_ARRAY(evidence->arena, PackageUse *, evidence->record->trace->n_processes);
    Table uses = group_by_package(evidence, out, loaders);
    FOR_EACH_ENTRY (entry, &uses) {
        PackageUse *use = entry->value;
        fold_libraries(evidence->arena, use, loaders[use->first->process]);
    }
    FOR_EACH_ENTRY (entry, &uses) {
        PackageUse *use = entry->value;
        if (use->files.count)
            report_package(evidence, out, use);
    }
}
