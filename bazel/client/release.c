#include "bazel/client/release.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/path.h"
#include "base/program.h"
#include "bazel/client/install_base.h"

/* The releases whose internal API the strategy knows. Rolling releases are not among them. */
enum {
    OLDEST_MAJOR = 7,
    OLDEST_MINOR = 1,
    NEWEST_MAJOR = 9,
};

enum {
    LONGEST_LABEL = 4096
};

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

/* Asks the install base. Bazel refuses --version behind a wrapper that adds startup options. */
static int read_label(Arena *arena, const Strings *bazel, BazelRelease *out, Error *error)
{
    const char *base = install_base_ask(arena, bazel, error);
    Text label;
    if (!base || file_read(arena, path_join(arena, base, "build-label.txt"), LONGEST_LABEL, &label,
                           error) < 0)
        return error_wrap(error, "cannot tell which release of Bazel it is");
    *out = bazel_release_parse(arena, label.bytes);
    return 0;
}

int bazel_release_ask(Arena *arena, const Strings *bazel, BazelRelease *out, Error *error)
{
    /* Bazel takes --version only by itself. */
    Strings words = {0};
    for (size_t i = 0; i < bazel->count && (i == 0 || bazel->items[i][0] != '-'); i++)
        strings_add(arena, &words, bazel->items[i]);
    strings_add(arena, &words, "--version");

    Text answer;
    if (program_capture(arena, &(Program){.argv = words.items, .quiet = true}, &answer, error) < 0)
        return -1;
    const char *line = strstr(arena_printf(arena, "\n%s", answer.bytes), "\nbazel ");
    if (!line)
        return read_label(arena, bazel, out, error);
    line += strlen("\nbazel ");
    *out = bazel_release_parse(arena, arena_bytes(arena, line, strcspn(line, "\n")));
    return 0;
}

bool bazel_release_is_at_least(const BazelRelease *release, int major, int minor)
{
    return release->major != major ? release->major > major : release->minor >= minor;
}

BazelRoute bazel_release_route(const BazelRelease *release)
{
    bool known = !release->rolling && release->major <= NEWEST_MAJOR &&
                 bazel_release_is_at_least(release, OLDEST_MAJOR, OLDEST_MINOR);
    return known ? BAZEL_ROUTE_STRATEGY : BAZEL_ROUTE_DROP_IN;
}

const char *bazel_release_range(Arena *arena)
{
    return arena_printf(arena, "%d.%d to %d", OLDEST_MAJOR, OLDEST_MINOR, NEWEST_MAJOR);
}

const char *bazel_release_log_flag(const BazelRelease *release)
{
    /* Before 7.4 the compact log was an experiment, whose format still changed. */
    bool compact = !release->rolling && bazel_release_is_at_least(release, 7, 4);
    return compact ? "--execution_log_compact_file" : "--execution_log_binary_file";
}
