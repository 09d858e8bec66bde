#include "bazel/client/query.h"

#include <ctype.h>
#include <jansson.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/path.h"
#include "base/program.h"
#include "bazel/client/exit_code.h"
#include "bazel/names/exec_root.h"
#include "bazel/names/label.h"
#include "proto/codec/message.h"

enum {
    DEEPEST_PATH = 4096
};

typedef bool OptionFilter(const char *name);

static bool starts_with_any(const char *name, const char *const *starts, size_t count)
{
    FOR_EACH_IN (const char *start, starts, count)
        if (string_after(name, start))
            return true;
    return false;
}

/* `query` knows few of a build's options: those that say where packages come from. */
static bool locates_packages(const char *name)
{
    static const char *const starts[] = {
        "--override_",        "--repo_env",        "--repository_",        "--registry",
        "--lockfile_mode",    "--distdir",         "--package_path",       "--enable_",
        "--deleted_packages", "--noenable_bzlmod", "--noenable_workspace",
    };
    return starts_with_any(name, starts, COUNT_OF(starts)) &&
           !string_after(name, "--enable_runfiles");
}

static bool configures_packages(const char *name)
{
    return locates_packages(name) || string_after(name, "--config");
}

/* `aquery` takes all of a build's options, but no two commands may have one id. */
static bool is_repeatable(const char *name)
{
    return !string_after(name, "--invocation_id");
}

/* A question for Bazel. */
typedef struct {
    const char *verb;
    const char *const *arguments;
    size_t argument_count;
    const Text *expression; /* or NULL */
    bool inherits_build;    /* the verb takes the options of `build` */
} Request;

static void add_overrides(Arena *arena, const BazelClient *client, const Request *request,
                          Strings *words)
{
    strings_add_all(arena, words, &client->overrides);
    if (request->inherits_build)
        strings_add_all(arena, words, &client->build_overrides);
    strings_add(arena, words, "--profile=/dev/null");
}

static Strings command_for(Arena *arena, const BazelClient *client, const Request *request,
                           OptionFilter *wanted)
{
    Strings words = {0};
    strings_add_all(arena, &words, &client->command);
    strings_add(arena, &words, request->verb);
    /* If Bazel rejects an option, it still acts on the .bazelrc and on the options before that. */
    add_overrides(arena, client, request, &words);
    bool taken = false;
    FOR_EACH (const char *word, client->build_options) {
        if (*word == '-') /* any other word is the value of the option before it */
            taken = wanted(word);
        if (taken)
            strings_add(arena, &words, word);
    }
    add_overrides(arena, client, request, &words); /* again, to win over those and their --config */
    strings_add(arena, &words, "--nofetch");
    if (request->expression)
        strings_add(arena, &words, "--keep_going");
    FOR_EACH_IN (const char *argument, request->arguments, request->argument_count)
        strings_add(arena, &words, argument);
    return words;
}

/* Returns Bazel's status, or -1. */
static int run(Arena *arena, const BazelClient *client, const Request *request,
               OptionFilter *wanted, Text *answer, Error *error)
{
    Strings words = command_for(arena, client, request, wanted);
    /* An expression may be too long for a command line. The server reads it from our descriptor. */
    SCOPED_FD int fd = -1;
    if (request->expression) {
        fd = memfd_create("query", MFD_CLOEXEC);
        if (fd < 0 || fd_write_all(fd, request->expression->bytes, request->expression->length) < 0)
            return error_errno(error, "write a query for Bazel");
        strings_add(arena, &words,
                    arena_printf(arena, "--query_file=/proc/%d/fd/%d", getpid(), fd));
    }
    Program bazel = {.argv = words.items, .quiet = true};
    return program_capture(arena, &bazel, answer, error);
}

/*
 * Tries with as many of the build's options as the verb should take, and then with only those that
 * it needs. A --config, for one, is an error unless it has a line that the verb inherits.
 */
static int ask(Arena *arena, const BazelClient *client, const Request *request, Text *answer,
               Error *error)
{
    OptionFilter *most = request->inherits_build ? is_repeatable : configures_packages;
    int status = run(arena, client, request, most, answer, error);
    if (status == BAZEL_BAD_USAGE)
        status = run(arena, client, request, locates_packages, answer, error);
    return status;
}

static void *decode(Arena *arena, const char *verb, int status, const Text *answer,
                    const ProtobufCMessageDescriptor *type, Error *error)
{
    if (status < 0)
        return NULL;
    /* With --keep_going, aquery exits as a failed build does, and still says what it knows. */
    if (status != 0 && status != BAZEL_PARTIAL_RESULT && !answer->length)
        return error_set_null(error, 0, "bazel %s failed with status %d", verb, status);
    void *message = message_decode(arena, type, answer->bytes, answer->length, error);
    return message ?: error_wrap_null(error, "the output of bazel %s", verb);
}

void bazel_query_add_set(Text *expression, const Table *patterns)
{
    text_add(expression, "set(");
    FOR_EACH_ENTRY (entry, patterns) {
        const char *word = entry->key;
        char quote = strchr(word, '"') ? '\'' : '"';
        if (!strchr(word, quote)) /* the language cannot quote a word that has both */
            text_printf(expression, " %c%s%c", quote, word, quote);
    }
    text_add(expression, ")");
}

/* Punctuation becomes ".", which needs no quoting, and a run of bytes beyond ASCII ".+". */
static void add_word(Text *expression, const char *word)
{
    for (const char *at = word; *at; at++) {
        unsigned char byte = *at;
        if (isalnum(byte))
            text_add_char(expression, *at);
        else if (byte < 0x80)
            text_add_char(expression, '.');
        else if (at == word || (unsigned char)at[-1] < 0x80)
            text_add(expression, ".+");
    }
}

void bazel_query_add_alternatives(Text *expression, const Table *words)
{
    text_add(expression, "(");
    for (size_t i = 0; i < words->count; i++) {
        text_add(expression, i ? "|" : "");
        add_word(expression, words->entries[i].key);
    }
    text_add(expression, ")");
}

QueryResult *bazel_query(Arena *arena, const BazelClient *client, const Text *expression,
                         Error *error)
{
    static const char *const arguments[] = {
        "--output=proto",
        "--consistent_labels",
        "--implicit_deps",
        "--tool_deps",
        "--nodep_deps",
        "--proto:default_values",
        "--proto:definition_stack",
        "--proto:locations",
        "--proto:flatten_selects",
        "--proto:rule_inputs_and_outputs",
        "--proto:output_rule_attrs=all",
    };
    Request request = {"query", arguments, COUNT_OF(arguments), .expression = expression};
    Text answer = text_new(arena);
    int status = ask(arena, client, &request, &answer, error);
    return decode(arena, "query", status, &answer, &query_result__descriptor, error);
}

static Text outputs_expression(Arena *arena, const Table *rules, const Table *paths)
{
    Table outputs = {0};
    FOR_EACH_ENTRY (entry, paths)
        for (const char *path = entry->key; *path; path = path_parent(arena, path))
            table_add(arena, &outputs, path);
    Text expression = text_new(arena);
    text_add(&expression, "outputs(\".*/");
    bazel_query_add_alternatives(&expression, &outputs);
    text_add(&expression, "\", ");
    bazel_query_add_set(&expression, rules);
    text_add(&expression, ")");
    return expression;
}

static void put(Arena *arena, Table *table, uint32_t id, const void *value)
{
    table_insert_number(arena, table, id, NULL)->value = (void *)value;
}

static const void *get(const Table *table, uint32_t id)
{
    const TableEntry *entry = table_find_number(table, id);
    return entry ? entry->value : NULL;
}

static const char *path_of(Arena *arena, const Table *fragments, uint32_t id)
{
    const char *path = "";
    const ActionGraph__PathFragment *fragment = get(fragments, id);
    /* The limit on the length also ends a cycle of fragments. */
    while (fragment && *fragment->label && strlen(path) < DEEPEST_PATH) {
        path = arena_printf(arena, "%s%s%s", fragment->label, *path ? "/" : "", path);
        fragment = get(fragments, fragment->parent_id);
    }
    return path;
}

/* From each output, by its path within its configuration, to the label of its rule. */
static Table generators_in(Arena *arena, const ActionGraph *graph)
{
    Table fragments = {0};
    Table artifacts = {0};
    Table labels = {0};
    FOR_EACH_OF (const ActionGraph__PathFragment *fragment, graph, path_fragments)
        put(arena, &fragments, fragment->id, fragment);
    FOR_EACH_OF (const ActionGraph__Artifact *artifact, graph, artifacts)
        put(arena, &artifacts, artifact->id, artifact);
    FOR_EACH_OF (const ActionGraph__Target *target, graph, targets)
        put(arena, &labels, target->id, label_normalize(arena, target->label));

    Table generators = {0};
    FOR_EACH_OF (const ActionGraph__Step *action, graph, actions) {
        const char *label = get(&labels, action->target_id);
        for (size_t j = 0; label && j < action->n_output_ids; j++) {
            const ActionGraph__Artifact *output = get(&artifacts, action->output_ids[j]);
            if (!output)
                continue;
            const char *exec_path = path_of(arena, &fragments, output->path_fragment_id);
            const char *path = exec_path_within_configuration(exec_path);
            if (path)
                table_put(arena, &generators, path, label);
        }
    }
    return generators;
}

int bazel_query_generators(Arena *arena, const BazelClient *client, const Table *rules,
                           const Table *paths, Table *out, Error *error)
{
    static const char *const arguments[] = {
        "--output=proto",
        "--consistent_labels",
        "--noinclude_commandline",
        "--include_artifacts",
    };
    Text expression = outputs_expression(arena, rules, paths);
    Request request = {"aquery", arguments, COUNT_OF(arguments), &expression,
                       .inherits_build = true};
    Text answer = text_new(arena);
    int status = ask(arena, client, &request, &answer, error);
    const ActionGraph *graph =
        decode(arena, "aquery", status, &answer, &action_graph__descriptor, error);
    if (!graph)
        return -1;
    *out = generators_in(arena, graph);
    return 0;
}

int bazel_query_apparent_names(Arena *arena, const BazelClient *client, Table *out, Error *error)
{
    static const char *const arguments[] = {"dump_repo_mapping", ""};
    Request request = {"mod", arguments, COUNT_OF(arguments), .expression = NULL};
    Text answer = text_new(arena);
    int status = ask(arena, client, &request, &answer, error);
    if (status < 0)
        return -1;
    json_t *mapping = json_loadb(answer.bytes, answer.length, 0, NULL);
    if (!mapping)
        return error_set(error, 0, "bazel mod dump_repo_mapping failed with status %d", status);
    const char *apparent;
    json_t *canonical;
    json_object_foreach(mapping, apparent, canonical)
    {
        TableEntry *entry = table_insert(arena, out, json_string_value(canonical) ?: "", NULL);
        entry->value = entry->value ?: arena_string(arena, apparent);
    }
    json_decref(mapping);
    return 0;
}
