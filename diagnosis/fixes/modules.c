#include "diagnosis/fixes/modules.h"

#include <fnmatch.h>

#include "base/path.h"
#include "base/text.h"
#include "bazel/names/label.h"
#include "diagnosis/fixes/archives.h"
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

static ModuleGlob glob_for(Arena *arena, const RuleKind *naming, const Wanted *wanted, size_t index)
{
    const char *path = module_path(arena, naming, wanted->name);
    const char *pattern = naming->module_files[index];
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
    for (size_t i = 0; i < naming->n_module_files; i++) {
        ModuleGlob glob = glob_for(arena, naming, wanted, i);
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
    const RuleKind *kind = graph_kind(graph, library);
    Strings roots = target_all_values(arena, library, STRINGS_OF(kind, import_roots));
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
    return path_is_beneath_any(path, roots.items, roots.count);
}

/* Every name under which a library's dependents can include or import one of its files. */
static Strings import_names(const TargetGraph *graph, const BazelTarget *library, const char *label)
{
    Arena *arena = graph->arena;
    const RuleKind *kind = graph_kind(graph, library);
    Strings names = {0};
    Label file;
    Label rule;
    if (!label_parse(arena, label, &file) || !label_parse(arena, library->label, &rule))
        return names;
    const char *path = path_join(arena, file.package, file.name);
    strings_add(arena, &names, path);
    strings_add(arena, &names, path_join(arena, file.repository, path));

    Strings roots = import_roots(graph, library);
    Strings prefixes = target_all_values(arena, library, STRINGS_OF(kind, import_prefixes));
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
    const RuleKind *kind = graph_kind(graph, library);
    Strings pending = target_all_values(arena, library, STRINGS_OF(kind, exports));
    Strings files = {0};
    Table seen = {0};
    for (size_t i = 0; i < pending.count; i++) {
        if (!table_add(arena, &seen, pending.items[i]))
            continue;
        const BazelTarget *entry = graph_target(graph, pending.items[i]);
        if (!entry || !*entry->kind) {
            strings_add(arena, &files, pending.items[i]);
            continue;
        }
        Strings members = target_values(entry, "srcs");
        if (target_is_filegroup(entry))
            strings_add_all(arena, &pending, &members);
        Label output;
        for (size_t j = 0; j < entry->n_outputs && label_parse(arena, entry->label, &output); j++) {
            const char *folder = label_folder(arena, &output);
            output.name = path_beneath(entry->outputs[j], folder) ?: entry->outputs[j];
            strings_add(arena, &files, label_format(arena, &output));
        }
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
    const RuleKind *kind = graph_kind(graph, library);
    Strings names = target_all_values(graph->arena, library, STRINGS_OF(kind, module_names));
    return names.count && is_same_name(names.items[0], name);
}

static BazelTargets libraries_of(const TargetGraph *graph, const char *language)
{
    const BazelFacts *facts = graph->index->facts;
    BazelTargets libraries = {0};
    FOR_EACH_OF (const BazelTarget *rule, facts, targets)
        if (string_equal(graph_kind(graph, rule)->language, language) &&
            graph_is_library(graph, rule))
            LIST_ADD(graph->arena, &libraries, rule);
    return libraries;
}

static void add_libraries(TargetGraph *graph, const Wanted *wanted, Supplies *supplies)
{
    Arena *arena = graph->arena;
    const RuleKind *naming = module_naming(&graph->kinds, wanted->language);
    BazelTargets libraries = libraries_of(graph, wanted->language);
    FOR_EACH (const BazelTarget *library, libraries)
        if (is_named(graph, library, wanted->name))
            LIST_ADD(arena, supplies, (Supply){wanted->name, "", library, SUPPLY_CODE, NULL});

    /* The patterns go from exact to loose, and the first that finds anything counts. */
    for (size_t i = 0; i < naming->n_module_files && !supplies->count; i++) {
        ModuleGlob glob = glob_for(arena, naming, wanted, i);
        FOR_EACH (const BazelTarget *library, libraries) {
            const char *path = find_export(graph, library, &glob);
            if (path)
                LIST_ADD(arena, supplies, (Supply){path, "", library, SUPPLY_CODE, NULL});
        }
    }
}

/* Where modules are imported by name, the test of a program depends on the program itself. */
static void add_programs(TargetGraph *graph, const BazelTarget *target, const Wanted *wanted,
                         Supplies *supplies)
{
    const RuleKind *naming = module_naming(&graph->kinds, wanted->language);
    if (!target_is_test(target) || !string_equal(naming->module_separator, "."))
        return;
    const char *module = module_path(graph->arena, naming, wanted->name);
    const BazelFacts *facts = graph->index->facts;
    for (size_t i = 0; i < naming->n_module_files && !supplies->count; i++) {
        ModuleGlob glob = glob_for(graph->arena, naming, wanted, i);
        FOR_EACH_OF (const BazelTarget *rule, facts, targets) {
            if (!string_ends_with(rule->kind, "_binary") ||
                !string_equal(graph_kind(graph, rule)->language, wanted->language))
                continue;
            const char *path = find_export(graph, rule, &glob);
            if (path && string_equal(name_stem(graph->arena, path_name(path)), path_name(module)) &&
                !graph_reaches(graph, target, rule))
                LIST_ADD(graph->arena, supplies, (Supply){path, "", rule, SUPPLY_CODE, NULL});
        }
    }
}

/* Packages are installed for a folder and all beneath it, so the nearest one counts. */
static const BazelTarget *nearest_named(const TargetGraph *graph, const BazelTarget *target,
                                        const char *name)
{
    Label label;
    if (!label_parse(graph->arena, target->label, &label))
        return NULL;
    label.name = name;
    for (;;) {
        const BazelTarget *found = graph_target(graph, label_format(graph->arena, &label));
        if (found || !*label.package)
            return found;
        label.package = path_parent(graph->arena, label.package);
    }
}

/* "lodash/fp" is in the package "lodash". */
static const BazelTarget *installer_of(const TargetGraph *graph, const BazelTarget *target,
                                       const char *pattern, const char *name)
{
    for (; *name && *name != '/'; name = path_parent(graph->arena, name)) {
        const BazelTarget *found =
            nearest_named(graph, target, module_pattern_fill(graph->arena, pattern, name));
        if (found && *found->kind)
            return found;
    }
    return NULL;
}

const BazelTarget *module_target_of(TargetGraph *graph, const BazelTarget *target, const char *path)
{
    Arena *arena = graph->arena;
    FOR_EACH (const RuleKind *kind, graph->kinds) {
        FOR_EACH_OF (const char *module_target, kind, module_targets) {
            const char *folder = module_pattern_fill(arena, module_target, "");
            const char *name = NULL;
            for (const char *at = path; *folder && (at = strstr(at, folder)); at++)
                if (at == path || at[-1] == '/')
                    name = at + strlen(folder);
            const BazelTarget *found =
                name ? installer_of(graph, target, module_target, name) : NULL;
            if (found)
                return found;
        }
    }
    return NULL;
}

static void add_installers(TargetGraph *graph, const BazelTarget *target, const Wanted *wanted,
                           Supplies *supplies)
{
    const RuleKind *naming = module_naming(&graph->kinds, wanted->language);
    for (size_t i = 0; i < naming->n_module_targets && *wanted->name != '.'; i++) {
        const BazelTarget *found =
            installer_of(graph, target, naming->module_targets[i], wanted->name);
        if (found)
            LIST_ADD(
                graph->arena, supplies,
                (Supply){label_path(graph->arena, found->label), "", found, SUPPLY_CODE, NULL});
    }
}

typedef bool SourceFilter(TargetGraph *graph, const BazelTarget *target, const char *label);

static void add_sources(TargetGraph *graph, const BazelTarget *target, const Wanted *wanted,
                        SourceFilter *admits, Supplies *supplies)
{
    Arena *arena = graph->arena;
    const BazelFacts *facts = graph->index->facts;
    bool is_provided = supplies->count > 0;
    const char *folder = path_parent(arena, wanted->referrer);
    FOR_EACH_OF (const SearchedFile *file, facts, searched_files) {
        const char *label = file->label;
        const char *path = label_path(arena, label);
        bool is_beside = *wanted->referrer && string_equal(path_parent(arena, path), folder);
        if ((!is_provided || is_beside) && module_may_be(arena, &graph->kinds, wanted, path) &&
            admits(graph, target, label))
            LIST_ADD(arena, supplies, (Supply){path, label, NULL, SUPPLY_CODE, NULL});
    }
}

/* How many bytes the folders of two paths have in common at their ends. */
static size_t common_end(const char *a, const char *b)
{
    const char *end_of_a = path_name(a);
    const char *end_of_b = path_name(b);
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

Supplies module_supplies(TargetGraph *graph, const BazelTarget *target, const Wanted *wanted)
{
    Supplies supplies = {0};
    if (wanted->kind == WANTED__KIND__FILE) {
        const BazelTarget *source = table_get(&graph->index->source_files, wanted->name);
        Supply supply = {wanted->name, source ? source->label : "", NULL, SUPPLY_FILE, NULL};
        supply.library = module_target_of(graph, target, wanted->name);
        if (source || supply.library || graph_generator(graph, wanted->name))
            LIST_ADD(graph->arena, &supplies, supply);
        return supplies;
    }
    add_installers(graph, target, wanted, &supplies);
    bool is_installed = supplies.count > 0;
    add_libraries(graph, wanted, &supplies);
    add_programs(graph, target, wanted, &supplies);
    if (!is_installed)
        put_nearest_first(&supplies, wanted->referrer);
    if (!supplies.count)
        archives_add_supplies(graph, wanted, &supplies);
    add_sources(graph, target, wanted, graph_is_unlisted_nearby, &supplies);
    if (!supplies.count)
        add_sources(graph, target, wanted, graph_is_shareable, &supplies);
    return supplies;
}
