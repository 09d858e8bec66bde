/* Which files and targets of Bazel's graph answer to the name that a failed command wants. */
#include <fnmatch.h>

#include "diagnosis/fixes/supply.h"
#include "diagnosis/knowledge/missing_modules.h"
#include "diagnosis/knowledge/names.h"

const RuleKind *module_naming(const RuleKinds *kinds, const char *language)
{
    static const RuleKind unknown = RULE_KIND__INIT;
    for (size_t i = kinds->count; i-- > 0;) {
        const RuleKind *kind = kinds->items[i];
        if (string_equal(kind->language, language) &&
            (kind->n_module_files || kind->n_module_targets))
            return kind;
    }
    return &unknown;
}

const char *module_path(Arena *arena, const RuleKind *naming, const char *name)
{
    char *path = arena_string(arena, name);
    for (char *at = path; (at = strpbrk(at, naming->module_separator));)
        *at++ = '/';
    return path_normalize(arena, path);
}

/* One of the ways in which a module may be a file. */
typedef struct {
    const char *from_root;     /* a glob, beneath an import root */
    const char *from_referrer; /* a glob of short paths, or NULL */
} ModuleGlob;

static ModuleGlob glob_for(Arena *arena, const RuleKind *naming, const Wanted *wanted,
                           const char *pattern)
{
    const char *path = module_path(arena, naming, wanted->name);
    ModuleGlob glob = {.from_root = module_pattern_fill(arena, pattern, glob_escape(arena, path))};
    if (*wanted->referrer) {
        const char *beside = path_join(arena, path_parent(arena, wanted->referrer), path);
        glob.from_referrer =
            module_pattern_fill(arena, pattern, glob_escape(arena, path_normalize(arena, beside)));
    }
    return glob;
}

static bool is_beside_referrer(const ModuleGlob *glob, const char *path)
{
    return glob->from_referrer && fnmatch(glob->from_referrer, path, 0) == 0;
}

static bool ends_with_glob(Arena *arena, const char *glob, const char *path)
{
    return fnmatch(glob, path, 0) == 0 || fnmatch(arena_printf(arena, "*/%s", glob), path, 0) == 0;
}

bool module_may_be(Arena *arena, const RuleKinds *kinds, const Wanted *wanted, const char *path)
{
    const RuleKind *naming = module_naming(kinds, wanted->language);
    FOR_EACH_OF (const char *pattern, naming, module_files) {
        ModuleGlob glob = glob_for(arena, naming, wanted, pattern);
        if (is_beside_referrer(&glob, path) || ends_with_glob(arena, glob.from_root, path))
            return true;
    }
    const char *name = glob_escape(arena, wanted->name);
    FOR_EACH_OF (const char *target, naming, module_targets) {
        const char *folder = module_pattern_fill(arena, target, name);
        if (ends_with_glob(arena, folder, path) ||
            ends_with_glob(arena, arena_printf(arena, "%s/*", folder), path))
            return true;
    }
    return false;
}

/* Relative to its repository. A root starts at the package, or with a slash at the repository. */
static Strings import_roots(const TargetGraph *graph, const BazelTarget *library)
{
    Arena *arena = graph->arena;
    Strings roots = RULE_VALUES(graph, library, import_roots);
    Label rule;
    for (size_t i = 0; i < roots.count && label_parse(arena, library->label, &rule); i++) {
        const char *root = roots.items[i];
        root = string_after(root, "/") ?: path_join(arena, rule.package, root);
        roots.items[i] = path_normalize(arena, root);
    }
    return roots;
}

bool module_is_under_root(const TargetGraph *graph, const BazelTarget *library, const char *path)
{
    Strings roots = import_roots(graph, library);
    return path_is_beneath_any(path, roots);
}

/* Every name under which a library's dependents can include or import one of its files. */
static Strings import_names(const TargetGraph *graph, const BazelTarget *library, const char *label)
{
    Arena *arena = graph->arena;
    Strings names = {0};
    Label file, rule;
    if (!label_parse(arena, label, &file) || !label_parse(arena, library->label, &rule))
        return names;
    const char *path = path_join(arena, file.package, file.name);
    strings_add_all(arena, &names, STRINGS(path, path_join(arena, file.repository, path)));

    Strings roots = import_roots(graph, library);
    Strings prefixes = RULE_VALUES(graph, library, import_prefixes);
    if (prefixes.count && !roots.count)
        strings_add(arena, &roots, rule.package);
    FOR_EACH (const char *root, roots) {
        const char *name = *root ? path_beneath(path, root) : path;
        if (!name)
            continue;
        strings_add(arena, &names, name);
        FOR_EACH (const char *prefix, prefixes)
            strings_add(arena, &names, path_normalize(arena, path_join(arena, prefix, name)));
    }
    return names;
}

/* The labels of the files that it exports, with filegroups and generators opened. */
static Strings exported_files(const TargetGraph *graph, const BazelTarget *library)
{
    Arena *arena = graph->arena;
    Table labels = {0};
    Strings files = {0};
    table_add_all(arena, &labels, RULE_VALUES(graph, library, exports));
    FOR_EACH_ENTRY (label, &labels) {
        const BazelTarget *entry = graph_target(graph, label->key);
        if (!entry || !*entry->kind) {
            strings_add(arena, &files, label->key);
            continue;
        }
        if (target_is_filegroup(entry))
            table_add_all(arena, &labels, target_values(entry, "srcs"));
        FOR_EACH_OF (const char *output, entry, outputs)
            strings_add(arena, &files, target_output_label(arena, entry, output));
    }
    return files;
}

/* The short path of a file of the library that the glob matches, or NULL. */
static const char *find_export(const TargetGraph *graph, const BazelTarget *library,
                               const ModuleGlob *glob)
{
    FOR_EACH (const char *file, exported_files(graph, library)) {
        const char *path = label_path(graph->arena, file);
        if (is_beside_referrer(glob, path))
            return path;
        FOR_EACH (const char *name, import_names(graph, library, file))
            if (fnmatch(glob->from_root, name, 0) == 0)
                return path;
    }
    return NULL;
}

/* A language whose names cannot have a "-" spells it "_". */
static bool is_same_name(const char *given, const char *wanted)
{
    for (; *given && *wanted; given++, wanted++)
        if (*given != *wanted && !(*given == '-' && *wanted == '_'))
            return false;
    return *given == *wanted;
}

/* The first of the attributes that is set gives the name. */
static bool is_named(const TargetGraph *graph, const BazelTarget *library, const char *name)
{
    Strings names = RULE_VALUES(graph, library, module_names);
    return names.count && is_same_name(names.items[0], name);
}

static void add_libraries(TargetGraph *graph, const Wanted *wanted, Supplies *supplies)
{
    Arena *arena = graph->arena;
    BazelTargets libraries = {0};
    FOR_EACH_OF (const BazelTarget *rule, graph->index->facts, targets) {
        if (!string_equal(graph_kind(graph, rule)->language, wanted->language) ||
            !graph_is_library(graph, rule))
            continue;
        LIST_ADD(arena, &libraries, rule);
        if (is_named(graph, rule, wanted->name))
            LIST_ADD(arena, supplies, supply_by_library(wanted->name, rule));
    }

    /* The patterns go from exact to loose, and the first that finds anything counts. */
    const RuleKind *naming = module_naming(&graph->kinds, wanted->language);
    for (size_t i = 0; i < naming->n_module_files && !supplies->count; i++) {
        ModuleGlob glob = glob_for(arena, naming, wanted, naming->module_files[i]);
        FOR_EACH (const BazelTarget *library, libraries) {
            const char *path = find_export(graph, library, &glob);
            if (path)
                LIST_ADD(arena, supplies, supply_by_library(path, library));
        }
    }
}

/* Where modules are imported by name, the test of a program depends on the program itself. */
static void add_programs(TargetGraph *graph, const Wanted *wanted, Supplies *supplies)
{
    const RuleKind *naming = module_naming(&graph->kinds, wanted->language);
    if (!target_is_test(graph->target) || !string_equal(naming->module_separator, "."))
        return;
    const char *module = module_path(graph->arena, naming, wanted->name);
    for (size_t i = 0; i < naming->n_module_files && !supplies->count; i++) {
        ModuleGlob glob = glob_for(graph->arena, naming, wanted, naming->module_files[i]);
        FOR_EACH_OF (const BazelTarget *rule, graph->index->facts, targets) {
            if (!target_is_program(rule) ||
                !string_equal(graph_kind(graph, rule)->language, wanted->language))
                continue;
            const char *path = find_export(graph, rule, &glob);
            if (path && string_equal(name_stem(graph->arena, path_name(path)), path_name(module)) &&
                !graph_reaches(graph, graph->target, rule))
                LIST_ADD(graph->arena, supplies, supply_by_library(path, rule));
        }
    }
}

/* Packages are installed for a folder and all beneath it, so the nearest one counts. */
static const BazelTarget *nearest_named(const TargetGraph *graph, const char *name)
{
    Label label;
    if (!label_parse(graph->arena, graph->target->label, &label))
        return NULL;
    for (label.name = name;; label.package = path_parent(graph->arena, label.package)) {
        const BazelTarget *found = graph_target(graph, label_format(graph->arena, &label));
        if (found || !*label.package)
            return found;
    }
}

/* "lodash/fp" is in the package "lodash". */
static const BazelTarget *installer_of(const TargetGraph *graph, const char *pattern,
                                       const char *name)
{
    for (; *name && *name != '/'; name = path_parent(graph->arena, name)) {
        const BazelTarget *found =
            nearest_named(graph, module_pattern_fill(graph->arena, pattern, name));
        if (found && *found->kind)
            return found;
    }
    return NULL;
}

static const BazelTarget *installer_of_file(TargetGraph *graph, const char *path)
{
    Arena *arena = graph->arena;
    FOR_EACH (const RuleKind *kind, graph->kinds) {
        FOR_EACH_OF (const char *module_target, kind, module_targets) {
            const char *folder = module_pattern_fill(arena, module_target, "");
            const char *name = NULL;
            for (const char *at = path; *folder && (at = strstr(at, folder)); at++)
                if (at == path || at[-1] == '/')
                    name = at + strlen(folder);
            const BazelTarget *found = name ? installer_of(graph, module_target, name) : NULL;
            if (found)
                return found;
        }
    }
    return NULL;
}

static void add_installers(TargetGraph *graph, const Wanted *wanted, Supplies *supplies)
{
    const RuleKind *naming = module_naming(&graph->kinds, wanted->language);
    if (*wanted->name == '.') /* a relative import names no package */
        return;
    FOR_EACH_OF (const char *pattern, naming, module_targets) {
        const BazelTarget *found = installer_of(graph, pattern, wanted->name);
        if (found)
            LIST_ADD(graph->arena, supplies,
                     supply_by_library(label_path(graph->arena, found->label), found));
    }
}

typedef bool SourceFilter(TargetGraph *graph, const char *label);

static void add_sources(TargetGraph *graph, const Wanted *wanted, SourceFilter *admits,
                        Supplies *supplies)
{
    Arena *arena = graph->arena;
    bool is_provided = supplies->count > 0;
    const char *folder = path_parent(arena, wanted->referrer);
    FOR_EACH_OF (const SearchedFile *file, graph->index->facts, searched_files) {
        const char *path = label_path(arena, file->label);
        bool is_beside = *wanted->referrer && string_equal(path_parent(arena, path), folder);
        if ((!is_provided || is_beside) && module_may_be(arena, &graph->kinds, wanted, path) &&
            admits(graph, file->label))
            LIST_ADD(arena, supplies, (Supply){path, file->label, NULL, SUPPLY_CODE, NULL});
    }
}

/* How many bytes the folders of two paths have in common at their ends. */
static size_t common_end(const char *a, const char *b)
{
    const char *end_of_a = path_name(a), *end_of_b = path_name(b);
    size_t length = 0;
    while (end_of_a > a && end_of_b > b && *--end_of_a == *--end_of_b)
        length++;
    return length;
}

/* A class without a package's name is in the referrer's package, perhaps under another root. */
static void put_nearest_first(Supplies *supplies, const char *referrer)
{
    for (size_t i = 1; i < supplies->count; i++) {
        Supply other = supplies->items[i];
        if (common_end(other.path, referrer) > common_end(supplies->items[0].path, referrer)) {
            supplies->items[i] = supplies->items[0];
            supplies->items[0] = other;
        }
    }
}

Supply module_file_supply(TargetGraph *graph, const char *path)
{
    /* Some rules copy their sources beside their outputs, so a generated path may be a source's. */
    const BazelTarget *source = table_get(&graph->index->source_files, path);
    return (Supply){path, source ? source->label : "", installer_of_file(graph, path), SUPPLY_FILE,
                    NULL};
}

Supplies module_supplies(TargetGraph *graph, const Wanted *wanted)
{
    Supplies supplies = {0};
    if (wanted->kind == WANTED__KIND__FILE) {
        Supply supply = module_file_supply(graph, wanted->name);
        if (*supply.label || supply.library || graph_generator(graph, wanted->name))
            LIST_ADD(graph->arena, &supplies, supply);
        return supplies;
    }
    add_installers(graph, wanted, &supplies);
    bool is_installed = supplies.count > 0;
    add_libraries(graph, wanted, &supplies);
    add_programs(graph, wanted, &supplies);
    if (!is_installed)
        put_nearest_first(&supplies, wanted->referrer);
    if (!supplies.count)
        supplies = archive_supplies(graph, wanted);
    add_sources(graph, wanted, graph_is_unlisted_nearby, &supplies);
    if (!supplies.count)
        add_sources(graph, wanted, graph_is_shareable, &supplies);
    return supplies;
}
