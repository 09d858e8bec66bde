/* The rules about the host's own files, and its processor. */
#include "diagnosis/knowledge/libraries.h"
#include "diagnosis/rules/rule.h"

/*
 * Whether the owner of a file says anything. Without a package manager no file has one, and a rare
 * header of the C library looks like any other library's.
 */
static bool has_telling_owner(const Evidence *evidence, const Observation *read)
{
    return read->package && read->location.zone == ZONE_HOST &&
           inventory_has_manager(evidence->owners);
}

/* No package owns the host's own settings, or what a tool only probes for, on any machine. */
static bool is_routinely_unowned(const Evidence *evidence, const Access *access)
{
    return KNOWN_PATH(evidence_any_tool(evidence), host_settings, access_path(access)) ||
           KNOWN_PATH(evidence_tool(evidence, access), harmless_probes, access_path(access));
}

bool judge_unowned_host_read(const Evidence *evidence, Reporter *out, const Observation *read)
{
    const char *path = access_path(read->access);
    if (!read->package || *read->package->version)
        return false;
    if (evidence_is_own(evidence, read) || rule_claimed(out, CLAIM_SUBTREE, path) ||
        rule_reported(out, path))
        return true;
    if (!has_telling_owner(evidence, read) || is_routinely_unowned(evidence, read->access))
        return false;
    /* The toolchain root is all of /opt/NAME, and elsewhere only the file's own folder. */
    const char *root = read->package->name;
    if (!string_after(root, "/opt/"))
        root = path_parent(evidence->arena, path);
    rule_report(out, read->access, path, "read the host's %s, which no package owns", path);
    rule_fix(out,
             "declare it through a repository rule, or give the profile toolchain_roots = [%s]",
             rules_quote(evidence->arena, rule_is_above_action(evidence, root) ? path : root));
    rule_group(out, read->package->name);
    return true;
}

static const char *name_with_version(Arena *arena, const HostPackage *package)
{
    return *package->version ? arena_printf(arena, "%s %s", package->name, package->version)
                             : package->name;
}

static bool is_languages_own(const Evidence *evidence, const Observation *read)
{
    const Tool *tool = evidence_tool(evidence, read->access);
    return KNOWN_NAME(tool, own_packages, read->package->name) ||
           KNOWN_PATH(tool, harmless_probes, access_path(read->access));
}

static Finding *report_library(const Evidence *evidence, Reporter *out, const Observation *read)
{
    Arena *arena = evidence->arena;
    const char *path = path_normalize(arena, read->access->requested);
    path = path_of_python_source(arena, path) ?: path;
    rule_report(out, read->access, path, "used %s of the host's %s", path,
                name_with_version(arena, read->package));
    rule_fix(out, "bring the library in as a dependency, or allow the package with a path_rule");
    rule_group(out, read->package->name);
    return out->finding;
}

/* One finding for each package, however many of its files were used. */
void review_host_libraries(const Evidence *evidence, Reporter *out)
{
    Arena *arena = evidence->arena;
    const Survey *survey = evidence->record->survey;
    Table packages = {0};
    FOR_EACH (const Observation *read, out->untaken[OBSERVED_HOST]) {
        if (!has_telling_owner(evidence, read))
            continue;
        const char *library = library_read(evidence->programs, evidence->layout, read->access);
        /* If the host's file was used in place of the tree's, host-fallback has reported that. */
        if (!library || rule_claimed(out, CLAIM_FILE_NAME, path_name(library)) ||
            is_languages_own(evidence, read))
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

/* What one action used of one package. */
typedef struct {
    const HostPackage *package;
    const Access *first;
    Strings files;
    bool more_than_libraries;
    Strings folded; /* packages that only supplied libraries to this one's programs */
} PackageUse;

/* Also fills in `loaders`: for each process, the package that its program came from. */
static Table group_by_package(const Evidence *evidence, Observations reads, PackageUse **loaders)
{
    Arena *arena = evidence->arena;
    Table uses = {0}, seen = {0};
    FOR_EACH (const Observation *read, reads) {
        const char *path = access_path(read->access);
        const HostPackage *package = inventory_owner(evidence->options->host, path);
        if (!package || programs_is_watchdog(evidence->programs, read->access->process))
            continue;
        TableEntry *entry = table_insert_number(arena, &uses, (uintptr_t)package, NULL);
        PackageUse *use = entry->value = entry->value ?: ARENA_NEW(arena, PackageUse);
        use->package = package;
        use->first = use->first ?: read->access;
        use->more_than_libraries |= !path_is_shared_library(path);
        if (!path_is_shared_library(path) && read->access->operation == ACCESS__OPERATION__EXEC)
            loaders[read->access->process] = use;
        if (table_add(arena, &seen, path))
            strings_add(arena, &use->files, path);
    }
    return uses;
}

void review_host_dependencies(const Evidence *evidence, Reporter *out)
{
    Arena *arena = evidence->arena;
    if (!evidence->options->host)
        return;
    PackageUse **loaders = ARENA_ARRAY(arena, PackageUse *, evidence->record->trace->n_processes);
    Table uses = group_by_package(evidence, out->untaken[OBSERVED_HOST], loaders);
    /* A package that only supplied libraries goes under the program that loaded them. */
    LIST(const PackageUse *) reported = {0};
    FOR_EACH_ENTRY (entry, &uses) {
        PackageUse *use = entry->value, *loader = loaders[use->first->process];
        if (use->more_than_libraries || !loader) {
            LIST_ADD(arena, &reported, use);
            continue;
        }
        strings_add(arena, &loader->folded, name_with_version(arena, use->package));
        strings_add_all(arena, &loader->files, use->files);
    }
    FOR_EACH (const PackageUse *use, reported) {
        rule_report(out, use->first, use->files.items[0], "used the host's %s%s%s",
                    name_with_version(arena, use->package),
                    use->folded.count ? ", with libraries of " : "",
                    strings_join(arena, use->folded, ", "));
        FIELD_SET(out->finding, files, use->files);
        rule_fix(out, "keep it the same on every machine, or declare a toolchain that brings it");
        rule_group(out, use->package->name);
    }
}

static const Advice *processor_flag(const Tool *tool, const char *argument)
{
    FOR_EACH_OF (const Advice *flag, tool, host_processor_flags)
        if (string_ends_with(argument, flag->subject))
            return flag;
    return NULL;
}

static void check_arguments(const Evidence *evidence, Reporter *out, size_t process, Strings words)
{
    for (size_t i = 1; i < words.count; i++) {
        if (!processor_flag(evidence_any_tool(evidence), words.items[i]))
            continue;
        const Advice *flag =
            processor_flag(programs_tool(evidence->programs, process), words.items[i]);
        if (flag)
            rule_report(out, access_standing_for(evidence->arena, process), flag->subject,
                        "built for this machine's processor, with %s", flag->subject)
                ->fix = flag->text;
    }
}

void review_host_processor(const Evidence *evidence, Reporter *out)
{
    const Action *action = evidence->record->action;
    const Trace *trace = evidence->record->trace;
    if (record_is_test(evidence->record)) /* nothing is built from what a test compiles */
        return;
    for (size_t i = 0; i < trace->n_processes; i++) {
        const Process *process = trace->processes[i];
        check_arguments(evidence, out, i, STRINGS_OF(process, args));
        /* A trace has only the first arguments, and a wrapper passes on those of the action. */
        if (!process->forked && action->n_args > process->n_args &&
            (i == 0 || trace->processes[process->parent]->parent < 0))
            check_arguments(evidence, out, i, STRINGS_OF(action, args));
    }
}
