#include "bazel/client/command.h"

#include "base/path.h"
#include "base/text.h"

/*
 * In `bazel run //:tool -- build` the verb is "run", but in `docker run IMAGE bazel build` it is
 * "build".
 */
static bool has_another_verb(const Strings *startup)
{
    static const char *const verbs[] = {
        "aquery", "clean", "cquery", "fetch",    "help", "info",
        "mod",    "query", "run",    "shutdown", "sync", "vendor",
    };
    bool follows_bazel = false;
    FOR_EACH (const char *word, *startup) {
        if (follows_bazel && STRING_AMONG(word, verbs))
            return true;
        if (*word != '-')
            follows_bazel = string_after(path_name(word), "bazel") != NULL;
    }
    return false;
}

bool bazel_command_parse(Arena *arena, const Strings *words, BazelCommand *out)
{
    static const char *const verbs[] = {"build", "test", "coverage"};
    BazelCommand command = {0};
    Strings *part = &command.startup;
    FOR_EACH (const char *word, *words) {
        if (command.startup.count && !command.verb && STRING_AMONG(word, verbs)) {
            command.verb = word;
            part = &command.arguments;
        } else if (part == &command.arguments && string_equal(word, "--")) {
            part = &command.rest;
        } else {
            strings_add(arena, part, word);
        }
    }
    if (!command.verb || has_another_verb(&command.startup))
        return false;
    *out = command;
    return true;
}

Strings bazel_command_words(Arena *arena, const BazelCommand *command)
{
    Strings words = strings_concat(arena, command->startup, STRINGS(command->verb));
    strings_add_all(arena, &words, command->arguments);
    strings_add(arena, &words, "--");
    strings_add_all(arena, &words, command->rest);
    return words;
}

/* Whether `word` is the value of `option`, as in `--config ci` but not in `--keep_going //...`. */
static bool is_value_of(const char *option, const char *word)
{
    static const char *const taking_labels[] = {
        "--aspects",
        "--coverage_output_generator",
        "--coverage_report_generator",
        "--coverage_support",
        "--instrumentation_filter",
        "--extra_execution_platforms",
        "--extra_toolchains",
        "--host_platform",
        "--platforms",
        "--run_under",
    };
    if (option[0] != '-' || strchr(option, '=') || string_equal(option, "-k") ||
        string_after(option, "--no"))
        return false;
    bool like_a_pattern = string_after(word, "//") || string_ends_with(word, "...") ||
                          (strpbrk(word, "@:") && !strchr(word, '='));
    return !like_a_pattern || STRING_AMONG(option, taking_labels);
}

BazelClient bazel_command_client(Arena *arena, const BazelCommand *command, const char *workspace)
{
    BazelClient client = {.workspace = workspace, .command = command->startup};
    const char *previous = "";
    FOR_EACH (const char *word, command->arguments) {
        if (word[0] == '-' || is_value_of(previous, word))
            strings_add(arena, &client.build_options, word);
        previous = word;
    }
    return client;
}

const char *bazel_rc_word(Arena *arena, const char *word)
{
    Text text = text_new(arena);
    for (; *word; word++) {
        if (strchr(" \t\r\\'\"#", *word))
            text_add_char(&text, '\\');
        text_add_char(&text, *word);
    }
    return text.bytes;
}
