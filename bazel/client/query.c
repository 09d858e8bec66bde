/* Runs `bazel query`, `aquery` and `mod` on a build's server. */
#include "bazel/client/query.h"

#include <ctype.h>
#include <jansson.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/path.h"
#include "base/program.h"
#include "bazel/names/exec_root.h"
#include "bazel/names/label.h"
#include "proto/codec/message.h"

enum {
    DEEPEST_PATH = 4096
};

typedef bool OptionFilter(const char *name);

/* `query` knows few of a build's options: those that say where packages come from. */
static bool locates_packages(const char *name)
{
    static const char *const starts[] = {
        "--override_",        "--repo_env",        "--repository_",        "--registry",
        "--lockfile_mode",    "--distdir",         "--package_path",       "--enable_",
        "--deleted_packages", "--noenable_bzlmod", "--noenable_workspace",
    };
    FOR_EACH_IN (const char *start, starts, COUNT_OF(starts))
        if (string_after(name, start))
            return !string_after(name, "--enable_runfiles");
    return false;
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
    Strings arguments;
    const char *expression; /* or NULL */
    Strings overrides;      /* besides those of every request */
    OptionFilter *takes;    /* which of the build's options the verb should take */
} Request;

static Strings command_for(Arena *arena, const BazelClient *client, const Request *request)
{
    Strings overrides = strings_concat(arena, client->overrides, request->overrides);
    strings_add(arena, &overrides, "--profile=/dev/null");
    Strings words = strings_concat(arena, client->command, STRINGS(request->verb));
    /* If Bazel rejects an option, it still acts on the .bazelrc and on the options before that. */
    strings_add_all(arena, &words, overrides);
    bool taken = false;
    FOR_EACH (const char *word, client->build_options) {
        if (*word == '-') /* any other word is the value of the option before it */
            taken = request->takes(word);
        if (taken)
            strings_add(arena, &words, word);
    }
    strings_add_all(arena, &words, overrides); /* again, to win over those and their --config */
    strings_add(arena, &words, "--nofetch");
    strings_add_all(arena, &words, request->arguments);
    return words;
}

/*
 * Returns Bazel's status, or -1. If Bazel refuses the build's options, it tries again with only
 * those that locate packages. A --config, for one, is an error unless it has a line that the verb
 * inherits.
 */
static int ask(const Asking *asking, Request request, Text *answer, Error *error)
{
    Arena *arena = asking->arena;
    Strings words = command_for(arena, asking->client, &request);
    /* An expression may be too long for a command line. The server reads it from our descriptor. */
    SCOPED_FD int fd = -1;
    if (request.expression) {
        fd = memfd_create("query", MFD_CLOEXEC);
        if (fd < 0 || fd_write_all(fd, request.expression, strlen(request.expression)) < 0)
            return error_errno(error, "write a query for Bazel");
        strings_addf(arena, &words, "--query_file=/proc/%d/fd/%d", getpid(), fd);
    }
    Program bazel = {.argv = words.items, .quiet = true};
    int status = program_capture(arena, &bazel, answer, error);
    if (status != BAZEL_BAD_USAGE || request.takes == locates_packages)
        return status;
    request.takes = locates_packages;
    return ask(asking, request, answer, error);
}

static void *ask_for_message(const Asking *asking, Request request,
                             const ProtobufCMessageDescriptor *type, Error *error)
{
    Arena *arena = asking->arena;
    Strings common = STRINGS("--keep_going", "--output=proto", "--consistent_labels");
    request.arguments = strings_concat(arena, common, request.arguments);
    Text answer;
    int status = ask(asking, request, &answer, error);
    if (status < 0)
        return NULL;
    /* With --keep_going, aquery exits as a failed build does, and still says what it knows. */
    if (status != 0 && status != BAZEL_PARTIAL_RESULT && !answer.length)
        return error_set_null(error, 0, "bazel %s failed with status %d", request.verb, status);
    void *message = message_decode(arena, type, answer.bytes, answer.length, error);
    return message ?: error_wrap_null(error, "the output of bazel %s", request.verb);
}

const char *query_set(Arena *arena, const Table *patterns)
{
    Text words = text_new(arena);
    FOR_EACH_ENTRY (pattern, patterns) {
        char quote = strchr(pattern->key, '"') ? '\'' : '"';
        if (!strchr(pattern->key, quote)) /* the language cannot quote a word that has both */
            text_printf(&words, " %c%s%c", quote, pattern->key, quote);
    }
    return arena_printf(arena, "set(%s)", words.bytes);
}

/* Punctuation becomes ".", which needs no quoting, and a run of bytes beyond ASCII ".+". */
const char *query_alternatives(Arena *arena, const Table *words)
{
    Text choice = text_new(arena);
    FOR_EACH_ENTRY (word, words) {
        text_add(&choice, word == words->entries ? "" : "|");
        for (const char *at = word->key; *at; at++) {
            if (isascii(*at))
                text_add_char(&choice, isalnum(*at) ? *at : '.');
            else if (at == word->key || isascii(at[-1]))
                text_add(&choice, ".+");
        }
    }
    return arena_printf(arena, "(%s)", choice.bytes);
}

QueryResult *query_run(const Asking *asking, const char *expression, Error *error)
{
    Request request = {
        .verb = "query",
        .arguments =
            STRINGS("--implicit_deps", "--tool_deps", "--nodep_deps", "--proto:default_values",
                    "--proto:definition_stack", "--proto:locations", "--proto:flatten_selects",
                    "--proto:rule_inputs_and_outputs", "--proto:output_rule_attrs=all"),
        .expression = expression,
        .takes = configures_packages,
    };
    if (asking->questions->modules.count) /* the search for those starts at `//...` */
        request.overrides = asking->client->search_overrides;
    return ask_for_message(asking, request, &query_result__descriptor, error);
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
    Table fragments = {0}, artifacts = {0}, labels = {0};
    FOR_EACH_OF (const ActionGraph__PathFragment *fragment, graph, path_fragments)
        put(arena, &fragments, fragment->id, fragment);
    FOR_EACH_OF (const ActionGraph__Artifact *artifact, graph, artifacts)
        put(arena, &artifacts, artifact->id, artifact);
    FOR_EACH_OF (const ActionGraph__Target *target, graph, targets)
        put(arena, &labels, target->id, label_normalize(arena, target->label));

    Table generators = {0};
    FOR_EACH_OF (const ActionGraph__Step *action, graph, actions) {
        const char *label = get(&labels, action->target_id);
        FOR_EACH_OF (uint32_t id, action, output_ids) {
            const ActionGraph__Artifact *output = get(&artifacts, id);
            if (!label || !output)
                continue;
            const char *exec_path = path_of(arena, &fragments, output->path_fragment_id);
            const char *path = exec_path_within_configuration(exec_path);
            if (path)
                table_put(arena, &generators, path, label);
        }
    }
    return generators;
}

Table query_generators(const Asking *asking, const Table *rules, const Table *paths)
{
    Arena *arena = asking->arena;
    Table outputs = {0};
    FOR_EACH_ENTRY (entry, paths)
        for (const char *path = entry->key; *path; path = path_parent(arena, path))
            table_add(arena, &outputs, path);
    Request request = {
        .verb = "aquery",
        .arguments = STRINGS("--noinclude_commandline", "--include_artifacts"),
        .expression = arena_printf(arena, "outputs(\".*/%s\", %s)",
                                   query_alternatives(arena, &outputs), query_set(arena, rules)),
        .overrides = asking->client->build_overrides,
        .takes = is_repeatable,
    };
    const ActionGraph *graph =
        ask_for_message(asking, request, &action_graph__descriptor, &(Error){0});
    return graph ? generators_in(arena, graph) : (Table){0};
}

Table query_apparent_names(const Asking *asking)
{
    Request request = {"mod", STRINGS("dump_repo_mapping", ""), .takes = configures_packages};
    Table names = {0};
    Text answer;
    if (ask(asking, request, &answer, &(Error){0}) < 0)
        return names;
    json_t *mapping = json_loadb(answer.bytes, answer.length, 0, NULL), *canonical;
    const char *apparent;
    json_object_foreach(mapping, apparent, canonical)
    {
        const char *name = json_string_value(canonical) ?: "";
        if (!table_find(&names, name))
            table_put(asking->arena, &names, name, arena_string(asking->arena, apparent));
    }
    json_decref(mapping);
    return names;
}
