#include "tools/cli/console.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/escape.h"
#include "proto/codec/json.h"

enum {
    PROGRESS_INTERVAL_MICROS = 200 * 1000
};

void console_tell(const char *text)
{
    /* There is nowhere to report that standard error has failed. */
    fd_write_all(STDERR_FILENO, text, strlen(text));
}

static int check_output(int result, Error *error)
{
    return result < 0 && errno != EPIPE ? error_errno(error, "write to standard output") : 0;
}

int console_print(const char *text, Error *error)
{
    return check_output(fd_write_all(STDOUT_FILENO, text, strlen(text)), error);
}

bool console_names_output(const char *path)
{
    return path && string_equal(path, "-");
}

int console_save(Arena *arena, const char *path, FileWriter *write, const void *context,
                 Error *error)
{
    if (console_names_output(path))
        return check_output(write(arena, STDOUT_FILENO, context), error);
    return path ? file_write_with(arena, path, write, context, error) : 0;
}

int console_save_json(Arena *arena, const ProtobufCMessage *message, const char *path, Error *error)
{
    return console_save(arena, path, json_write, message, error);
}

bool console_wants_colour(int fd)
{
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return !(no_colour && *no_colour) && !(terminal && string_equal(terminal, "dumb")) &&
           isatty(fd);
}

static void show_notice(Arena *arena, const char *message)
{
    console_tell(arena_printf(arena, "spinney: %s\n", escape_for_display(arena, message)));
}

static void show_progress(const char *verb, size_t done, size_t total, const char *noun)
{
    static int64_t next_micros; /* 0 while no line is shown */
    if (clock_micros() >= next_micros && isatty(STDERR_FILENO)) {
        next_micros = clock_micros() + PROGRESS_INTERVAL_MICROS;
        dprintf(STDERR_FILENO, "\rspinney: %s %zu of %zu %s", verb, done, total, noun);
    }
    if (done == total && next_micros) {
        dprintf(STDERR_FILENO, "\r\033[K");
        next_micros = 0;
    }
}

static Answer confirm(Arena *arena, const char *reason, const char *question)
{
    if (!isatty(STDIN_FILENO) || !isatty(STDERR_FILENO))
        return ANSWER_NOBODY;
    console_say(arena, "%s", reason);
    console_tell(arena_printf(arena, "%s [y/N] ", escape_for_display(arena, question)));
    /* Byte by byte, so that what follows the line is left for the command. */
    Text line = text_new(arena);
    for (char byte; fd_read_fully(STDIN_FILENO, &byte, 1) == 1 && byte != '\n';)
        if (!isspace((unsigned char)byte))
            text_add_char(&line, (char)tolower((unsigned char)byte));
    return strings_contain(STRINGS("y", "yes"), line.bytes) ? ANSWER_YES : ANSWER_NO;
}

const Frontend console_frontend = {show_notice, show_progress, confirm};
