#include "audit/arguments.h"

#include "base/path.h"

#define WORD_ENDS " \t\n\"';|&()<>"

enum {
    LONGEST_HARMLESS_WORD = 3,   /* such as "-c" */
    LONGEST_HARMLESS_OPTION = 6, /* such as "-type"; a longer one may end in its value */
};

ArgumentFilter arguments_filter_for(Arena *arena, const Trace *trace)
{
    ArgumentFilter filter = {.arena = arena};
    FOR_EACH_OF (const Access *access, trace, accesses)
        if (!access->error)
            table_add(arena, &filter.known, path_name(access->requested));
    return filter;
}

void arguments_allow(ArgumentFilter *filter, Strings words)
{
    FOR_EACH (const char *word, words) {
        table_add(filter->arena, &filter->known, word);
        for (const char *at = word; *(at += strspn(at, WORD_ENDS));) {
            size_t length = strcspn(at, WORD_ENDS);
            table_insert_bytes(filter->arena, &filter->known, at, length, NULL);
            if (*at == '-' && length > 2) /* gcc passes -Ifolder on as two words */
                table_insert_bytes(filter->arena, &filter->known, at + 2, length - 2, NULL);
            at += length;
        }
    }
}

/* The one value that is kept shows a compiler building for its own processor. */
static bool is_plain_option(const char *word)
{
    size_t length = strspn(word, "-abcdefghijklmnopqrstuvwxyz");
    if (*word != '-' || word[length])
        return *word == '-' && string_equal(word + length, "=native");
    return word[1] == '-' || length <= LONGEST_HARMLESS_OPTION;
}

static bool gives_nothing_away(const ArgumentFilter *filter, const char *word)
{
    bool is_file = !strpbrk(word, ":=@ ") && table_find(&filter->known, path_name(word));
    return strlen(word) <= LONGEST_HARMLESS_WORD || is_plain_option(word) || is_file ||
           table_find(&filter->known, word);
}

Strings arguments_trim(const ArgumentFilter *filter, Strings words)
{
    Strings kept = {0};
    FOR_EACH (const char *word, words)
        strings_add(filter->arena, &kept, gives_nothing_away(filter, word) ? word : "...");
    return kept;
}

Trace *arguments_trim_trace(const ArgumentFilter *filter, const Trace *trace)
{
    Trace *copy = ARENA_NEW(filter->arena, Trace);
    *copy = *trace;
    copy->processes = ARENA_ARRAY(filter->arena, Process *, trace->n_processes);
    for (size_t i = 0; i < trace->n_processes; i++) {
        Process *process = copy->processes[i] = ARENA_NEW(filter->arena, Process);
        *process = *trace->processes[i];
        FIELD_SET(process, args, arguments_trim(filter, STRINGS_OF(process, args)));
    }
    return copy;
}
