#include "tools/cli/console.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/string_list.h"
#include "proto/codec/json.h"

enum {
    PROGRESS_INTERVAL_MICROS = 200 * 1000
};

void console_say(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(arena, format, arguments);
    va_end(arguments);

    Text line = text_new(arena);
    text_printf(&line, "spinney: %s\n", escape_for_display(arena, message));
    console_tell(&line);
}

void console_tell(const Text *text)
{
    /* There is nowhere to report that standard error has failed. */
    fd_write_all(STDERR_FILENO, text->bytes, text->length);
}

int console_print(const Text *text, Error *error)
{
    if (fd_write_all(STDOUT_FILENO, text->bytes, text->length) < 0 && errno != EPIPE)
        return error_errno(error, "write to standard output");
    return 0;
}

int console_save(Arena *arena, const char *path, FileWriter *write, const void *context,
                 Error *error)
{
    if (!string_equal(path, "-"))
        return file_write_with(arena, path, write, context, error);
    if (write(arena, STDOUT_FILENO, context) < 0 && errno != EPIPE)
        return error_errno(error, "write to standard output");
    return 0;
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
    console_say(arena, "%s", message);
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

/* Byte by byte, so that what follows the line is left for the command. */
static bool answer_is_yes(Arena *arena)
{
    Text line = text_new(arena);
    for (char byte; fd_read_fully(STDIN_FILENO, &byte, 1) == 1 && byte != '\n';)
        if (!isspace((unsigned char)byte))
            text_add_char(&line, byte);
    return strcasecmp(line.bytes, "y") == 0 || strcasecmp(line.bytes, "yes") == 0;
}

static bool confirm(Arena *arena, const char *reason, const char *question)
{
    console_say(arena, "%s", reason);
    Text prompt = text_new(arena);
    text_printf(&prompt, "%s [y/N] ", escape_for_display(arena, question));
    console_tell(&prompt);
    return answer_is_yes(arena);
}

static bool has_terminal(void)
{
    return isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
}

const Frontend console_frontend = {show_notice, show_progress, confirm, has_terminal};
