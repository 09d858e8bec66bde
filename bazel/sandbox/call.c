#include "bazel/sandbox/call.h"

#include <limits.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/path.h"
#include "bazel/sandbox/statistics.pb-c.h"
#include "proto/codec/message.h"

enum {
    MOST_FILE_DEPTH = 32,
    MOST_FILE_BYTES = 64 << 20, /* of all @FILEs together */
    MOST_FILES = 10000,
    MICROS = 1000 * 1000,
};

typedef enum {
    TAKES_NOTHING,
    TAKES_SECONDS,
    TAKES_FILE,   /* once */
    TAKES_FOLDER, /* once, and absolute */
    TAKES_PATHS,  /* any number of times, and absolute */
} Takes;

typedef struct {
    char letter;
    Takes takes;
    size_t offset;
} Option;

#define AT(member) offsetof(SandboxCall, member)

static const Option options[] = {
    {'W', TAKES_FOLDER, AT(directory)},      {'h', TAKES_FOLDER, AT(root)},
    {'l', TAKES_FILE, AT(output)},           {'L', TAKES_FILE, AT(errors)},
    {'S', TAKES_FILE, AT(statistics)},       {'D', TAKES_FILE, AT(debug_log)},
    {'w', TAKES_PATHS, AT(writable)},        {'e', TAKES_PATHS, AT(tmpfs)},
    {'M', TAKES_PATHS, AT(bind_sources)},    {'m', TAKES_PATHS, AT(bind_targets)},
    {'C', TAKES_PATHS, AT(cgroups)},         {'T', TAKES_SECONDS, AT(timeout_seconds)},
    {'t', TAKES_SECONDS, AT(grace_seconds)}, {'i', TAKES_NOTHING, AT(interrupt_as_term)},
    {'n', TAKES_NOTHING, AT(no_network)},    {'N', TAKES_NOTHING, AT(loopback)},
    {'R', TAKES_NOTHING, AT(fake_root)},     {'U', TAKES_NOTHING, AT(fake_username)},
    {'H', TAKES_NOTHING, AT(fake_hostname)}, {'P', TAKES_NOTHING, AT(pseudoterminal)},
    {'p', TAKES_NOTHING, AT(persistent)},
};

typedef struct {
    Arena *arena;
    Strings words;
    size_t files, bytes; /* read so far */
    size_t next;
    char last_letter;
    SandboxCall call;
} CallParser;

static int expand(CallParser *parser, const char *word, unsigned depth, Error *error)
{
    if (*word != '@') {
        strings_add(parser->arena, &parser->words, word);
        return 0;
    }
    if (depth == MOST_FILE_DEPTH || parser->files++ == MOST_FILES)
        return error_set(error, ELOOP, "%s: argument files name each other too deeply or too often",
                         word);
    Text text;
    if (file_read(parser->arena, word + 1, MOST_FILE_BYTES - parser->bytes, &text, error) < 0)
        return error_wrap(error, "argument file");
    parser->bytes += text.length;
    if (strlen(text.bytes) < text.length)
        return error_set(error, EINVAL, "%s: holds a NUL byte", word);
    for (char *rest = text.bytes, *line; (line = strsep(&rest, "\n"));)
        if (*line && expand(parser, line, depth + 1, error) < 0)
            return -1;
    return 0;
}

static int store_seconds(int *member, char letter, const char *value, Error *error)
{
    char *rest;
    long seconds = strtol(value, &rest, 10);
    /* Bazel's program reads "2.5" as 2. */
    if (rest == value || seconds < 0 || seconds > INT_MAX)
        return error_set(error, EINVAL, "-%c takes a number of seconds, not \"%s\"", letter, value);
    *member = seconds;
    return 0;
}

static int store(CallParser *parser, const Option *option, const char *value, Error *error)
{
    SandboxCall *call = &parser->call;
    void *member = (char *)call + option->offset;
    char letter = option->letter;
    if (option->takes == TAKES_SECONDS)
        return store_seconds(member, letter, value, error);
    if (option->takes != TAKES_FILE) {
        if (*value != '/')
            return error_set(error, EINVAL, "-%c takes an absolute path, not \"%s\"", letter,
                             value);
        value = path_normalize(parser->arena, value);
    }
    if (option->takes != TAKES_PATHS) {
        if (*(const char **)member)
            return error_set(error, EINVAL, "-%c is given twice", letter);
        *(const char **)member = value;
        return 0;
    }

    if (letter == 'e' && string_equal(value, SANDBOX_CALL_GUARD))
        return 0;
    if (letter == 'm' && parser->last_letter != 'M')
        return error_set(error, EINVAL, "-m must directly follow -M");
    /* -M mounts a path on itself, unless a -m then replaces that target. */
    if (letter == 'm')
        call->bind_targets.count--;
    if (letter == 'M')
        strings_add(parser->arena, &call->bind_targets, value);
    strings_add(parser->arena, member, value);
    return 0;
}

/* Before Bazel 7, -D is a switch, and another flag or "--" follows it. */
static bool is_debug_switch(const CallParser *parser, const Option *option, const char *rest)
{
    const char *next = parser->words.items[parser->next];
    return option->letter == 'D' && !*rest && next && *next == '-';
}

/* One word of flags, as getopt reads it: "-HN", "-T5", or "-T" and the next word. */
static int parse_flags(CallParser *parser, const char *letters, Error *error)
{
    while (*letters) {
        const Option *option = options;
        while (option < options + COUNT_OF(options) && option->letter != *letters)
            option++;
        if (option == options + COUNT_OF(options))
            return error_set(error, EINVAL, "unknown flag -%s", letters);
        letters++;
        if (option->takes == TAKES_NOTHING) {
            *(bool *)((char *)&parser->call + option->offset) = true;
        } else if (is_debug_switch(parser, option, letters)) {
            parser->call.debug_to_errors = true;
        } else {
            const char *value = *letters ? letters : parser->words.items[parser->next++];
            if (!value)
                return error_set(error, EINVAL, "-%c needs a value", option->letter);
            if (store(parser, option, value, error) < 0)
                return -1;
            letters = "";
        }
        parser->last_letter = option->letter;
    }
    return 0;
}

static int check(const SandboxCall *call, Error *error)
{
    if (call->command.count == 0)
        return error_set(error, EINVAL, "no command is given");
    if (call->no_network && call->loopback)
        return error_set(error, EINVAL, "only one of -n and -N may be given");
    if (call->fake_root && call->fake_username)
        return error_set(error, EINVAL, "only one of -R and -U may be given");
    return 0;
}

int sandbox_call_parse(Arena *arena, const Strings *arguments, SandboxCall *out, Error *error)
{
    CallParser parser = {.arena = arena};
    bool literal = false;
    FOR_EACH (const char *argument, *arguments) {
        literal = literal || string_equal(argument, "--");
        if (literal)
            strings_add(arena, &parser.words, argument);
        else if (expand(&parser, argument, 0, error) < 0)
            return -1;
    }

    for (literal = false; parser.next < parser.words.count;) {
        const char *word = parser.words.items[parser.next++];
        if (literal || word[0] != '-' || !word[1])
            strings_add(arena, &parser.call.command, word);
        else if (string_equal(word, "--"))
            literal = true;
        else if (parse_flags(&parser, word + 1, error) < 0)
            return -1;
    }
    if (check(&parser.call, error) < 0)
        return -1;
    *out = parser.call;
    return 0;
}

Text sandbox_statistics_encode(Arena *arena, const Usage *usage)
{
    SandboxStatistics__Usage theirs = SANDBOX_STATISTICS__USAGE__INIT;
    theirs.utime_sec = usage->user_micros / MICROS;
    theirs.utime_usec = usage->user_micros % MICROS;
    theirs.stime_sec = usage->system_micros / MICROS;
    theirs.stime_usec = usage->system_micros % MICROS;
    theirs.maxrss = usage->max_resident_kib;
    theirs.minflt = usage->minor_faults;
    theirs.majflt = usage->major_faults;
    theirs.inblock = usage->blocks_read;
    theirs.oublock = usage->blocks_written;
    theirs.nvcsw = usage->voluntary_switches;
    theirs.nivcsw = usage->involuntary_switches;
    SandboxStatistics statistics = SANDBOX_STATISTICS__INIT;
    statistics.resource_usage = &theirs;
    return message_bytes(arena, &statistics.base);
}
