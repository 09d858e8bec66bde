#include "bazel/client/rc_copy.h"

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/program.h"
#include "bazel/client/exit_code.h"

#define FOLDER "spinney-audit.rc"

/* Bazel knows no such option, and comes to it only if all before it were in order. */
#define END_OF_CHECK "--end_of_spinneys_check"

/* Many options still answer to the name that they had as experiments. */
static const char *option_name(const char *word)
{
    return string_after(word, "--experimental_") ?: string_after(word, "--");
}

static const char *override_of(const char *word, const Strings *overrides)
{
    const char *name = option_name(word);
    size_t length = name ? strcspn(name, "=") : 0;
    for (size_t i = 0; name && i < overrides->count; i++) {
        const char *other = option_name(overrides->items[i]);
        if (strncmp(name, other, length) == 0 && other[length] == '=')
            return overrides->items[i];
    }
    return NULL;
}

/* The last line is the command line. */
static size_t lines_in_files(const RcOptions *rc)
{
    return rc->count - 1;
}

/* A --config is expanded only after the command line has been read. */
static bool is_read_first(const RcLine *line)
{
    return !*line->config && !string_equal(line->verb, "startup");
}

static bool is_needed(const RcOptions *rc, const Strings *overrides)
{
    for (const RcLine *line = rc->lines; line < rc->lines + lines_in_files(rc); line++)
        for (size_t i = 0; is_read_first(line) && i < line->words.count; i++)
            if (override_of(line->words.items[i], overrides))
                return true;
    return false;
}

static const char *copy_line(Arena *arena, const RcLine *line, const Strings *overrides)
{
    Text text = text_new(arena);
    text_add(&text, bazel_rc_word(arena, line->verb));
    if (*line->config)
        text_printf(&text, ":%s", bazel_rc_word(arena, line->config));
    const Strings *words = &line->words;
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        const char *override = is_read_first(line) ? override_of(word, overrides) : NULL;
        text_printf(&text, " %s", bazel_rc_word(arena, word));
        bool value_follows =
            !strchr(word, '=') && i + 1 < words->count && *words->items[i + 1] != '-';
        if (override && value_follows)
            text_printf(&text, " %s", bazel_rc_word(arena, words->items[++i]));
        if (override)
            text_printf(&text, " %s", bazel_rc_word(arena, override));
    }
    text_add_char(&text, '\n');
    return text.bytes;
}

static const char *write_copy(Arena *arena, const RcOptions *rc, const Strings *overrides,
                              const char *parent, Error *error)
{
    const char *folder = path_join(arena, parent, FOLDER);
    if (folder_make(arena, parent, 0777, error) < 0 ||
        folder_remove_path(arena, folder, error) < 0 ||
        folder_make(arena, folder, 0700, error) < 0) /* the lines may hold credentials */
        return NULL;
    Text whole = text_new(arena);
    for (size_t i = 0; i < lines_in_files(rc); i++) {
        const RcLine *line = &rc->lines[i];
        const char *text = copy_line(arena, line, overrides);
        /* Bazel is left to judge the conditions, and takes them only on an import. */
        for (size_t k = 0; k < line->conditions.count; k++) {
            const char *part = arena_printf(arena, "%s/%zu.%zu", folder, i, k);
            if (file_write_atomically(arena, part, text, strlen(text), error) < 0)
                return NULL;
            text = arena_printf(arena, RC_IMPORT_IF " %s %s\n",
                                bazel_rc_word(arena, line->conditions.items[k]),
                                bazel_rc_word(arena, part));
        }
        text_add(&whole, text);
    }
    const char *path = path_join(arena, folder, "bazelrc");
    return file_write_atomically(arena, path, whole.bytes, whole.length, error) < 0 ? NULL : path;
}

int rc_copy_make(Arena *arena, const RcOptions *rc, const Strings *overrides, const char *parent,
                 const char **out, Error *error)
{
    *out = NULL;
    if (!is_needed(rc, overrides))
        return 0;
    *out = write_copy(arena, rc, overrides, parent, error);
    return *out ? 0 : -1;
}

void rc_copy_remove(Arena *arena, const char *parent)
{
    folder_remove_path(arena, path_join(arena, parent, FOLDER), &(Error){0}); /* it is private */
}

Strings rc_copy_startup(Arena *arena, const Strings *startup, const char *copy)
{
    if (!copy)
        return *startup;
    Strings words = {0};
    for (size_t i = 0; i < startup->count; i++) {
        if (string_equal(startup->items[i], "--bazelrc"))
            i++;
        else if (!string_after(startup->items[i], "--bazelrc="))
            strings_add(arena, &words, startup->items[i]);
    }
    strings_add(arena, &words, "--nosystem_rc");
    strings_add(arena, &words, "--noworkspace_rc");
    strings_add(arena, &words, "--nohome_rc");
    strings_add(arena, &words, arena_printf(arena, "--bazelrc=%s", copy));
    return words;
}

bool rc_copy_is_rejected(Arena *arena, const Strings *startup, const char *verb,
                         const Strings *overrides)
{
    Strings words = {0};
    strings_add_all(arena, &words, startup);
    strings_add(arena, &words, verb);
    strings_add_all(arena, &words, overrides);
    strings_add(arena, &words, "--ui_event_filters="); /* the .bazelrc may hide errors */
    strings_add(arena, &words, END_OF_CHECK);
    Text said;
    Program bazel = {.argv = words.items, .one_stream = true};
    /* Any other failure will come again in the build, which tells it. */
    return program_capture(arena, &bazel, &said, &(Error){0}) == BAZEL_BAD_USAGE &&
           !strstr(said.bytes, END_OF_CHECK);
}
