#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Half of the room, so that a long path never pushes the cause out of the message. */
enum {
    CONTEXT_SIZE = sizeof((Error){0}.message) / 2
};

/* Sets the message to "CONTEXT: CAUSE". `cause` may be the present message. */
static void __attribute__((format(printf, 3, 0)))
join(Error *error, const char *cause, const char *format, va_list arguments)
{
    char message[sizeof(error->message)];
    int length = vsnprintf(message, CONTEXT_SIZE, format, arguments);
    if (length < 0 || length >= CONTEXT_SIZE)
        length = stpcpy(message + CONTEXT_SIZE - sizeof("..."), "...") - message;
    snprintf(message + length, sizeof(message) - length, ": %.*s",
             (int)(sizeof(message) - length - sizeof(": ")), cause);
    strcpy(error->message, message);
}

void error_describe(Error *error, int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error->code = code;
    vsnprintf(error->message, sizeof(error->message), format, arguments);
    va_end(arguments);
}

void error_describe_errno(Error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error->code = errno;
    join(error, strerror(error->code), format, arguments);
    va_end(arguments);
}

void error_prefix(Error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    join(error, error->message, format, arguments);
    va_end(arguments);
}
