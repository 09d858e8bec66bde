#include "bazel/client/options.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/program.h"
#include "base/table.h"

#define JAVA_SCRIPT "#!/bin/sh\nprintf '%s\\0' \"$@\" >\"$0.arguments\"\n"

/* A real Java refuses to start with this, should a wrapper insist on its own. */
#define STOPS_REAL_JAVA "--host_jvm_args=-XX:+SpinneyOnlyAsksForTheOptions"

enum {
    LARGEST_ARGUMENTS = 64 << 20
};

static OptionLine *last_line(const BazelOptions *options)
{
    return &options->lines.items[options->lines.count - 1];
}

/* The client sends each word of a .bazelrc by itself, as "FILE_NUMBER:VERB[:CONFIG]=WORD". */
static void add_rc_word(BazelOptions *options, const char *sent)
{
    Arena *arena = options->arena;
    const char *heading = strchr(sent, ':'), *word = heading ? strchr(heading, '=') : NULL;
    if (!word)
        return;
    char *config = arena_bytes(arena, heading + 1, word - heading - 1);
    OptionLine line = {.verb = strsep(&config, ":")};
    line.config = config ?: "";
    const OptionLine *last = options->lines.count ? last_line(options) : NULL;
    if (!last || !string_equal(last->verb, line.verb) || !string_equal(last->config, line.config))
        LIST_ADD(arena, &options->lines, line);
    strings_add(arena, &last_line(options)->words, word + 1);
}

/* The order is: Java's options, -jar FILE, startup options, the verb, the client's, the user's. */
bool bazel_options_parse(Arena *arena, const char *arguments, size_t size, BazelOptions *out)
{
    Strings words = strings_split_at_nuls(arena, arguments, size);
    BazelOptions options = {.arena = arena};
    size_t at = 0;
    while (at < words.count && !string_equal(words.items[at], "-jar"))
        at++;
    for (at += 2; at < words.count && *words.items[at] == '-'; at++)
        strings_add(arena, &options.startup, words.items[at]);
    if (at >= words.count)
        return false;

    OptionLine command_line = {.verb = words.items[at++], .config = ""};
    for (; at < words.count; at++) {
        const char *sent = string_after(words.items[at], "--default_override=");
        if (sent)
            add_rc_word(&options, sent);
        else if (!string_after(words.items[at], "--client_env="))
            strings_add(arena, &command_line.words, words.items[at]);
    }
    LIST_ADD(arena, &options.lines, command_line);
    *out = options;
    return true;
}

static int ask_in(Arena *arena, const BazelCommand *given, const char *folder, BazelOptions *out,
                  Error *error)
{
    const char *java = path_join(arena, folder, "bin/java");
    if (file_write_string(arena, java, JAVA_SCRIPT, error) < 0)
        return -1;
    if (chmod(java, 0700) < 0)
        return error_errno(error, "make %s executable", java);

    /* It needs its own output base, because --batch ends the server of the one that it uses. */
    BazelCommand command = *given;
    command.startup = strings_concat(arena, given->startup, STRINGS(STOPS_REAL_JAVA, "--batch"));
    strings_addf(arena, &command.startup, "--output_base=%s/base", folder);
    strings_addf(arena, &command.startup, "--server_javabase=%s", folder);
    Program bazel = {.argv = bazel_command_words(arena, &command).items, .one_stream = true};
    Text said, arguments;
    if (program_capture(arena, &bazel, &said, error) < 0)
        return -1;

    const char *written = arena_printf(arena, "%s.arguments", java);
    if (file_read(arena, written, LARGEST_ARGUMENTS, &arguments, error) == 0 &&
        bazel_options_parse(arena, arguments.bytes, arguments.length, out))
        return 0;
    Strings lines = strings_split(arena, said.bytes, '\n');
    return error_set(error, EINVAL, "`%s` does not start Bazel%s%s",
                     escape_command(arena, given->startup), said.length ? ": " : "",
                     strings_join(arena, lines, " "));
}

int bazel_options_ask(Arena *arena, const BazelCommand *command, const char *scratch,
                      BazelOptions *out, Error *error)
{
    /* The arguments hold the whole environment, so the folder is private. */
    const char *folder = file_temporary_name(arena, path_join(arena, scratch, "options"));
    if (folder_make(arena, scratch, 0777, error) < 0 || folder_make(arena, folder, 0700, error) < 0)
        return -1;
    int status = ask_in(arena, command, folder, out, error);
    folder_remove_path(arena, folder, &(Error){0}); /* the first failure is the one to tell */
    return status;
}

/* The value that the word at `index` gives to the option, or NULL. */
static const char *value_at(Strings words, size_t index, const char *name)
{
    const char *word = words.items[index];
    // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): only the word after the last is NULL
    if (strcmp(word, "-j") == 0)
        word = "--jobs";
    const char *rest = string_after(word, name);
    if (rest && *rest == '=')
        return rest + 1;
    return rest && !*rest && index + 1 < words.count ? words.items[index + 1] : NULL;
}

const char *option_last_value(Strings words, const char *name)
{
    const char *last = NULL;
    for (size_t i = 0; i < words.count; i++)
        last = value_at(words, i, name) ?: last;
    return last;
}

typedef struct {
    const BazelOptions *options;
    const char *name;
    bool follows_configs;
    Table configs; /* those that were expanded */
    Strings values;
} OptionSearch;

static void search_config(OptionSearch *search, const char *config);

static bool enables_platform_config(const char *word)
{
    const char *rest = string_after(word, "--enable_platform_specific_config");
    return rest && strings_contain(STRINGS("", "=true", "=yes", "=1"), rest);
}

static void search_line(OptionSearch *search, Strings words)
{
    for (size_t i = 0; i < words.count; i++) {
        const char *value = value_at(words, i, search->name);
        if (value)
            strings_add(search->options->arena, &search->values, value);
        const char *config =
            enables_platform_config(words.items[i]) ? "linux" : value_at(words, i, "--config");
        if (config && search->follows_configs)
            search_config(search, config);
    }
}

/* Each verb inherits the lines of those before it, and Bazel reads them in this order. */
static void search_config(OptionSearch *search, const char *config)
{
    static const char *const verbs[] = {"always", "common", "build", "test", "coverage"};
    const BazelOptions *options = search->options;
    if (!table_add(options->arena, &search->configs, config))
        return;
    FOR_EACH_IN (const char *verb, verbs, COUNT_OF(verbs)) {
        FOR_EACH (const OptionLine *line, options->lines)
            if (string_equal(line->verb, verb) && string_equal(line->config, config))
                search_line(search, line->words);
        if (string_equal(verb, last_line(options)->verb))
            break;
    }
}

Strings bazel_options_mentioned(const BazelOptions *options, const char *name)
{
    OptionSearch search = {.options = options, .name = name};
    FOR_EACH (const OptionLine *line, options->lines)
        search_line(&search, line->words);
    return search.values;
}

Strings bazel_options_in_effect(const BazelOptions *options, const char *name)
{
    OptionSearch search = {.options = options, .name = name, .follows_configs = true};
    search_config(&search, "");
    return search.values;
}

const char *bazel_options_last(const BazelOptions *options, const char *name)
{
    Strings values = bazel_options_in_effect(options, name);
    return values.count ? values.items[values.count - 1] : NULL;
}

size_t bazel_options_jobs(const BazelOptions *options, size_t processors)
{
    const char *value = bazel_options_last(options, "--jobs");
    if (!value)
        return 0;
    const char *formula = string_after(value, "HOST_CPUS") ?: string_after(value, "auto");
    double jobs = formula ? (double)processors : strtod(value, NULL);
    if (formula && *formula == '*')
        jobs *= strtod(formula + 1, NULL);
    else if (formula && *formula == '-')
        jobs -= strtod(formula + 1, NULL);
    else if (!formula && !(jobs >= 1))
        return 0; /* HOST_RAM, or a mistake */

    /* Bazel runs no more than that on this host; a larger number is for remote execution. */
    if (jobs > (double)processors)
        return processors;
    return jobs >= 1 ? (size_t)(jobs + 0.5) : 1;
}
