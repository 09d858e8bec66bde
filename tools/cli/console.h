/* Standard output and standard error. */
#pragma once

#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>

#include "audit/frontend.h"
#include "base/file.h"

/* Shows the library's notices and progress on standard error, and asks on the terminal. */
extern const Frontend console_frontend;

/* One line on standard error, beginning "spinney: ". Users' bytes in it are escaped. */
#define console_say(arena, ...) frontend_notice(&console_frontend, arena, __VA_ARGS__)

/* Text that is already escaped, to standard error. */
void console_tell(const char *text);

/* A command's result, to standard output. A reader that has gone away is no error. */
int console_print(const char *text, Error *error);

/* Whether a flag's FILE, which may be NULL, is "-". */
bool console_names_output(const char *path);

/* Writes a flag's FILE atomically, or standard output for "-", or nothing for NULL. */
int console_save(Arena *arena, const char *path, FileWriter *write, const void *context,
                 Error *error);
int console_save_json(Arena *arena, const ProtobufCMessage *message, const char *path,
                      Error *error);

/* Whether `fd` is a terminal that wants colour, given NO_COLOR and TERM. */
bool console_wants_colour(int fd);
