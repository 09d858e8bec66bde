#include "audit/build/origin.h"

#include "base/clock.h"
#include "base/escape.h"
#include "base/program.h"
#include "proto/codec/message.h"

#define HIDDEN "***"

static bool has_harmless_value(const char *option)
{
    static const char *const options[] = {
        "--build_tag_filters", "--compilation_mode", "--config",           "--cpu", "--jobs",
        "--platforms",         "--test_output",      "--test_tag_filters", "-c",    "-j",
    };
    return STRING_AMONG(option, options);
}

static bool is_surely_a_pattern(const char *word)
{
    return string_after(word, "//") || *word == ':' || string_ends_with(word, "...") ||
           (*word == '@' && strstr(word, "//"));
}

static const char *show_word(Arena *arena, const char *previous, const char *word)
{
    const char *equals = strchr(word, '=');
    if (*word == '-' && equals) {
        const char *option = arena_bytes(arena, word, equals - word);
        return has_harmless_value(option) ? word : arena_printf(arena, "%s=" HIDDEN, option);
    }
    bool may_be_a_value = *word != '-' && *previous == '-' && !strchr(previous, '=');
    if (may_be_a_value && !has_harmless_value(previous) && !is_surely_a_pattern(word))
        return HIDDEN;
    return word;
}

const char *origin_show_command(Arena *arena, const BazelCommand *command)
{
    Strings words = {0};
    strings_add_all(arena, &words, STRINGS("bazel", command->verb));
    const char *const *given = command->arguments.items;
    for (size_t i = 0; i < command->arguments.count; i++)
        strings_add(arena, &words, show_word(arena, i ? given[i - 1] : "", given[i]));
    if (command->rest.count)
        strings_add(arena, &words, "--");
    strings_add_all(arena, &words, command->rest);
    return escape_command(arena, words);
}

static const char *ask_commit(Arena *arena, const char *workspace)
{
    const char *const argv[] = {"git", "rev-parse", "--verify", "HEAD", NULL};
    Program git = {.argv = argv, .directory = workspace, .quiet = true};
    Text answer;
    if (program_capture(arena, &git, &answer, &(Error){0}) != 0)
        return ""; /* there is no Git, or no repository */
    return arena_bytes(arena, answer.bytes, strspn(answer.bytes, "0123456789abcdef"));
}

static bool names_a_cache(const BazelOptions *options)
{
    FOR_EACH (const char *name, STRINGS("--disk_cache", "--remote_cache", "--remote_executor"))
        FOR_EACH (const char *value, bazel_options_mentioned(options, name))
            if (*value)
                return true;
    return false;
}

Origin *origin_describe(Arena *arena, const char *workspace, const BazelCommand *command,
                        const BazelOptions *options)
{
    Origin *origin = message_new(arena, &origin__descriptor);
    origin->started = arena_printf(arena, "%sZ", clock_format(arena, time(NULL), 'T'));
    origin->workspace = workspace;
    origin->commit = ask_commit(arena, workspace);
    origin->command = origin_show_command(arena, command);
    origin->has_cache = names_a_cache(options);
    return origin;
}
