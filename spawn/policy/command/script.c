#include "spawn/policy/command/script.h"

#include "base/path.h"
#include "base/text.h"

#define BLANKS " \t"
#define WORD_ENDS BLANKS "\n;&|"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

enum {
    LONGEST_SUBCOMMAND = 16
};

static const struct {
    const char *characters, *name;
} obstacles[] = {
    {"$`", "a variable or a substitution"},
    {"<>", "a redirection"},
    {"()", "a subshell"},
    {"*?[", "a wildcard"},
    {"{}", "braces"},
};

static const char *const keywords[] = {
    "!",   "]]", "case",     "coproc", "do",     "done", "elif", "else",  "esac",  "fi",
    "for", "if", "function", "in",     "select", "then", "time", "until", "while",
};

bool script_is_shell(const char *program)
{
    return strings_contain(STRINGS("bash", "sh", "dash", "ash", "ksh", "zsh"), path_name(program));
}

bool script_is_subcommand(const char *word)
{
    return *word != '-' && strlen(word) <= LONGEST_SUBCOMMAND &&
           !word[strspn(word, "abcdefghijklmnopqrstuvwxyz-")];
}

const char *script_of(const Strings *command)
{
    if (command->count == 0 || !script_is_shell(command->items[0]))
        return NULL;
    bool has_script = false;
    for (size_t i = 1; i < command->count; i++) {
        const char *word = command->items[i];
        if (string_equal(word, "--") && i + 1 < command->count)
            return has_script ? command->items[i + 1] : NULL;
        if (*word != '-' && *word != '+')
            return has_script ? word : NULL;
        if (strings_contain(STRINGS("--login", "--noprofile", "--norc", "--posix"), word))
            continue;
        /* Another option might change what the words mean. */
        if (*word == '+' || word[1 + strspn(word + 1, "celouvx")])
            return NULL;
        has_script |= strchr(word, 'c') != NULL;
        i += strchr(word, 'o') != NULL; /* -o pipefail */
    }
    return NULL;
}

typedef struct {
    const char *next;
    const char *obstacle;
    Arena *arena;
    bool literal; /* only blanks, quotes and backslashes are special */
} Splitter;

/* The first obstacle ends the text, and with it every loop over that. */
static void give_up(Splitter *splitter, const char *obstacle)
{
    splitter->obstacle = splitter->obstacle ?: obstacle;
    splitter->next = "";
}

static const char *obstacle_of(char character)
{
    for (size_t i = 0; i < COUNT_OF(obstacles); i++)
        if (strchr(obstacles[i].characters, character))
            return obstacles[i].name;
    return NULL;
}

/* What keeps an unquoted byte at the end of this word from standing for itself, or NULL. */
static const char *obstacle_in(const Text *word, char byte, const char *rest)
{
    bool starts = word->length == 0 || strchr("=:", word->bytes[word->length - 1]);
    /* zsh takes "=name" for that program's path. */
    if ((byte == '~' && starts) ||
        (byte == '=' && word->length == 0 && strspn(rest, NAME_CHARACTERS)))
        return "a word that the shell expands";
    return obstacle_of(byte);
}

static void take_quoted(Splitter *splitter, char quote, Text *word)
{
    while (*splitter->next && *splitter->next != quote) {
        char byte = *splitter->next++;
        if (quote == '"' && (byte == '$' || byte == '`') && !splitter->literal)
            give_up(splitter, obstacle_of(byte));
        bool escapes =
            quote == '"' && byte == '\\' && *splitter->next && strchr("$`\"\\\n", *splitter->next);
        if (escapes)
            byte = *splitter->next++;
        if (!escapes || byte != '\n') /* else the line goes on */
            text_add_char(word, byte);
    }
    if (!*splitter->next++)
        give_up(splitter, "a quote that is not closed");
}

static const char *take_word(Splitter *splitter)
{
    const char *ends = splitter->literal ? BLANKS "\n" : WORD_ENDS;
    Text word = text_new(splitter->arena);
    while (*splitter->next && !strchr(ends, *splitter->next)) {
        char byte = *splitter->next++;
        const char *obstacle = splitter->literal ? NULL : obstacle_in(&word, byte, splitter->next);
        if (obstacle)
            give_up(splitter, obstacle);
        else if (byte == '\'' || byte == '"')
            take_quoted(splitter, byte, &word);
        else if (byte == '\\' && *splitter->next == '\n') /* the line goes on */
            splitter->next++;
        else if (byte == '\\' && *splitter->next)
            text_add_char(&word, *splitter->next++);
        else
            text_add_char(&word, byte);
    }
    return word.bytes;
}

static void skip_blanks(Splitter *splitter)
{
    for (;;) {
        splitter->next += strspn(splitter->next, BLANKS);
        if (*splitter->next == '#')
            splitter->next = strchrnul(splitter->next, '\n');
        if (!string_after(splitter->next, "\\\n"))
            return;
        splitter->next += 2;
    }
}

static bool is_assignment(const char *word)
{
    const char *rest = word + strspn(word, NAME_CHARACTERS);
    return rest > word && (*rest == '=' || string_after(rest, "+="));
}

/* Takes words up to an operator, a line end or the end. There may be none. */
static Strings take_command(Splitter *splitter)
{
    Strings command = {0};
    for (;;) {
        skip_blanks(splitter);
        if (!*splitter->next || strchr(WORD_ENDS, *splitter->next))
            return command;
        const char *word = take_word(splitter);
        if (command.count == 0 && is_assignment(word))
            give_up(splitter, "an assignment");
        if (command.count == 0 && STRING_AMONG(word, keywords))
            give_up(splitter, arena_printf(splitter->arena, "the keyword `%s`", word));
        strings_add(splitter->arena, &command, word);
    }
}

Script script_split(Arena *arena, const char *text)
{
    Splitter splitter = {.next = text, .arena = arena};
    Script script = {0};
    for (bool owed = false;;) { /* "&&", "||" and "|" must be followed by a command */
        Strings command = take_command(&splitter);
        char mark = *splitter.next;
        bool joins = mark == '&' || mark == '|', doubled = joins && splitter.next[1] == mark;
        if (command.count == 0 && mark != '\n' && (mark || owed))
            give_up(&splitter, "an operator without its command");
        else if (mark == '&' && !doubled)
            give_up(&splitter, splitter.next[1] == '>' ? obstacle_of('>') : "a background job");
        if (splitter.obstacle)
            return (Script){.obstacle = splitter.obstacle};
        if (command.count > 0) {
            ARENA_PUSH(arena, script.commands, script.count, command);
            owed = joins;
        }
        if (!mark)
            return script;
        splitter.next += 1 + doubled;
    }
}

bool script_split_words(Arena *arena, const char *text, Strings *out)
{
    Splitter splitter = {.next = text, .arena = arena, .literal = true};
    *out = (Strings){0};
    while (*(splitter.next += strspn(splitter.next, BLANKS "\n")))
        strings_add(arena, out, take_word(&splitter));
    return !splitter.obstacle;
}

Strings script_words(Arena *arena, const char *text)
{
    static const char separators[] = WORD_ENDS "$`<>(){}'\"\\=";
    Strings words = {0};
    while (*(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);
        strings_add(arena, &words, arena_bytes(arena, text, length));
        text += length;
    }
    return words;
}
