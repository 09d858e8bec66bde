#include "tools/cli/console.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/string_list.h"
#include "proto/json.h"

void console_say(Arena *arena, const char *format, ...)
{
    char message[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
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

int console_save(const Text *text, const char *path, Error *error)
{
    if (string_equal(path, "-"))
        return console_print(text, error);
    return file_write_atomically(text->arena, path, text->bytes, text->length, error);
}

int console_save_json(Arena *arena, const ProtobufCMessage *message, const char *path, Error *error)
{
    Text text = text_new(arena);
    json_encode(message, &text);
    return console_save(&text, path, error);
}

bool console_wants_colour(int fd)
{
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return !(no_colour && *no_colour) && !(terminal && string_equal(terminal, "dumb")) &&
           isatty(fd);
}
