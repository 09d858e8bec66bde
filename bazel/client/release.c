#include "bazel/client/release.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/folder.h"
#include "base/program.h"
#include "base/unique.h"
#include "base/user_cache.h"
#include "proto/strategy.pb-c.h"

BazelRelease bazel_release_parse(Arena *arena, const char *name)
{
    char *end = NULL;
    long major = isdigit((unsigned char)*name) ? strtol(name, &end, 10) : 0;
    if (major <= 0 || major > INT16_MAX || *end != '.')
        return (BazelRelease){.name = ""};
    long minor = strtol(end + 1, NULL, 10);

    /* A build from source, such as conda-forge's, calls itself "8.7.0- (@non-git)". */
    size_t length = strcspn(name, " \r\n");
    if (name[length - 1] == '-')
        length--;
    return (BazelRelease){
        .name = arena_bytes(arena, name, length),
        .major = (int)major,
        .minor = minor > 0 && minor <= INT16_MAX ? (int)minor : 0,
        .rolling = strstr(name, "-pre") != NULL,
    };
}

/* Returns 1 with the release, 0 if the command printed no line that begins "bazel ", or -1. */
static int run_version(Arena *arena, const Strings *words, BazelRelease *out, Error *error)
{
    Text answer;
    Program program = {.argv = words->items, .quiet = true};
    if (program_capture(arena, &program, &answer, error) < 0)
        return -1;
    Strings lines = strings_split(arena, answer.bytes, '\n');
    for (size_t i = 0; i < lines.count; i++) {
        const char *name = string_after(lines.items[i], "bazel ");
        if (name) {
            *out = bazel_release_parse(arena, name);
            return 1;
        }
    }
    return 0;
}

/* The command `version` takes a JVM, but also works behind a wrapper that adds startup options. */
static int ask_a_server(Arena *arena, const Strings *bazel, VersionOptions options,
                        BazelRelease *out, Error *error)
{
    const char *name = arena_printf(arena, "version-%s", unique_name(arena));
    const char *output_base = user_cache_path(arena, name, error);
    if (!output_base)
        return -1;
    BazelCommand command = {.verb = "version"};
    strings_add_all(arena, &command.startup, bazel);
    strings_add(arena, &command.startup, arena_printf(arena, "--output_base=%s", output_base));
    strings_add(arena, &command.startup, "--batch");
    strings_add(arena, &command.arguments, "--gnu_format");
    int answered =
        options.adapt ? options.adapt(arena, options.context, output_base, &command, error) : 0;
    if (answered == 0) {
        Strings words = bazel_command_with_verb(arena, &command, command.verb);
        strings_add_all(arena, &words, &command.arguments);
        answered = run_version(arena, &words, out, error);
    }
    folder_remove_path(arena, output_base, &(Error){0}); /* it is nearly empty, and in a cache */
    return answered;
}

int bazel_release_ask(Arena *arena, const Strings *bazel, BazelRelease *out, Error *error)
{
    return bazel_release_ask_with(arena, bazel, (VersionOptions){0}, out, error);
}

int bazel_release_ask_with(Arena *arena, const Strings *bazel, VersionOptions options,
                           BazelRelease *out, Error *error)
{
    /* Bazel takes --version only by itself. */
    Strings words = {0};
    for (size_t i = 0; i < bazel->count && (i == 0 || bazel->items[i][0] != '-'); i++)
        strings_add(arena, &words, bazel->items[i]);
    strings_add(arena, &words, "--version");

    int answered = run_version(arena, &words, out, error);
    if (answered == 0)
        answered = ask_a_server(arena, bazel, options, out, error);
    if (answered == 0)
        return error_set(error, EINVAL, "`%s version` does not say which release of Bazel it is",
                         escape_command(arena, bazel->items, bazel->count));
    return answered < 0 ? -1 : 0;
}

bool bazel_release_is_at_least(const BazelRelease *release, int major, int minor)
{
    return release->major != major ? release->major > major : release->minor >= minor;
}

BazelRoute bazel_release_route(const BazelRelease *release)
{
    bool known = !release->rolling && release->major <= STRATEGY_RELEASES__NEWEST_MAJOR &&
                 bazel_release_is_at_least(release, STRATEGY_RELEASES__OLDEST_MAJOR,
                                           STRATEGY_RELEASES__OLDEST_MINOR);
    return known ? BAZEL_ROUTE_STRATEGY : BAZEL_ROUTE_DROP_IN;
}

const char *bazel_release_range(Arena *arena)
{
    return arena_printf(arena, "%d.%d to %d", STRATEGY_RELEASES__OLDEST_MAJOR,
                        STRATEGY_RELEASES__OLDEST_MINOR, STRATEGY_RELEASES__NEWEST_MAJOR);
}

const char *bazel_release_log_flag(const BazelRelease *release)
{
    /* Before 7.4 the compact log was an experiment, whose format still changed. */
    bool compact = !release->rolling && bazel_release_is_at_least(release, 7, 4);
    return compact ? "--execution_log_compact_file" : "--execution_log_binary_file";
}
