#include "bazel/client/facts.h"

#include "base/file.h"
#include "base/path.h"
#include "bazel/client/query.h"
#include "bazel/client/query_archives.h"
#include "bazel/client/query_search.h"
#include "bazel/client/workspace.h"
#include "bazel/names/exec_root.h"
#include "bazel/names/label.h"
#include "proto/codec/message.h"

typedef struct {
    Arena *arena;
    const BazelClient *client;
    const BazelQuestions *questions;
    BazelFacts *facts;
    QueryTargets answer;
    Table archive_repositories; /* patterns, as "@maven//...:*" */
    Strings strangers; /* labels in packages that the first query did not describe in full */
} Asking;

/* The name of the BUILD file in a folder of the workspace, or NULL. */
static const char *build_file_in(const Asking *asking, const char *folder)
{
    Arena *arena = asking->arena;
    return workspace_build_file(arena, path_join(arena, asking->client->workspace, folder));
}

/*
 * The packages that may hold a path: a rule's outputs lie in its package's folder. In the main
 * repository that is the nearest one. Elsewhere, only Bazel can tell which folders are packages.
 */
static Strings packages_around(const Asking *asking, const char *path)
{
    Arena *arena = asking->arena;
    Label label = {.repository = "", .package = path, .name = ""};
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
            strings_add(arena, &packages, label_package(arena, label_format(arena, &label)));
    }
    return packages;
}

static void add_package(Arena *arena, Table *patterns, const char *package)
{
    table_add(arena, patterns, arena_printf(arena, "%s:*", package));
}

static void add_packages_of(Arena *arena, Table *patterns, const Table *labels)
{
    FOR_EACH_ENTRY (entry, labels)
        add_package(arena, patterns, label_package(arena, entry->key));
}

static void add_packages_around(const Asking *asking, Table *patterns, const Table *paths)
{
    FOR_EACH_ENTRY (entry, paths) {
        FOR_EACH (const char *package, packages_around(asking, entry->key))
            add_package(asking->arena, patterns, package);
    }
}

/* Appends the packages, of the workspace or used by it, in which a wanted module's name occurs. */
static void add_module_search(Text *expression, const BazelQuestions *questions)
{
    Text name = text_new(expression->arena);
    text_add(&name, "\"(^|[/:])");
    bazel_query_add_alternatives(&name, &questions->modules);
    text_add(&name, "([./:]|$)\"");

    /* Of packages that differ only in their repository, siblings() takes just one. */
    text_add(expression, " + (let used = deps(//...) in let all = $used + siblings($used) in ");
    text_printf(expression, "filter(%s, $all) + ", name.bytes);
    text_printf(expression, "siblings(filter(%s, $all)", name.bytes);
    FOR_EACH_ENTRY (entry, &questions->module_attributes) {
        const char *attribute = entry->key;
        if (!strchr(attribute, '"'))
            text_printf(expression, " + attr(\"%s\", %s, $all)", attribute, name.bytes);
    }
    text_add(expression, ")");
    FOR_EACH_ENTRY (entry, &questions->archive_attributes) {
        const char *attribute = entry->key;
        if (strchr(attribute, '"'))
            continue;
        /* A rule that exports an archive, perhaps through a bind, may be the way to use it. */
        text_printf(expression, " + (let archives = attr(\"%s\", \":\", $all) in", attribute);
        text_add(expression, " $archives + attr(\"exports\", \":\", rdeps($all, $archives, 2)))");
    }
    text_add(expression, ")");
}

static Text expression_for(const Asking *asking)
{
    Arena *arena = asking->arena;
    const BazelQuestions *questions = asking->questions;
    Table suppliers = {0};
    add_packages_of(arena, &suppliers, &questions->sources);
    FOR_EACH (const char *stranger, asking->strangers)
        add_package(arena, &suppliers, label_package(arena, stranger));
    add_packages_around(asking, &suppliers, &questions->generated);
    add_packages_around(asking, &suppliers, &questions->tools);
    FOR_EACH_ENTRY (entry, &asking->archive_repositories)
        table_add(arena, &suppliers, entry->key);
    Table askers = {0};
    add_packages_of(arena, &askers, &questions->targets);

    Text expression = text_new(arena);
    text_add(&expression, "let suppliers = ");
    bazel_query_add_set(&expression, &suppliers);
    if (questions->modules.count)
        add_module_search(&expression, questions);
    text_add(&expression, " in $suppliers + ");
    bazel_query_add_set(&expression, &askers);

    /* What they depend on shows cycles, and has the package groups of their visibility. */
    text_add(&expression, " + kind(\" rule$|^package group$\", deps($suppliers + ");
    bazel_query_add_set(&expression, &questions->targets);
    text_add(&expression, "))");

    /* Only whole packages show which of their files no rule lists. */
    text_add(&expression, " + siblings(filter(\"^@*//\", deps(");
    bazel_query_add_set(&expression, &questions->wanting);
    text_add(&expression, ")))");

    /* The other tests of a package show which library gives them their `main`. */
    if (table_find(&questions->symbols, PROGRAM_ENTRY)) {
        text_add(&expression, " + kind(\" rule$\", deps(siblings(");
        bazel_query_add_set(&expression, &questions->wanting);
        text_add(&expression, "), 1))");
    }
    return expression;
}

/* Under --keep_going a target is also missing from the answer if its package failed to load. */
static bool is_absent(const Asking *asking, const char *label)
{
    Arena *arena = asking->arena;
    Label parts;
    if (table_find(&asking->answer.all, label) || !label_parse(arena, label, &parts) ||
        *parts.repository)
        return false;
    parts.name = build_file_in(asking, parts.package);
    if (!parts.name)
        return true;
    const QueryTarget *build_file = table_get(&asking->answer.all, label_format(arena, &parts));
    return build_file && build_file->source_file &&
           !build_file->source_file->package_contains_errors;
}

static void note_absent_targets(Asking *asking)
{
    const Table *targets = &asking->questions->targets;
    BazelFacts *facts = asking->facts;
    FOR_EACH_ENTRY (entry, targets)
        if (is_absent(asking, entry->key))
            FIELD_ADD(asking->arena, facts, absent_targets, entry->key);
}

/* The generated files that no rule declares by name. Only analysis can tell who makes those. */
static Table unexplained_outputs(const Asking *asking)
{
    const BazelFacts *facts = asking->facts;
    Table declared = {0};
    FOR_EACH_OF (const BazelTarget *target, facts, targets)
        FOR_EACH_OF (const char *output, target, outputs)
            table_add(asking->arena, &declared, output);
    Table paths = {0};
    FOR_EACH_ENTRY (entry, &asking->questions->generated) {
        const char *path = entry->key;
        if (!table_find_upwards(&declared, path, strlen(path)))
            table_add(asking->arena, &paths, path);
    }
    return paths;
}

/* If Bazel cannot say, only the fixes for those files stay in words. */
static void note_generators(Asking *asking)
{
    Arena *arena = asking->arena;
    Table paths = unexplained_outputs(asking);
    Table packages = {0};
    add_packages_around(asking, &packages, &paths);
    Table rules = {0};
    FOR_EACH_OF (BazelTarget *target, asking->facts, targets) {
        const char *pattern = arena_printf(arena, "%s:*", label_package(arena, target->label));
        if (*target->kind && table_find(&packages, pattern))
            table_put(arena, &rules, target->label, target);
    }

    Table generators = {0};
    Error ignored;
    if (!rules.count ||
        bazel_query_generators(arena, asking->client, &rules, &paths, &generators, &ignored) < 0)
        return;
    FOR_EACH_ENTRY (entry, &generators) {
        BazelTarget *rule = table_get(&rules, entry->value);
        if (rule)
            FIELD_ADD(arena, rule, outputs, entry->key);
    }
}

/* Some rules copy their sources beside their outputs, so a source may be wanted by such a path. */
static void note_copied_sources(Asking *asking)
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
        if (!table_find(&asking->answer.all, source->label))
            FIELD_ADD(arena, asking->facts, targets, source);
    }
}

static bool has_canonical_name(Arena *arena, const BazelFacts *facts)
{
    FOR_EACH_OF (const BazelTarget *target, facts, targets) {
        Label label;
        if (label_parse(arena, target->label, &label) &&
            label_repository_is_canonical(label.repository))
            return true;
    }
    return false;
}

/* If Bazel cannot say, only the fixes that name other repositories stay in words. */
static void note_apparent_names(Asking *asking)
{
    Arena *arena = asking->arena;
    BazelFacts *facts = asking->facts;
    Table names = {0};
    Error ignored;
    if (!has_canonical_name(arena, facts) ||
        bazel_query_apparent_names(arena, asking->client, &names, &ignored) < 0)
        return;
    for (size_t i = 0; i < names.count; i++) {
        BazelFacts__ApparentNamesEntry *entry =
            message_new(arena, &bazel_facts__apparent_names_entry__descriptor);
        entry->key = names.entries[i].key;
        entry->value = names.entries[i].value;
        FIELD_ADD(arena, facts, apparent_names, entry);
    }
}

/* Rules that import archives share a repository, and one that is in use leads to the rest. */
static void note_archive_repositories(Asking *asking)
{
    Arena *arena = asking->arena;
    FOR_EACH_OF (const BazelTarget *rule, asking->facts, targets) {
        Label label;
        FOR_EACH_OF (const BazelAttribute *value, rule, values)
            if (table_find(&asking->questions->archive_attributes, value->name) &&
                label_parse(arena, rule->label, &label) && *label.repository) {
                label.package = "...";
                label.name = "*";
                table_add(arena, &asking->archive_repositories, label_format(arena, &label));
            }
    }
}

/* Sets the facts' targets. */
static int run_query(Asking *asking, Error *error)
{
    Arena *arena = asking->arena;
    Text expression = expression_for(asking);
    BazelClient querying = *asking->client;
    if (asking->questions->modules.count) {
        querying.overrides = (Strings){0};
        strings_add_all(arena, &querying.overrides, &asking->client->overrides);
        strings_add_all(arena, &querying.overrides, &asking->client->search_overrides);
    }
    const QueryResult *result = bazel_query(arena, &querying, &expression, error);
    if (!result)
        return -1;
    asking->answer = query_targets_index(arena, result);
    asking->facts->targets = NULL;
    asking->facts->n_targets = 0;
    query_targets_describe(&asking->answer, asking->questions, asking->facts);
    return 0;
}

BazelFacts *bazel_facts_ask(Arena *arena, const BazelClient *client,
                            const BazelQuestions *questions, Error *error)
{
    Asking asking = {
        .arena = arena,
        .client = client,
        .questions = questions,
        .facts = message_new(arena, &bazel_facts__descriptor),
    };
    if (!questions->targets.count)
        return asking.facts;
    if (run_query(&asking, error) < 0)
        return NULL;
    asking.strangers = query_search(arena, client->workspace, questions, asking.facts);
    note_archive_repositories(&asking);
    if ((asking.strangers.count || asking.archive_repositories.count) &&
        run_query(&asking, error) < 0)
        return NULL;

    query_archives_search(&asking.answer, questions, asking.facts);
    note_absent_targets(&asking);
    note_generators(&asking);
    note_copied_sources(&asking);
    if (questions->sources.count || questions->generated.count || questions->wanting.count)
        note_apparent_names(&asking);
    return asking.facts;
}
