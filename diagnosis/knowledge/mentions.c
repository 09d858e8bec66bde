#include "diagnosis/knowledge/mentions.h"

#include <ctype.h>

#include "base/path.h"

enum {
    MOST_PATHS = 256
};

bool mentions_is_name_byte(char byte)
{
    return byte && (isalnum((unsigned char)byte) || byte & 0x80 || strchr("_-.+@~", byte));
}

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (mentions_is_name_byte(text[length]))
        length++;
    while (length && text[length - 1] == '.') /* the end of a sentence */
        length--;
    return length;
}

/* Decodes \303 and \xc3, and returns how many bytes that took; or 0. */
static size_t add_escaped_byte(Text *out, const char *in)
{
    if (in[0] != '\\')
        return 0;
    bool hexadecimal = in[1] == 'x';
    char digits[4] = "", *end;
    strncat(digits, in + 1 + hexadecimal, 3 - hexadecimal);
    unsigned long byte = strtoul(digits, &end, hexadecimal ? 16 : 8);
    if (end - digits != 3 - hexadecimal || byte == 0 || byte > 0xff)
        return 0;
    text_add_char(out, (char)byte);
    return 4;
}

static char unescape(char letter)
{
    if (letter == 'n')
        return '\n';
    return letter == 't' ? '\t' : letter;
}

/* Decodes the '$'\303\251'' with which coreutils interrupts a quoted name. */
static size_t add_shell_quoted(Text *out, const char *in)
{
    const char *at = string_after(in, "'$'");
    if (!at)
        return 0;
    while (*at == '\\' && at[1]) {
        size_t length = add_escaped_byte(out, at);
        if (!length)
            text_add_char(out, unescape(at[1]));
        at += length ?: strlen("\\n");
    }
    return (string_after(at, "''") ?: at) - in;
}

/* Adds the plain form of what begins at `in`, and returns how many bytes that took. */
static size_t add_plain(Text *out, const char *in)
{
    size_t length = add_shell_quoted(out, in) ?: add_escaped_byte(out, in);
    if (length)
        return length;
    if (string_after(in, "\033[")) {
        length = 2 + strspn(in + 2, "0123456789;");
        return length + (in[length] != '\0');
    }
    if (string_after(in, "\xe2\x80") && in[2] && strchr("\x98\x99\x9c\x9d", in[2])) {
        text_add_char(out, '\''); /* curly quotes */
        return 3;
    }
    if (!string_after(in, "//"))
        text_add_char(out, *in);
    return 1;
}

static bool says_absent(const char *line)
{
    static const char *const phrases[] = {
        "not found",  "no such",       "not exist",  "n't exist",       "no module", "not find",
        "n't find",   "to find",       "not open",   "n't open",        "to open",   "not load",
        "to load",    "not import",    "not locate", "n't locate",      "to locate", "not resolve",
        "unresolved", "missing",       "no rule to", "symbol:",         "not read",  "n't read",
        "enoent",     "cannot access", "be found",   "bad interpreter",
    };
    FOR_EACH_IN (const char *phrase, phrases, COUNT_OF(phrases))
        if (strcasestr(line, phrase))
            return !strcasestr(line, "assert"); /* a test speaks of its own subject */
    return false;
}

/* To quote the line of "parser.y:12: error", a compiler looks for a file that it never needed. */
static bool is_place_of_error(const char *after)
{
    return ((*after == ':' || *after == '(') && isdigit((unsigned char)after[1])) ||
           string_after(after, "\", line ");
}

/* "a/b", "b.h" and "*.txt" are written as paths. A word of a sentence is not. */
static void add_paths(Arena *arena, Mentions *mentions, const char *line)
{
    while (*line && mentions->paths.count < MOST_PATHS) {
        size_t length = 0;
        while (mentions_is_name_byte(line[length]) || line[length] == '/' || line[length] == '*')
            length++;
        const char *after = line + length;
        while (length && line[length - 1] == '.')
            length--;
        bool is_path = memchr(line, '/', length) || memchr(line, '.', length);
        if (is_path && !is_place_of_error(after))
            table_insert_bytes(arena, &mentions->paths, line, length, NULL);
        line = *after ? after + 1 : after;
    }
}

static void add_line(Arena *arena, Mentions *mentions, const char *raw)
{
    if (*raw == '+' && raw[strspn(raw, "+")] == ' ') /* set -x shows every probe */
        return;
    size_t start = mentions->text.length;
    while (*raw)
        raw += add_plain(&mentions->text, raw);
    text_add_char(&mentions->text, '\n');

    const char *line = mentions->text.bytes + start;
    bool complains = says_absent(line);
    if (complains)
        add_paths(arena, mentions, line);
    for (size_t length; *line; line += length ?: 1) {
        if (!(length = word_length(line)))
            continue;
        const char *word = table_insert_bytes(arena, &mentions->words, line, length, NULL)->key;
        if (is_place_of_error(line + length))
            table_add(arena, &mentions->places, word);
        else if (complains)
            table_add(arena, &mentions->complaints, word);
    }
}

Mentions mentions_of(Arena *arena, const Record *record)
{
    const ProtobufCBinaryData *tail = &record->outcome->output_tail;
    Mentions mentions = {.text = text_new(arena)};
    char *output = arena_bytes(arena, tail->data, tail->len);
    for (size_t i = 0; i < tail->len; i++)
        output[i] = output[i] ?: ' ';
    FOR_EACH (const char *line, strings_split(arena, output, '\n'))
        add_line(arena, &mentions, line);
    /* A program that could not be started said nothing, so Spinney's words stand for its own. */
    if (record->outcome->ending == OUTCOME__ENDING__NOT_STARTED)
        add_line(arena, &mentions, record->outcome->failure);
    mentions.lines = strings_split(arena, mentions.text.bytes, '\n');
    return mentions;
}

/* Walks back from a name over the folders that both have, and returns how far in `path`. */
static const char *agree_backwards(const char *text, const char *at, const char *path,
                                   const char *name)
{
    while (at > text && at[-1] == '/' && name > path) {
        const char *folder = name - 1;
        while (folder > path && folder[-1] != '/')
            folder--;
        size_t length = name - folder;
        if ((size_t)(at - text) < length || memcmp(at - length, folder, length) != 0)
            return at - text >= 2 && at[-2] == '.' ? name : NULL; /* "./" and "../" fit anything */
        at -= length;
        name = folder;
    }
    return at > text && (mentions_is_name_byte(at[-1]) || at[-1] == '/') ? NULL : name;
}

const char *mentions_path(const Mentions *mentions, const char *path)
{
    const char *name = path_name(path), *text = mentions->text.bytes, *best = NULL;
    size_t length = strlen(name), first_word = word_length(name);
    if (!length || (first_word && !table_find_bytes(&mentions->words, name, first_word)))
        return NULL;
    for (const char *at = text; (at = strstr(at, name)); at++) {
        const char *after = at + length;
        if (word_length(after) || *after == '/' || is_place_of_error(after))
            continue;
        const char *spelling = agree_backwards(text, at, path, name);
        if (spelling && (!best || spelling < best))
            best = spelling;
    }
    /* A file called "test" or "error" is not named by every sentence with that word in it. */
    bool plain_word = best == name && first_word == length && !strpbrk(name, "._");
    return plain_word && !mentions_as_absent(mentions, name) ? NULL : best;
}

bool mentions_as_absent(const Mentions *mentions, const char *word)
{
    return table_find(&mentions->complaints, word);
}
