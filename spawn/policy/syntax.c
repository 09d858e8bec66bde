#include "spawn/policy/syntax.h"

#include <ctype.h>

#include "base/escape.h"
#include "base/text.h"

typedef enum {
    TOKEN_END,
    TOKEN_NAME, /* or a number */
    TOKEN_STRING,
    TOKEN_MARK, /* any other character */
} TokenKind;

typedef struct {
    TokenKind kind;
    Position position;
    const char *text; /* of a string, what it means */
} Token;

typedef struct {
    Arena *arena;
    Mistakes *mistakes;
    const char *next, *end;
    Position position; /* of `next` */
    Token token;       /* the one that was scanned last, and is to be used next */
} Parser;

void mistake_at(Mistakes *mistakes, Position position, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!mistakes->first)
        mistakes->first =
            arena_printf(mistakes->arena, "%s:%u:%u: %s", position.file, position.line,
                         position.column, arena_vprintf(mistakes->arena, format, arguments));
    va_end(arguments);
}

static bool looking_at(const Parser *parser, const char *text)
{
    const char *at = parser->next;
    while (*text && at < parser->end && *at == *text) {
        at++;
        text++;
    }
    return !*text;
}

/* The next byte, with any kind of line end as '\n'; 0 at the end. */
static char peek(const Parser *parser)
{
    if (parser->next == parser->end)
        return 0;
    return (char)(*parser->next == '\r' ? '\n' : *parser->next);
}

static char take(Parser *parser)
{
    char byte = peek(parser);
    if (looking_at(parser, "\r\n"))
        parser->next++;
    if (parser->next < parser->end)
        parser->next++;
    if (byte == '\n') {
        parser->position.line++;
        parser->position.column = 1;
    } else if ((byte & 0xc0) != 0x80) {
        parser->position.column++;
    }
    return byte;
}

static bool take_text(Parser *parser, const char *text)
{
    if (!looking_at(parser, text))
        return false;
    for (; *text; text++)
        take(parser);
    return true;
}

/* Steps over a byte order mark, and refuses a file that is not UTF-8 text. */
static void check_encoding(Parser *parser)
{
    if (looking_at(parser, "\xff\xfe") || looking_at(parser, "\xfe\xff"))
        mistake_at(parser->mistakes, parser->position, "the file is UTF-16; save it as UTF-8");
    if (looking_at(parser, "\xef\xbb\xbf"))
        parser->next += 3;
    if (!memchr(parser->next, 0, parser->end - parser->next))
        return;
    while (peek(parser))
        take(parser);
    mistake_at(parser->mistakes, parser->position, "a NUL byte; a policy file is UTF-8 text");
}

static void skip_blanks(Parser *parser)
{
    for (;;) {
        if (peek(parser) == '#') {
            while (peek(parser) && peek(parser) != '\n')
                take(parser);
        } else if (isspace((unsigned char)peek(parser))) {
            take(parser);
        } else if (!take_text(parser, "\xef\xbb\xbf")) { /* where two files were joined */
            return;
        }
    }
}

/* Takes from `least` to `most` digits. -1 if there are too few. */
static long take_number(Parser *parser, int base, int least, int most)
{
    static const char digits[] = "0123456789abcdef";
    long number = 0;
    for (int i = 0; i < most; i++) {
        const char *digit = memchr(digits, tolower((unsigned char)peek(parser)), base);
        if (!digit)
            return i < least ? -1 : number;
        take(parser);
        number = number * base + (digit - digits);
    }
    return number;
}

static bool add_byte(Text *text, long byte)
{
    text_add_char(text, (char)byte);
    return byte > 0 && byte <= 0xff;
}

static bool add_code_point(Text *text, long point)
{
    if (point < 0x80)
        return add_byte(text, point);
    int following = 1 + (point >= 0x800) + (point >= 0x10000);
    add_byte(text, ((0xff80 >> following) & 0xff) | (point >> (6 * following)));
    while (following-- > 0)
        add_byte(text, 0x80 | ((point >> (6 * following)) & 0x3f));
    return point <= 0x10ffff && (point < 0xd800 || point > 0xdfff);
}

/* Takes what follows a backslash, and says whether it is a valid escape. */
static bool take_escape(Parser *parser, Text *text)
{
    static const char letters[] = "abfnrtv\\'\"", meanings[] = "\a\b\f\n\r\t\v\\'\"";
    if (isdigit((unsigned char)peek(parser)))
        return add_byte(text, take_number(parser, 8, 1, 3));
    char letter = take(parser);
    if (letter == 'x')
        return add_byte(text, take_number(parser, 16, 2, 2));
    if (letter == 'u' || letter == 'U') {
        int count = letter == 'u' ? 4 : 8;
        return add_code_point(text, take_number(parser, 16, count, count));
    }
    const char *known = memchr(letters, letter, sizeof(letters) - 1);
    return known ? add_byte(text, meanings[known - letters]) : letter == '\n';
}

/* Takes a run of printable ASCII that cannot end a string or begin an escape, in one step. */
static void take_plain_run(Parser *parser, Text *text)
{
    const char *at = parser->next;
    while (at < parser->end && *at >= ' ' && *at <= '~' && *at != '"' && *at != '\'' && *at != '\\')
        at++;
    text_add_bytes(text, parser->next, at - parser->next);
    parser->position.column += at - parser->next;
    parser->next = at;
}

static const char *take_string(Parser *parser, bool raw)
{
    char quote[] = {peek(parser), peek(parser), peek(parser), 0};
    if (!looking_at(parser, quote))
        quote[1] = 0;
    take_text(parser, quote);

    Text text = text_new(parser->arena);
    take_plain_run(parser, &text);
    while (!parser->mistakes->first && !take_text(parser, quote)) {
        Position position = parser->position;
        char byte = take(parser);
        if (!byte || (byte == '\n' && !quote[1]))
            mistake_at(parser->mistakes, parser->token.position, "this string is not closed");
        if (byte != '\\' || raw)
            text_add_char(&text, byte);
        if (byte == '\\' && raw)
            text_add_char(&text, take(parser));
        else if (byte == '\\' && !take_escape(parser, &text))
            mistake_at(parser->mistakes, position,
                       "not a valid escape, or one for NUL; write \\\\ for a backslash");
        take_plain_run(parser, &text);
    }
    return text.bytes;
}

static bool in_name(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_';
}

/* Scans the next token. After a mistake that is the end, which ends every loop of the parser. */
static void advance(Parser *parser)
{
    Token *out = &parser->token;
    skip_blanks(parser);
    *out = (Token){TOKEN_END, parser->position, ""};
    if (parser->mistakes->first || !peek(parser))
        return;
    bool raw = (looking_at(parser, "r\"") || looking_at(parser, "r'")) && take(parser);
    if (peek(parser) == '"' || peek(parser) == '\'') {
        out->kind = TOKEN_STRING;
        out->text = take_string(parser, raw);
        return;
    }

    const char *start = parser->next;
    out->kind = in_name(take(parser)) ? TOKEN_NAME : TOKEN_MARK;
    while (out->kind == TOKEN_NAME ? in_name(peek(parser)) : (peek(parser) & 0xc0) == 0x80)
        take(parser);
    out->text = arena_bytes(parser->arena, start, parser->next - start);

    /* Curly quotes and odd spaces come from web pages, and look just like the plain ones. */
    uint32_t point = 0;
    utf8_decode(start, parser->next - start, &point);
    if (point >= 0x80)
        mistake_at(parser->mistakes, out->position, "U+%04X stands outside a string; write %s",
                   point, point >= 0x2018 && point <= 0x201f ? "a plain quote" : "plain ASCII");
}

static bool at_mark(const Parser *parser, const char *mark)
{
    return parser->token.kind == TOKEN_MARK && string_equal(parser->token.text, mark);
}

static void expected(const Parser *parser, const char *wanted)
{
    const Token *token = &parser->token;
    if (token->kind == TOKEN_END)
        mistake_at(parser->mistakes, token->position, "expected %s, but the file ends", wanted);
    else if (token->kind == TOKEN_STRING)
        mistake_at(parser->mistakes, token->position, "expected %s, not a string", wanted);
    else
        mistake_at(parser->mistakes, token->position, "expected %s, not `%.80s`", wanted,
                   token->text);
}

static Token take_name(Parser *parser, const char *wanted)
{
    Token name = parser->token;
    if (name.kind != TOKEN_NAME)
        expected(parser, wanted);
    advance(parser);
    return name;
}

/* Steps over an opening bracket, or over what follows an item. Says whether another item comes. */
static bool next_item(Parser *parser, const Token *opening, bool first)
{
    const char *closing = *opening->text == '(' ? ")" : "]";
    bool separated = first || at_mark(parser, ",");
    if (separated)
        advance(parser);
    if (at_mark(parser, closing)) {
        advance(parser);
        return false;
    }
    if (parser->token.kind == TOKEN_END)
        mistake_at(parser->mistakes, opening->position, "this `%s` is not closed", opening->text);
    else if (!separated)
        expected(parser, *closing == ')' ? "`,` or `)`" : "`,` or `]`");
    return !parser->mistakes->first;
}

static void refuse_name(Mistakes *mistakes, const Token *name)
{
    const char *nearest = strings_nearest(STRINGS("True", "False"), name->text);
    if (isdigit((unsigned char)*name->text))
        mistake_at(mistakes, name->position, "a number is no value here; put it in quotes");
    else if (nearest)
        mistake_at(mistakes, name->position, "unknown name %s; did you mean %s?", name->text,
                   nearest);
    else
        mistake_at(mistakes, name->position,
                   "unknown name %.80s; there are no variables, and a string needs quotes",
                   name->text);
}

static Value parse_value(Parser *parser, int depth)
{
    Token token = parser->token;
    Value value = {.kind = VALUE_STRING, .position = token.position, .string = token.text};
    if (at_mark(parser, "[")) {
        if (depth == SYNTAX_DEEPEST_LIST)
            mistake_at(parser->mistakes, token.position, "lists are nested more than %d deep",
                       depth);
        value.kind = VALUE_LIST;
        while (next_item(parser, &token, value.count == 0))
            LIST_ADD(parser->arena, &value, parse_value(parser, depth + 1));
        return value;
    }
    if (token.kind == TOKEN_NAME) {
        bool yes = string_equal(token.text, "True");
        if (!yes && !string_equal(token.text, "False"))
            refuse_name(parser->mistakes, &token);
        value.kind = VALUE_BOOLEAN;
        value.string = yes ? "true" : "false";
    } else if (token.kind != TOKEN_STRING) {
        expected(parser, "a string, a list, True or False");
    }
    advance(parser);
    return value;
}

static Argument parse_argument(Parser *parser)
{
    Token name = take_name(parser, "a keyword argument (name = value)");
    if (!at_mark(parser, "="))
        expected(parser, arena_printf(parser->arena, "`=` after %.80s", name.text));
    advance(parser);
    return (Argument){name.text, name.position, parse_value(parser, 0)};
}

static PolicyCall parse_call(Parser *parser)
{
    Token name = take_name(parser, "a call, such as profile(...)"), opening = parser->token;
    PolicyCall call = {.name = name.text, .position = name.position};
    if (!at_mark(parser, "("))
        mistake_at(parser->mistakes, call.position,
                   "expected `(` after %.80s; a policy file holds only calls", call.name);
    while (next_item(parser, &opening, call.arguments.count == 0))
        LIST_ADD(parser->arena, &call.arguments, parse_argument(parser));
    return call;
}

PolicyCalls syntax_parse(Mistakes *mistakes, const char *file, const char *bytes, size_t length)
{
    Parser parser = {mistakes->arena, mistakes, bytes, bytes + length, .position = {file, 1, 1}};
    PolicyCalls calls = {0};
    check_encoding(&parser);
    advance(&parser);
    while (parser.token.kind != TOKEN_END) {
        /* A string by itself is a docstring. */
        if (parser.token.kind == TOKEN_STRING || at_mark(&parser, ";"))
            advance(&parser);
        else
            LIST_ADD(parser.arena, &calls, parse_call(&parser));
    }
    return calls;
}
