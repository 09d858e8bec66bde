#include "spawn/policy/syntax/tokens.h"

#include <ctype.h>
#include <string.h>

#include "base/escape.h"
#include "base/text.h"

static bool looking_at(const Scanner *scanner, const char *text)
{
    const char *at = scanner->next;
    while (*text && at < scanner->end && *at == *text) {
        at++;
        text++;
    }
    return !*text;
}

/* The next byte, with any kind of line end as '\n'; 0 at the end. */
static char peek(const Scanner *scanner)
{
    if (scanner->next == scanner->end)
        return 0;
    return (char)(*scanner->next == '\r' ? '\n' : *scanner->next);
}

static char take(Scanner *scanner)
{
    char byte = peek(scanner);
    if (looking_at(scanner, "\r\n"))
        scanner->next++;
    if (scanner->next < scanner->end)
        scanner->next++;
    if (byte == '\n') {
        scanner->position.line++;
        scanner->position.column = 1;
    } else if ((byte & 0xc0) != 0x80) {
        scanner->position.column++;
    }
    return byte;
}

static bool take_text(Scanner *scanner, const char *text)
{
    if (!looking_at(scanner, text))
        return false;
    for (; *text; text++)
        take(scanner);
    return true;
}

int scanner_start(Arena *arena, const char *file, const char *bytes, size_t length, Scanner *out,
                  Error *error)
{
    Scanner scanner = {arena, bytes, bytes + length, {file, 1, 1}};
    if (looking_at(&scanner, "\xff\xfe") || looking_at(&scanner, "\xfe\xff"))
        return syntax_fail(error, scanner.position, "the file is UTF-16; save it as UTF-8");
    if (looking_at(&scanner, "\xef\xbb\xbf"))
        scanner.next += 3;
    if (memchr(bytes, 0, length)) {
        while (peek(&scanner))
            take(&scanner);
        return syntax_fail(error, scanner.position, "a NUL byte; a policy file is UTF-8 text");
    }
    *out = scanner;
    return 0;
}

static void skip_blanks(Scanner *scanner)
{
    for (;;) {
        if (peek(scanner) == '#') {
            while (peek(scanner) && peek(scanner) != '\n')
                take(scanner);
        } else if (isspace((unsigned char)peek(scanner))) {
            take(scanner);
        } else if (!take_text(scanner, "\xef\xbb\xbf")) { /* where two files were joined */
            return;
        }
    }
}

/* Takes from `least` to `most` digits. -1 if there are too few. */
static long take_number(Scanner *scanner, int base, int least, int most)
{
    static const char digits[] = "0123456789abcdef";
    long number = 0;
    for (int i = 0; i < most; i++) {
        const char *digit = memchr(digits, tolower((unsigned char)peek(scanner)), base);
        if (!digit)
            return i < least ? -1 : number;
        take(scanner);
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
static bool take_escape(Scanner *scanner, Text *text)
{
    static const char letters[] = "abfnrtv\\'\"", meanings[] = "\a\b\f\n\r\t\v\\'\"";
    if (isdigit((unsigned char)peek(scanner)))
        return add_byte(text, take_number(scanner, 8, 1, 3));
    char letter = take(scanner);
    if (letter == 'x')
        return add_byte(text, take_number(scanner, 16, 2, 2));
    if (letter == 'u' || letter == 'U') {
        int count = letter == 'u' ? 4 : 8;
        return add_code_point(text, take_number(scanner, 16, count, count));
    }
    const char *known = memchr(letters, letter, sizeof(letters) - 1);
    return known ? add_byte(text, meanings[known - letters]) : letter == '\n';
}

/* Takes a run of printable ASCII that cannot end a string or begin an escape, in one step. */
static void take_plain_run(Scanner *scanner, Text *text)
{
    const char *at = scanner->next;
    while (at < scanner->end && *at >= ' ' && *at <= '~' && *at != '"' && *at != '\'' &&
           *at != '\\')
        at++;
    text_add_bytes(text, scanner->next, at - scanner->next);
    scanner->position.column += at - scanner->next;
    scanner->next = at;
}

static int take_string(Scanner *scanner, bool raw, Token *token, Error *error)
{
    char quote[] = {peek(scanner), peek(scanner), peek(scanner), 0};
    if (!looking_at(scanner, quote))
        quote[1] = 0;
    take_text(scanner, quote);

    Text text = text_new(scanner->arena);
    take_plain_run(scanner, &text);
    while (!take_text(scanner, quote)) {
        Position position = scanner->position;
        char byte = take(scanner);
        if (!byte || (byte == '\n' && !quote[1]))
            return syntax_fail(error, token->position, "this string is not closed");
        if (byte != '\\' || raw)
            text_add_char(&text, byte);
        if (byte == '\\' && raw)
            text_add_char(&text, take(scanner));
        else if (byte == '\\' && !take_escape(scanner, &text))
            return syntax_fail(error, position,
                               "not a valid escape, or one for NUL; write \\\\ for a backslash");
        take_plain_run(scanner, &text);
    }
    token->kind = TOKEN_STRING;
    token->text = text.bytes;
    return 0;
}

static bool in_name(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_';
}

int scanner_next(Scanner *scanner, Token *out, Error *error)
{
    skip_blanks(scanner);
    *out = (Token){TOKEN_END, scanner->position, ""};
    bool raw = (looking_at(scanner, "r\"") || looking_at(scanner, "r'")) && take(scanner);
    if (peek(scanner) == '"' || peek(scanner) == '\'')
        return take_string(scanner, raw, out, error);
    if (!peek(scanner))
        return 0;

    const char *start = scanner->next;
    out->kind = in_name(take(scanner)) ? TOKEN_NAME : TOKEN_MARK;
    while (out->kind == TOKEN_NAME ? in_name(peek(scanner)) : (peek(scanner) & 0xc0) == 0x80)
        take(scanner);
    out->text = arena_bytes(scanner->arena, start, scanner->next - start);

    /* These come from web pages and word processors, and are hard to see for what they are. */
    uint32_t point = 0;
    utf8_decode(start, scanner->next - start, &point);
    if (point >= 0x80)
        return syntax_fail(error, out->position, "U+%04X stands outside a string; write %s", point,
                           point >= 0x2018 && point <= 0x201f ? "a plain quote" : "plain ASCII");
    return 0;
}
