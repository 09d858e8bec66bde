#include "bazel/client/facts.h"

#include "base/file.h"
#include "base/path.h"
#include "bazel/client/query.h"
#include "bazel/client/workspace.h"
#include "bazel/names/exec_root.h"
#include "bazel/names/label.h"
#include "proto/codec/message.h"

/* The name of the BUILD file in a folder of the workspace, or NULL. */
static const char *build_file_in(const Asking *asking, const char *folder)
{
    Arena *arena = asking->arena;
    return workspace_build_file(arena, path_join(arena, asking->client->workspace, folder));
}

/*
 * The packages that may hold a path, as "//a:*": a rule's outputs lie in its package's folder. In
 * the main repository that is the nearest one. Elsewhere, only Bazel knows the packages.
 */
static Strings packages_around(const Asking *asking, const char *path)
{
    Arena *arena = asking->arena;
    Label label = {.repository = "", .package = path, .name = "*"};
    const char *external = exec_path_within_external(path);
    if (external) {
        size_t length = strcspn(external, "/");
        label.repository = arena_bytes(arena, external, length);
        label.package = string_after(external + length, "/") ?: "";
    }
    Strings packages = {0};
    while (*label.package && (external || !packages.count)) {
        label.package = path_parent(arena, label.package);
        if (external || build_file_in(asking, label.package))
            strings_add(arena, &packages, label_format(arena, &label));
    }
    return packages;
}

/* "//a:*" for "//a:b". */
static const char *package_pattern(Arena *arena, const char *label)
{
    return arena_printf(arena, "%s:*", label_package(arena, label));
}

static void add_packages_of(Arena *arena, Table *patterns, const Table *labels)
{
    FOR_EACH_ENTRY (label, labels)
        table_add(arena, patterns, package_pattern(arena, label->key));
}

static void add_packages_around(const Asking *asking, Table *patterns, const Table *paths)
{
    FOR_EACH_ENTRY (path, paths)
        table_add_all(asking->arena, patterns, packages_around(asking, path->key));
}

/* Appends the packages, of the workspace or used by it, in which a wanted module's name occurs. */
static void add_module_search(Text *query, const BazelQuestions *questions)
{
    const char *name = arena_printf(query->arena, "\"(^|[/:])%s([./:]|$)\"",
                                    query_alternatives(query->arena, &questions->modules));
    /* Of packages that differ only in their repository, siblings() takes just one. */
    text_add(query, " + (let used = deps(//...) in let all = $used + siblings($used) in ");
    text_printf(query, "filter(%s, $all) + siblings(filter(%s, $all)", name, name);
    FOR_EACH_ENTRY (attribute, &questions->module_attributes)
        if (!strchr(attribute->key, '"'))
            text_printf(query, " + attr(\"%s\", %s, $all)", attribute->key, name);
    text_add(query, ")");
    /* A rule that exports an archive, perhaps through a bind, may be the way to use it. */
    FOR_EACH_ENTRY (attribute, &questions->archive_attributes)
        if (!strchr(attribute->key, '"'))
            text_printf(query,
                        " + (let archives = attr(\"%s\", \":\", $all) in $archives"
                        " + attr(\"exports\", \":\", rdeps($all, $archives, 2)))",
                        attribute->key);
    text_add(query, ")");
}

/* Sets the facts' targets. `more` has patterns of suppliers, besides those of the questions. */
static int ask_for_targets(Asking *asking, Strings more, Error *error)
{
    Arena *arena = asking->arena;
    const BazelQuestions *questions = asking->questions;
    Table suppliers = {0}, askers = {0};
    add_packages_of(arena, &suppliers, &questions->sources);
    add_packages_around(asking, &suppliers, &questions->generated);
    add_packages_around(asking, &suppliers, &questions->tools);
    table_add_all(arena, &suppliers, more);
    add_packages_of(arena, &askers, &questions->targets);
    const char *wanting = query_set(arena, &questions->wanting);

    Text query = text_new(arena);
    text_printf(&query, "let suppliers = %s", query_set(arena, &suppliers));
    if (questions->modules.count)
        add_module_search(&query, questions);
    text_printf(&query, " in $suppliers + %s", query_set(arena, &askers));
    /* What they depend on shows cycles, and has the package groups of their visibility. */
    text_printf(&query, " + kind(\" rule$|^package group$\", deps($suppliers + %s))",
                query_set(arena, &questions->targets));
    /* Only whole packages show which of their files no rule lists. */
    text_printf(&query, " + siblings(filter(\"^@*//\", deps(%s)))", wanting);
    /* The other tests of a package show which library gives them their `main`. */
    if (table_find(&questions->symbols, PROGRAM_ENTRY))
        text_printf(&query, " + kind(\" rule$\", deps(siblings(%s), 1))", wanting);

    const QueryResult *result = query_run(asking, query.bytes, error);
    if (result)
        query_take_targets(asking, result);
    return result ? 0 : -1;
}

/* Under --keep_going a target is also missing from the answer if its package failed to load. */
static bool is_absent(const Asking *asking, const char *label)
{
    Arena *arena = asking->arena;
    Label parts;
    if (table_find(&asking->answer, label) || !label_parse(arena, label, &parts) ||
        *parts.repository)
        return false;
    parts.name = build_file_in(asking, parts.package);
    if (!parts.name)
        return true;
    const QueryTarget *build_file = table_get(&asking->answer, label_format(arena, &parts));
    return build_file && build_file->source_file &&
           !build_file->source_file->package_contains_errors;
}

/* The generated files that no rule declares by name. Only analysis can tell who makes those. */
static Table unexplained_outputs(const Asking *asking)
{
    Table declared = {0}, paths = {0};
    FOR_EACH_OF (const BazelTarget *target, asking->facts, targets)
        table_add_all(asking->arena, &declared, STRINGS_OF(target, outputs));
    FOR_EACH_ENTRY (path, &asking->questions->generated)
        if (!table_find_upwards(&declared, path->key, path->length))
            table_add(asking->arena, &paths, path->key);
    return paths;
}

/* If Bazel cannot say, only the fixes for those files stay in words. */
static void note_generators(const Asking *asking)
{
    Arena *arena = asking->arena;
    Table paths = unexplained_outputs(asking), packages = {0}, rules = {0};
    add_packages_around(asking, &packages, &paths);
    FOR_EACH_OF (BazelTarget *target, asking->facts, targets)
        if (*target->kind && table_find(&packages, package_pattern(arena, target->label)))
            table_put(arena, &rules, target->label, target);
    if (!rules.count)
        return;
    Table generators = query_generators(asking, &rules, &paths);
    FOR_EACH_ENTRY (output, &generators) {
        BazelTarget *rule = table_get(&rules, output->value);
        if (rule)
            FIELD_ADD(arena, rule, outputs, output->key);
    }
}

/* Some rules copy their sources beside their outputs, so a source may be wanted by such a path. */
static void note_copied_sources(const Asking *asking)
{
    Arena *arena = asking->arena;
    FOR_EACH_ENTRY (entry, &asking->questions->generated) {
        const char *path = entry->key;
        if (exec_path_within_external(path) ||
            !file_is_regular(path_join(arena, asking->client->workspace, path)))
            continue;
        Strings packages = packages_around(asking, path);
        Label label;
        if (!packages.count || !label_parse(arena, packages.items[0], &label))
            continue;
        label.name = path_beneath(path, label.package) ?: path;
        BazelTarget *source = message_new(arena, &bazel_target__descriptor);
        source->label = label_format(arena, &label);
        if (!table_find(&asking->answer, source->label))
            FIELD_ADD(arena, asking->facts, targets, source);
    }
}

static bool has_canonical_name(const Asking *asking)
{
    Label label;
    FOR_EACH_OF (const BazelTarget *target, asking->facts, targets)
        if (label_parse(asking->arena, target->label, &label) &&
            label_repository_is_canonical(label.repository))
            return true;
    return false;
}

/* If Bazel cannot say, only the fixes that name other repositories stay in words. */
static void note_apparent_names(const Asking *asking)
{
    Table names = query_apparent_names(asking);
    FOR_EACH_ENTRY (name, &names) {
        BazelFacts__ApparentNamesEntry *entry =
            message_new(asking->arena, &bazel_facts__apparent_names_entry__descriptor);
        entry->key = name->key;
        entry->value = name->value;
        FIELD_ADD(asking->arena, asking->facts, apparent_names, entry);
    }
}

/* Rules that import archives share a repository, and one that is in use leads to the rest. */
static void add_archive_repositories(const Asking *asking, Strings *patterns)
{
    Arena *arena = asking->arena;
    Label label;
    FOR_EACH_OF (const BazelTarget *rule, asking->facts, targets)
        FOR_EACH_OF (const BazelAttribute *attribute, rule, values)
            if (table_find(&asking->questions->archive_attributes, attribute->name) &&
                label_parse(arena, rule->label, &label) && *label.repository)
                strings_add(arena, patterns,
                            label_format(arena, &(Label){label.repository, "...", "*"}));
}

BazelFacts *bazel_facts_ask(Arena *arena, const BazelClient *client,
                            const BazelQuestions *questions, Error *error)
{
    BazelFacts *facts = message_new(arena, &bazel_facts__descriptor);
    Asking asking = {.arena = arena, .client = client, .questions = questions, .facts = facts};
    Strings more = {0};
    if (!questions->targets.count)
        return facts;
    if (ask_for_targets(&asking, more, error) < 0)
        return NULL;
    FOR_EACH (const char *file, query_search_files(&asking))
        strings_add(arena, &more, package_pattern(arena, file));
    add_archive_repositories(&asking, &more);
    if (more.count && ask_for_targets(&asking, more, error) < 0)
        return NULL;

    query_search_archives(&asking);
    FOR_EACH_ENTRY (target, &questions->targets)
        if (is_absent(&asking, target->key))
            FIELD_ADD(arena, facts, absent_targets, target->key);
    note_generators(&asking);
    note_copied_sources(&asking);
    bool needs_suppliers =
        questions->sources.count || questions->generated.count || questions->wanting.count;
    if (needs_suppliers && has_canonical_name(&asking))
        note_apparent_names(&asking);
    return facts;
}
