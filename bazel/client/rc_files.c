#include "bazel/client/rc_files.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/path.h"
#include "base/table.h"

enum {
    LARGEST_RC_FILE = 16 << 20,
    MOST_FILES = 256, /* one that is imported twice counts twice */
};

typedef struct {
    Arena *arena;
    const char *workspace;
    Strings open; /* the files that are being read, so that imports in a circle end */
    size_t files_read;
    Strings conditions;
    RcOptions options;
} RcReader;

/* The length of a backslash and the line end that it removes, or 0. */
static size_t continuation_length(const char *at)
{
    if (string_after(at, "\\\r\n"))
        return strlen("\\\r\n");
    return string_after(at, "\\\n") ? strlen("\\\n") : 0;
}

/* Reads one word, with the quotes and backslashes of a shell, and moves `*at` past it. */
static const char *read_word(Arena *arena, const char **at)
{
    Text word = text_new(arena);
    const char *next = *at;
    char quote = '\0';
    while (*next && *next != '\n' && (quote || !strchr(" \t\r#", *next))) {
        if (continuation_length(next)) {
            next += continuation_length(next);
            continue;
        }
        if (*next == '\\' && next[1])
            text_add_char(&word, *++next);
        else if (*next == quote)
            quote = '\0';
        else if (!quote && strchr("'\"", *next))
            quote = *next;
        else
            text_add_char(&word, *next);
        next++;
    }
    *at = next;
    return word.bytes;
}

static Strings read_line(Arena *arena, const char **at)
{
    Strings words = {0};
    for (*at += strspn(*at, " \t\r"); **at && !strchr("\n#", **at); *at += strspn(*at, " \t\r")) {
        const char *word = read_word(arena, at);
        if (*word)
            strings_add(arena, &words, word);
    }
    *at = strchrnul(*at, '\n');
    if (**at)
        (*at)++;
    return words;
}

static void add_line(RcReader *reader, const char *heading, Strings words)
{
    const char *colon = strchrnul(heading, ':');
    RcLine line = {
        .verb = arena_bytes(reader->arena, heading, colon - heading),
        .config = *colon ? colon + 1 : "",
        .words = words,
        .conditions = reader->conditions,
    };
    ARENA_PUSH(reader->arena, reader->options.lines, reader->options.count, line);
}

static void read_file(RcReader *reader, const char *name);

static void import(RcReader *reader, const Strings *words)
{
    Strings outer = reader->conditions;
    if (string_equal(words->items[0], RC_IMPORT_IF)) {
        reader->conditions = (Strings){0};
        strings_add_all(reader->arena, &reader->conditions, &outer);
        strings_add(reader->arena, &reader->conditions, words->items[1]);
    }
    read_file(reader, words->items[words->count - 1]);
    reader->conditions = outer;
}

static void read_file(RcReader *reader, const char *name)
{
    Arena *arena = reader->arena;
    const char *in_workspace = string_after(name, "%workspace%/");
    const char *path = in_workspace ? path_join(arena, reader->workspace, in_workspace) : name;
    Text text;
    Error ignored;
    if (strings_contain(reader->open.items, reader->open.count, path) ||
        reader->files_read == MOST_FILES ||
        file_read(arena, path, LARGEST_RC_FILE, &text, &ignored) < 0)
        return;
    reader->files_read++;
    strings_add(arena, &reader->open, path);
    for (const char *at = text.bytes; *at;) {
        Strings words = read_line(arena, &at);
        if (words.count < 2)
            continue;
        if (string_equal(words.items[0], "import") || string_after(words.items[0], "try-import"))
            import(reader, &words);
        else
            add_line(reader, words.items[0], (Strings){words.items + 1, words.count - 1});
    }
    reader->open.count--;
}

static bool has_startup_option(const BazelCommand *command, const char *option)
{
    return strings_contain(command->startup.items, command->startup.count, option);
}

static void read_files(RcReader *reader, const BazelCommand *command, const char *home)
{
    Arena *arena = reader->arena;
    if (!has_startup_option(command, "--nosystem_rc"))
        read_file(reader, "/etc/bazel.bazelrc");
    if (!has_startup_option(command, "--noworkspace_rc"))
        read_file(reader, "%workspace%/.bazelrc");
    if (home && !has_startup_option(command, "--nohome_rc"))
        read_file(reader, path_join(arena, home, ".bazelrc"));
    Strings named = option_values(arena, &command->startup, "--bazelrc");
    for (size_t i = 0; i < named.count && !string_equal(named.items[i], "/dev/null"); i++)
        read_file(reader, named.items[i]);
}

RcOptions rc_options_read(Arena *arena, const BazelCommand *command, const char *workspace,
                          const char *home)
{
    RcReader reader = {.arena = arena, .workspace = workspace};
    if (!has_startup_option(command, "--ignore_all_rc_files"))
        read_files(&reader, command, home);
    add_line(&reader, command->verb, command->arguments);
    return reader.options;
}

/* The value that the word at `index` gives to the option, or NULL. */
static const char *value_at(const Strings *words, size_t index, const char *name)
{
    const char *word = words->items[index];
    // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): only the word after the last is NULL
    if (strcmp(word, "-j") == 0)
        word = "--jobs";
    const char *rest = string_after(word, name);
    if (rest && *rest == '=')
        return rest + 1;
    return rest && !*rest && index + 1 < words->count ? words->items[index + 1] : NULL;
}

Strings option_values(Arena *arena, const Strings *words, const char *name)
{
    Strings values = {0};
    for (size_t i = 0; i < words->count; i++) {
        const char *value = value_at(words, i, name);
        if (value)
            strings_add(arena, &values, value);
    }
    return values;
}

Strings rc_options_mentioned(Arena *arena, const RcOptions *options, const char *name)
{
    Strings values = {0};
    for (size_t i = 0; i < options->count; i++) {
        Strings more = option_values(arena, &options->lines[i].words, name);
        strings_add_all(arena, &values, &more);
    }
    return values;
}

typedef struct {
    Arena *arena;
    const RcOptions *options;
    const char *name;
    Table configs; /* those that were expanded */
    Strings values;
} OptionSearch;

static void search_config(OptionSearch *search, const char *config);

static bool enables_platform_config(const char *word)
{
    static const char *const endings[] = {"", "=true", "=yes", "=1"};
    const char *rest = string_after(word, "--enable_platform_specific_config");
    return rest && strings_contain(endings, COUNT_OF(endings), rest);
}

static void search_line(OptionSearch *search, const Strings *words)
{
    for (size_t i = 0; i < words->count; i++) {
        const char *value = value_at(words, i, search->name);
        if (value)
            strings_add(search->arena, &search->values, value);
        const char *config = value_at(words, i, "--config");
        if (config)
            search_config(search, config);
        if (enables_platform_config(words->items[i]))
            search_config(search, "linux");
    }
}

/* Each verb inherits the lines of those before it, and Bazel reads them in this order. */
static void search_config(OptionSearch *search, const char *config)
{
    static const char *const verbs[] = {"always", "common", "build", "test", "coverage"};
    const RcOptions *options = search->options;
    const RcLine *command_line = &options->lines[options->count - 1];
    if (!table_add(search->arena, &search->configs, config))
        return;
    for (size_t verb = 0; verb < COUNT_OF(verbs); verb++) {
        for (const RcLine *line = options->lines; line <= command_line; line++)
            if (string_equal(line->verb, verbs[verb]) && string_equal(line->config, config))
                search_line(search, &line->words);
        if (string_equal(verbs[verb], command_line->verb))
            break;
    }
}

Strings rc_options_in_effect(Arena *arena, const RcOptions *options, const char *name)
{
    OptionSearch search = {.arena = arena, .options = options, .name = name};
    search_config(&search, "");
    return search.values;
}

const char *rc_options_last(Arena *arena, const RcOptions *options, const char *name)
{
    Strings values = rc_options_in_effect(arena, options, name);
    return values.count ? values.items[values.count - 1] : NULL;
}

size_t rc_options_jobs(Arena *arena, const RcOptions *options, size_t processors)
{
    const char *value = rc_options_last(arena, options, "--jobs");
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

    /* Bazel too runs no more at once on this host. A larger number is meant for remote workers. */
    if (jobs > (double)processors)
        return processors;
    return jobs >= 1 ? (size_t)(jobs + 0.5) : 1;
}
