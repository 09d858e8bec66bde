#include "bazel/client/query.h"

#include <ctype.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/path.h"
#include "base/program.h"
#include "bazel/names/exec_root.h"
#include "bazel/names/label.h"
#include "proto/codec/message.h"

enum {
    BAZEL_BAD_USAGE = 2,
    BAZEL_PARTIAL_RESULT = 3,
    DEEPEST_PATH = 4096,
};

typedef bool OptionFilter(const char *name);

static bool starts_with_any(const char *name, const char *const *starts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (string_after(name, starts[i]))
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

/* Asking must not overwrite the build's logs, or be reported as a build. */
static bool leaves_no_trace(const char *name)
{
    static const char *const starts[] = {"--execution_log", "--build_event", "--bes_",
                                         "--profile",       "--explain",     "--invocation_id"};
    return !starts_with_any(name, starts, COUNT_OF(starts));
}

static Strings command_for(Arena *arena, const BazelClient *client, const char *verb,
                           OptionFilter *wanted)
{
    Strings words = {0};
    for (size_t i = 0; i < client->command.count; i++)
        strings_add(arena, &words, client->command.items[i]);
    strings_add(arena, &words, verb);
    bool taken = false;
    for (size_t i = 0; i < client->build_options.count; i++) {
        const char *word = client->build_options.items[i];
        taken = *word == '-' ? wanted(word) : taken; /* a value goes with its option */
        if (taken)
            strings_add(arena, &words, word);
    }
    strings_add(arena, &words, "--keep_going");
    strings_add(arena, &words, "--output=proto");
    return words;
}

/* The expression may be too long for a command line. The server reads it from our descriptor. */
static int ask(Arena *arena, const BazelClient *client, Strings words, const Text *expression,
               Text *answer, Error *error)
{
    SCOPED_FD int fd = memfd_create("query", MFD_CLOEXEC);
    if (fd < 0 || fd_write_all(fd, expression->bytes, expression->length) < 0)
        return error_errno(error, "write a query for Bazel");
    strings_add(arena, &words, arena_printf(arena, "--query_file=/proc/%d/fd/%d", getpid(), fd));
    Program bazel = {.argv = words.items, .directory = client->workspace, .quiet = true};
    return program_capture(arena, &bazel, answer, error);
}

static void *decode(Arena *arena, const char *verb, int status, const Text *answer,
                    const ProtobufCMessageDescriptor *type, Error *error)
{
    if (status < 0)
        return NULL;
    /* With --keep_going, aquery exits as a failed build does, and still says what it knows. */
    if (status != 0 && status != BAZEL_PARTIAL_RESULT && !answer->length) {
        error_describe(error, 0, "bazel %s failed with status %d", verb, status);
        return NULL;
    }
    void *message = message_decode(arena, type, answer->bytes, answer->length, error);
    if (!message)
        error_prefix(error, "the output of bazel %s", verb);
    return message;
}

static void add_quoted(Text *expression, const char *word)
{
    char quote = strchr(word, '"') ? '\'' : '"';
    text_printf(expression, " %c%s%c", quote, word, quote);
}

QueryResult *bazel_query_packages(Arena *arena, const BazelClient *client, const Table *packages,
                                  Error *error)
{
    Text expression = text_new(arena), answer = text_new(arena);
    text_add(&expression, "set(");
    for (size_t i = 0; i < packages->count; i++)
        add_quoted(&expression, arena_printf(arena, "%s:*", packages->entries[i].key));
    text_add(&expression, ")");

    /* A --config that is defined only for `build` is an error here. */
    OptionFilter *const filters[] = {configures_packages, locates_packages};
    int status = BAZEL_BAD_USAGE;
    for (size_t i = 0; i < COUNT_OF(filters) && status == BAZEL_BAD_USAGE; i++) {
        Strings words = command_for(arena, client, "query", filters[i]);
        strings_add(arena, &words, "--noproto:rule_inputs_and_outputs");
        strings_add(arena, &words,
                    "--proto:output_rule_attrs=srcs,hdrs,textual_hdrs,data,deps,tools,visibility,"
                    "generator_name");
        status = ask(arena, client, words, &expression, &answer, error);
    }
    return decode(arena, "query", status, &answer, &query_result__descriptor, error);
}

/* Any odd byte becomes ".", which needs no quoting; what is matched too much is dropped later. */
static Text outputs_expression(Arena *arena, const BazelClient *client, const Table *paths)
{
    Text expression = text_new(arena);
    Table seen = {0};
    text_add(&expression, "outputs(\".*/(");
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = exec_path_within_configuration(paths->entries[i].key);
        for (; *path && table_add(arena, &seen, path); path = path_parent(arena, path)) {
            text_add(&expression, seen.count > 1 ? "|" : "");
            for (const char *at = path; *at; at++)
                text_add_char(&expression, isalnum((unsigned char)*at) ? *at : '.');
        }
    }
    text_add(&expression, ")\", deps(set(");
    for (size_t i = 0; i < client->patterns.count; i++)
        if (*client->patterns.items[i] != '-')
            add_quoted(&expression, client->patterns.items[i]);
    text_add(&expression, ")))");
    return expression;
}

static void put(Arena *arena, Table *table, uint32_t id, const void *value)
{
    table_insert_bytes(arena, table, &id, sizeof(id), NULL)->value = (void *)value;
}

static const void *get(const Table *table, uint32_t id)
{
    const TableEntry *entry = table_find_bytes(table, &id, sizeof(id));
    return entry ? entry->value : NULL;
}

static const char *path_of(Arena *arena, const Table *fragments, uint32_t id)
{
    const char *path = "";
    const ActionGraph__PathFragment *fragment = get(fragments, id);
    for (; fragment && strlen(path) < DEEPEST_PATH; fragment = get(fragments, fragment->parent_id))
        path = arena_printf(arena, "%s%s%s", fragment->label, *path ? "/" : "", path);
    return path;
}

/* From each output, without its configuration, to the label of its rule. */
static Table makers_in(Arena *arena, const ActionGraph *graph)
{
    Table fragments = {0}, paths = {0}, labels = {0}, makers = {0};
    for (size_t i = 0; i < graph->n_path_fragments; i++)
        put(arena, &fragments, graph->path_fragments[i]->id, graph->path_fragments[i]);
    for (size_t i = 0; i < graph->n_artifacts; i++)
        put(arena, &paths, graph->artifacts[i]->id, graph->artifacts[i]);
    for (size_t i = 0; i < graph->n_targets; i++)
        put(arena, &labels, graph->targets[i]->id,
            label_normalize(arena, graph->targets[i]->label));
    for (size_t i = 0; i < graph->n_actions; i++) {
        const ActionGraph__Step *action = graph->actions[i];
        for (size_t j = 0; j < action->n_output_ids; j++) {
            const ActionGraph__Artifact *output = get(&paths, action->output_ids[j]);
            const char *path = output ? path_of(arena, &fragments, output->path_fragment_id) : "";
            table_insert(arena, &makers, exec_path_within_configuration(path) ?: "", NULL)->value =
                (void *)get(&labels, action->target_id);
        }
    }
    return makers;
}

int bazel_query_generators(Arena *arena, const BazelClient *client, Table *paths, Error *error)
{
    Strings words = command_for(arena, client, "aquery", leaves_no_trace);
    strings_add(arena, &words, "--noinclude_commandline");
    Text expression = outputs_expression(arena, client, paths), answer = text_new(arena);
    int status = ask(arena, client, words, &expression, &answer, error);
    const ActionGraph *graph =
        decode(arena, "aquery", status, &answer, &action_graph__descriptor, error);
    if (!graph)
        return -1;
    Table makers = makers_in(arena, graph);
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = exec_path_within_configuration(paths->entries[i].key);
        const TableEntry *maker = table_find_upwards(&makers, path, strlen(path));
        paths->entries[i].value = maker ? maker->value : NULL;
    }
    return 0;
}
