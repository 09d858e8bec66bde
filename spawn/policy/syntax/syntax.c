#include "spawn/policy/syntax/syntax.h"

#include <ctype.h>

#include "base/string_list.h"
#include "spawn/policy/syntax/tokens.h"

typedef struct {
    Arena *arena;
    Scanner scanner;
    Token token; /* the next one to be used */
} Parser;

static int advance(Parser *parser, Error *error)
{
    return scanner_next(&parser->scanner, &parser->token, error);
}

static bool at_mark(const Parser *parser, const char *mark)
{
    return parser->token.kind == TOKEN_MARK && string_equal(parser->token.text, mark);
}

static int expected(const Parser *parser, const char *wanted, Error *error)
{
    const Token *token = &parser->token;
    if (token->kind == TOKEN_END)
        return syntax_fail(error, token->position, "expected %s, but the file ends", wanted);
    if (token->kind == TOKEN_STRING)
        return syntax_fail(error, token->position, "expected %s, not a string", wanted);
    return syntax_fail(error, token->position, "expected %s, not `%.80s`", wanted, token->text);
}

/* Steps over an opening bracket, or over what follows an item. 1 if another item comes, else 0. */
static int next_item(Parser *parser, const Token *opening, bool first, Error *error)
{
    const char *closing = *opening->text == '(' ? ")" : "]";
    bool separated = first || at_mark(parser, ",");
    if (separated && advance(parser, error) < 0)
        return -1;
    if (at_mark(parser, closing))
        return advance(parser, error);
    if (parser->token.kind == TOKEN_END)
        return syntax_fail(error, opening->position, "this `%s` is not closed", opening->text);
    if (!separated)
        return expected(parser, *closing == ')' ? "`,` or `)`" : "`,` or `]`", error);
    return 1;
}

static int parse_value(Parser *parser, int depth, Value *value, Error *error);

static int parse_list(Parser *parser, int depth, Value *list, Error *error)
{
    Token opening = parser->token;
    if (depth > SYNTAX_DEEPEST_LIST)
        return syntax_fail(error, opening.position, "lists are nested more than %d deep",
                           SYNTAX_DEEPEST_LIST);
    list->kind = VALUE_LIST;
    int more;
    while ((more = next_item(parser, &opening, list->count == 0, error)) > 0) {
        Value item;
        if (parse_value(parser, depth, &item, error) < 0)
            return -1;
        ARENA_PUSH(parser->arena, list->items, list->count, item);
    }
    return more;
}

static int refuse_name(const Token *token, Error *error)
{
    if (isdigit((unsigned char)*token->text))
        return syntax_fail(error, token->position, "a number is no value here; put it in quotes");
    const char *nearest = strings_nearest((const char *[]){"True", "False"}, 2, token->text);
    if (nearest)
        return syntax_fail(error, token->position, "unknown name %s; did you mean %s?", token->text,
                           nearest);
    return syntax_fail(error, token->position,
                       "unknown name %.80s; there are no variables, and a string needs quotes",
                       token->text);
}

static int parse_value(Parser *parser, int depth, Value *value, Error *error)
{
    const Token *token = &parser->token;
    *value = (Value){.kind = VALUE_STRING, .position = token->position, .string = token->text};
    if (at_mark(parser, "["))
        return parse_list(parser, depth + 1, value, error);
    if (token->kind == TOKEN_NAME) {
        bool yes = string_equal(token->text, "True");
        if (!yes && !string_equal(token->text, "False"))
            return refuse_name(token, error);
        value->kind = VALUE_BOOLEAN;
        value->string = yes ? "true" : "false";
    } else if (token->kind != TOKEN_STRING) {
        return expected(parser, "a string, a list, True or False", error);
    }
    return advance(parser, error);
}

static int parse_argument(Parser *parser, Argument *argument, Error *error)
{
    *argument = (Argument){.name = parser->token.text, .position = parser->token.position};
    if (parser->token.kind != TOKEN_NAME)
        return expected(parser, "a keyword argument (name = value)", error);
    if (advance(parser, error) < 0)
        return -1;
    if (!at_mark(parser, "="))
        return expected(parser, arena_printf(parser->arena, "`=` after %.80s", argument->name),
                        error);
    if (advance(parser, error) < 0)
        return -1;
    return parse_value(parser, 0, &argument->value, error);
}

static int parse_call(Parser *parser, PolicyCall *call, Error *error)
{
    *call = (PolicyCall){.name = parser->token.text, .position = parser->token.position};
    if (parser->token.kind != TOKEN_NAME)
        return expected(parser, "a call, such as profile(...)", error);
    if (advance(parser, error) < 0)
        return -1;
    if (!at_mark(parser, "("))
        return syntax_fail(error, call->position,
                           "expected `(` after %.80s; a policy file holds only calls", call->name);

    Token opening = parser->token;
    int more;
    while ((more = next_item(parser, &opening, call->count == 0, error)) > 0) {
        Argument argument;
        if (parse_argument(parser, &argument, error) < 0)
            return -1;
        ARENA_PUSH(parser->arena, call->arguments, call->count, argument);
    }
    return more;
}

int syntax_parse(Arena *arena, const char *file, const char *bytes, size_t length, PolicyCalls *out,
                 Error *error)
{
    Parser parser = {.arena = arena};
    PolicyCalls calls = {0};
    if (scanner_start(arena, file, bytes, length, &parser.scanner, error) < 0 ||
        advance(&parser, error) < 0)
        return -1;
    while (parser.token.kind != TOKEN_END) {
        /* A string by itself is a docstring. */
        if (parser.token.kind == TOKEN_STRING || at_mark(&parser, ";")) {
            if (advance(&parser, error) < 0)
                return -1;
            continue;
        }
        PolicyCall call;
        if (parse_call(&parser, &call, error) < 0)
            return -1;
        ARENA_PUSH(arena, calls.calls, calls.count, call);
    }
    *out = calls;
    return 0;
}
