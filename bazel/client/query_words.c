#include "bazel/client/query_words.h"

#include <ctype.h>

#include "base/path.h"

/* What has been seen of one declaration outside any body. */
typedef struct {
    Strings functions;    /* the identifiers that stand before a parenthesis */
    const char *last;     /* the latest identifier outside parentheses */
    const char *variable; /* the identifier before "=" or "[" */
    size_t word_count;
    size_t parentheses;
    bool is_static;
    bool is_extern;
    bool is_alias; /* it names a type */
    bool is_namespace;
} Declaration;

typedef struct {
    Arena *arena;
    const char *text;
    SourceWords words;
    Declaration declaration;
    size_t braces; /* of bodies; those of namespaces do not count */
    bool in_directive;
} Scanner;

static bool is_identifier_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte & 0x80;
}

static bool starts_line(const Scanner *scanner, const char *at)
{
    return at == scanner->text || at[-1] == '\n';
}

static const char *take_identifier(Scanner *scanner, const char *start)
{
    const char *end = start;
    while (is_identifier_byte(*end))
        end++;
    const char *word =
        table_insert_bytes(scanner->arena, &scanner->words.used, start, end - start, NULL)->key;
    if (scanner->braces && end[strspn(end, " ")] == '(')
        table_add(scanner->arena, &scanner->words.called, word);
    Declaration *declaration = &scanner->declaration;
    if (scanner->in_directive || scanner->braces || declaration->parentheses)
        return end;
    /* Go ends a declaration without a semicolon. */
    if (declaration->variable && starts_line(scanner, start))
        *declaration = (Declaration){0};
    declaration->last = word;
    declaration->word_count++;
    declaration->is_static |= string_equal(word, "static");
    declaration->is_extern |= string_equal(word, "extern");
    declaration->is_alias |= string_equal(word, "typedef") || string_equal(word, "using");
    declaration->is_namespace |= string_equal(word, "namespace");
    return end;
}

/* A quote that its line does not close is taken as punctuation, as in 1'000. */
static const char *take_quoted(Scanner *scanner, const char *open, char close)
{
    const char *end = open + 1;
    for (; *end != close; end++) {
        if (*end == '\\' && end[1])
            end++;
        else if (!*end || *end == '\n')
            return open + 1;
    }
    if (close != '\'')
        table_insert_bytes(scanner->arena, &scanner->words.quoted, open + 1, end - open - 1, NULL);
    return end + 1;
}

static void define(Scanner *scanner, const char *name)
{
    const Declaration *declaration = &scanner->declaration;
    if (name && !declaration->is_static && !declaration->is_alias)
        table_add(scanner->arena, &scanner->words.defined, name);
}

static void open_brace(Scanner *scanner)
{
    Declaration *declaration = &scanner->declaration;
    bool is_scope =
        declaration->is_namespace || (declaration->is_extern && declaration->word_count == 1);
    FOR_EACH (const char *function, declaration->functions)
        define(scanner, function);
    scanner->braces = !is_scope;
    *declaration = (Declaration){0};
}

static void end_declaration(Scanner *scanner)
{
    const Declaration *declaration = &scanner->declaration;
    if (!declaration->functions.count && !declaration->is_extern && declaration->word_count > 1)
        define(scanner, declaration->variable ?: declaration->last);
    scanner->declaration = (Declaration){0};
}

static void take_punctuation(Scanner *scanner, char mark)
{
    Declaration *declaration = &scanner->declaration;
    if (mark == '(') {
        if (!declaration->parentheses++ && declaration->last && !declaration->variable)
            strings_add(scanner->arena, &declaration->functions, declaration->last);
    } else if (mark == ')') {
        declaration->parentheses -= declaration->parentheses > 0;
    } else if (mark == ';') {
        end_declaration(scanner);
    } else if (declaration->parentheses) {
        return;
    } else if (mark == '{') {
        open_brace(scanner);
    } else if ((mark == '=' || mark == '[') && !declaration->functions.count) {
        declaration->variable = declaration->variable ?: declaration->last;
        if (mark == '=')
            define(scanner, declaration->variable);
    }
}

/* The branches of an #if may each open a brace, so one that starts a line closes them all. */
static void take_in_body(Scanner *scanner, const char *at)
{
    if (*at == '{')
        scanner->braces++;
    else if (*at == '}')
        scanner->braces = starts_line(scanner, at) ? 0 : scanner->braces - 1;
}

static const char *take_next(Scanner *scanner, const char *at)
{
    if (string_after(at, "//"))
        return at + strcspn(at, "\n");
    if (string_after(at, "/*")) {
        const char *end = strstr(at + 2, "*/");
        return end ? end + 2 : at + strlen(at);
    }
    if (is_identifier_byte(*at))
        return take_identifier(scanner, at);
    if (*at == '"' || *at == '\'')
        return take_quoted(scanner, at, *at);
    if (*at == '<' && scanner->in_directive)
        return take_quoted(scanner, at, '>');
    if (*at == '\\' && at[1])
        return at + (string_after(at, "\\\r\n") ? 3 : 2);

    if (*at == '#' || *at == '\n')
        scanner->in_directive = *at == '#';
    else if (!scanner->in_directive && scanner->braces)
        take_in_body(scanner, at);
    else if (!scanner->in_directive)
        take_punctuation(scanner, *at);
    return at + 1;
}

SourceWords source_words(Arena *arena, const char *text)
{
    Scanner scanner = {.arena = arena, .text = text};
    for (const char *at = text; *at;)
        at = take_next(&scanner, at);
    return scanner.words;
}

bool resource_lists_services(const char *path)
{
    return strstr(path, "META-INF/services/") != NULL;
}

static void add_ends(Arena *arena, Strings *names, const char *path, char separator)
{
    for (const char *end = path; end; end = strchr(end, separator)) {
        end += *end == separator;
        strings_add(arena, names, end);
    }
}

/* Any "_" in the name may be where the locale starts, as in "error_texts_de_CH.properties". */
static void add_bundle_names(Arena *arena, Strings *names, const char *path)
{
    const char *name = path_name(path);
    for (const char *end = name; (end = strpbrk(end, "_.")); end++) {
        char *stem = arena_bytes(arena, path, end - path);
        strings_addf(arena, names, "%s.class", path_name(stem));
        add_ends(arena, names, arena_string(arena, stem), '/');
        for (char *at = stem; (at = strchr(at, '/'));)
            *at = '.';
        add_ends(arena, names, stem, '.');
    }
}

Strings resource_names(Arena *arena, const char *path)
{
    Strings names = {0};
    add_ends(arena, &names, path, '/');
    if (string_ends_with(path, ".properties"))
        add_bundle_names(arena, &names, path);
    if (resource_lists_services(path)) {
        const char *service = path + strlen(path);
        while (is_identifier_byte(service[-1]))
            service--;
        strings_addf(arena, &names, "%s.class", service);
    }
    strings_sort_unique(&names);
    return names;
}
