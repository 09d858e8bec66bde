#include "audit/frontend.h"

enum {
    MOST_LINES = 20
};

void frontend_notice(const Frontend *frontend, Arena *arena, const char *format, ...)
{
    if (!frontend)
        return;
    va_list arguments;
    va_start(arguments, format);
    frontend->notice(arena, arena_vprintf(arena, format, arguments));
    va_end(arguments);
}

void frontend_notice_some(const Frontend *frontend, Arena *arena, const char *prefix,
                          const Strings *lines)
{
    for (size_t i = 0; i < lines->count && i < MOST_LINES; i++)
        frontend_notice(frontend, arena, "%s%s", prefix, lines->items[i]);
    if (lines->count > MOST_LINES)
        frontend_notice(frontend, arena, "and %zu more", lines->count - MOST_LINES);
}

void frontend_progress(const Frontend *frontend, const char *verb, size_t done, size_t total,
                       const char *noun)
{
    if (frontend && frontend->progress)
        frontend->progress(verb, done, total, noun);
}
