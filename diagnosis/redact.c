#include "diagnosis/redact.h"

#include <ctype.h>

#include "base/text.h"

#define HIDDEN "***"
#define QUOTES "'\""
#define VALUE_ENDS " \t\r\n;&|()<>" QUOTES

enum {
    SHORTEST_SECRET = 6, /* a shorter value would be found in too many other words */
    SHORTEST_TOKEN = 8,  /* after its prefix */
    SHORTEST_RANDOM_WORD = 20,
    MOST_SECRETS = 256,
};

typedef struct {
    const char *start;
    size_t length;
} Span;

/* Finds the first secret of some kind in a text. The Span is zeroed if there is none. */
typedef Span SecretFinder(const char *text);

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '-';
}

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (is_word_byte(text[length]))
        length++;
    return length;
}

/* The first word at or after `text`, or its end. */
static const char *next_word(const char *text)
{
    while (*text && !is_word_byte(*text))
        text++;
    return text;
}

static bool name_ends_with(const char *name, size_t length, const char *ending)
{
    size_t size = strlen(ending);
    return length >= size && strncasecmp(name + length - size, ending, size) == 0;
}

/* "TOKEN_2" and "SECRET_KEY_BASE" hold what "TOKEN" and "SECRET_KEY" would. */
static size_t without_qualifier(const char *name, size_t length)
{
    static const char *const qualifiers[] = {
        "_base", "_base64", "_b64", "_value", "_prod", "_production", "_staging", "_dev", "_ci",
    };
    for (size_t i = 0; i < COUNT_OF(qualifiers); i++)
        if (name_ends_with(name, length, qualifiers[i]))
            return length - strlen(qualifiers[i]);
    while (length && (isdigit((unsigned char)name[length - 1]) || name[length - 1] == '_'))
        length--;
    return length;
}

static bool names_a_secret(const char *name, size_t length)
{
    static const char *const endings[] = {
        "token",  "secret",    "password",   "passwd",      "passphrase", "_pass",
        "-pass",  "key",       "credential", "credentials", "auth",       "authorization",
        "cookie", "signature", "bearer",     "_pat",        "_pwd",
    };
    length = without_qualifier(name, length);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (name_ends_with(name, length, endings[i]))
            return true;
    return false;
}

/* A value that is a variable or a file's path gives nothing away. */
static Span value_at(const char *text)
{
    Span value = {text, strcspn(text, VALUE_ENDS)};
    if (*text && strchr(QUOTES, *text))
        value = (Span){text + 1, strchrnul(text + 1, *text) - (text + 1)};
    bool harmless = value.length == 0 || strchr("$/", *value.start);
    return harmless ? (Span){0} : value;
}

/* What follows a secret's name: "NAME=VALUE", "--name VALUE" or "Name: [Scheme] VALUE". */
static Span value_after(const char *name, size_t length)
{
    const char *after = name + length;
    if (*after == '=')
        return value_at(after + 1);
    if (*after == ' ' && *name == '-' && after[1] != '-')
        return value_at(after + 1);
    if (string_after(after, ": ") && isupper((unsigned char)*name) && after[2] != '$')
        return (Span){after + 2, strcspn(after + 2, "\r\n" QUOTES)};
    return (Span){0};
}

static Span find_named_value(const char *text)
{
    for (const char *word = next_word(text); *word;) {
        size_t length = word_length(word);
        Span value = names_a_secret(word, length) ? value_after(word, length) : (Span){0};
        if (value.length)
            return value;
        word = next_word(word + length);
    }
    return (Span){0};
}

/* A path has lost the second slash of "https://". */
static Span find_url_password(const char *text)
{
    for (const char *at = text; (at = strstr(at, ":/"));) {
        at += 1 + strspn(at + 1, "/");
        const char *host = memrchr(at, '@', strcspn(at, "/ \t\r\n" QUOTES));
        const char *colon = host ? memchr(at, ':', host - at) : NULL;
        const char *secret = colon ? colon + 1 : at;
        if (host && host > secret && *secret != '$' && !string_after(secret, "git@"))
            return (Span){secret, host - secret};
    }
    return (Span){0};
}

/* curl's "-u USER:PASSWORD". */
static Span find_user_password(const char *text)
{
    for (const char *word = next_word(text); *word; word = next_word(word + word_length(word))) {
        const char *login = string_after(word, "-u ") ?: string_after(word, "--user ");
        login = login ?: string_after(word, "--user=");
        Span value = login ? value_at(login) : (Span){0};
        const char *colon = value.length ? memchr(value.start, ':', value.length) : NULL;
        if (colon && colon[1] != '$' && colon + 1 < value.start + value.length)
            return (Span){colon + 1, value.start + value.length - (colon + 1)};
    }
    return (Span){0};
}

static Span find_token(const char *text)
{
    static const char *const prefixes[] = {
        "ghp_",  "gho_",  "ghs_",     "ghu_",     "ghr_", "github_pat_", "glpat-",
        "xoxb-", "xoxp-", "sk_live_", "pypi-AgE", "AKIA", "AIza",        "eyJ",
    };
    for (const char *word = next_word(text); *word; word = next_word(word + word_length(word))) {
        for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
            const char *rest = string_after(word, prefixes[i]);
            if (rest && word_length(rest) >= SHORTEST_TOKEN)
                return (Span){word, strcspn(word, "/@," VALUE_ENDS)};
        }
    }
    return (Span){0};
}

/* Names in camel case change from one kind of character to another far less often. */
static bool looks_random(const char *word, size_t length)
{
    size_t upper = 0, lower = 0, digits = 0, changes = 0;
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = word[i];
        upper += isupper(byte) != 0;
        lower += islower(byte) != 0;
        digits += isdigit(byte) != 0;
        changes += i > 0 && !islower(byte) != !islower((unsigned char)word[i - 1]);
    }
    return length >= SHORTEST_RANDOM_WORD && upper && lower && digits && changes * 3 > length;
}

static Span find_random_word(const char *text)
{
    for (const char *word = next_word(text); *word;) {
        size_t length = word_length(word);
        bool in_path = (word > text && word[-1] == '/') || word[length] == '/';
        if (!in_path && *word != '-' && looks_random(word, length))
            return (Span){word, length};
        word = next_word(word + length);
    }
    return (Span){0};
}

static const char *hide_found(Arena *arena, const char *text, SecretFinder *find)
{
    Span secret = find(text);
    if (!secret.length)
        return text;
    Text out = text_new(arena);
    for (; secret.length; secret = find(text)) {
        text_add_bytes(&out, text, secret.start - text);
        text_add(&out, HIDDEN);
        text = secret.start + secret.length;
    }
    text_add(&out, text);
    return out.bytes;
}

static const char *hide_word(Arena *arena, const char *text, const char *secret)
{
    if (!strstr(text, secret))
        return text;
    Text out = text_new(arena);
    for (const char *at; (at = strstr(text, secret)); text = at + strlen(secret)) {
        text_add_bytes(&out, text, at - text);
        text_add(&out, HIDDEN);
    }
    text_add(&out, text);
    return out.bytes;
}

/* A value with a dot or a slash in it may be a file's name, which findings must go on showing. */
static void learn(Redactor *redactor, Span value)
{
    if (value.length < SHORTEST_SECRET || redactor->secrets.count >= MOST_SECRETS)
        return;
    const char *secret = arena_bytes(redactor->arena, value.start, value.length);
    const char *extension = strrchr(secret, '.');
    bool names_file = *secret == '/' || (extension && strlen(extension) < SHORTEST_SECRET);
    if (!names_file)
        strings_add(redactor->arena, &redactor->secrets, secret);
}

static void learn_found(Redactor *redactor, const char *text, SecretFinder *find)
{
    for (Span value = find(text); value.length; value = find(value.start + value.length))
        learn(redactor, value);
}

/* Whether a word of a command is an option whose value, the next word, is a secret. */
static bool introduces_secret(const char *option, const char *word)
{
    return *option == '-' && !strchr(option, '=') && names_a_secret(option, strlen(option)) &&
           *word != '-' && value_at(word).length;
}

Redactor redactor_of(Arena *arena, const Record *record)
{
    Redactor redactor = {.arena = arena};
    const Action *action = record->action;
    for (size_t i = 0; i < action->n_env; i++) {
        const char *name = action->env[i]->key, *value = action->env[i]->value;
        if (names_a_secret(name, strlen(name)))
            learn(&redactor, (Span){value, strlen(value)});
        learn_found(&redactor, value, find_url_password);
    }
    for (size_t i = 0; i < action->n_args; i++) {
        learn_found(&redactor, action->args[i], find_named_value);
        learn_found(&redactor, action->args[i], find_url_password);
        if (i > 0 && introduces_secret(action->args[i - 1], action->args[i]))
            learn(&redactor, (Span){action->args[i], strlen(action->args[i])});
    }
    return redactor;
}

const char *redactor_apply(const Redactor *redactor, const char *text)
{
    for (size_t i = 0; i < redactor->secrets.count; i++)
        text = hide_word(redactor->arena, text, redactor->secrets.items[i]);
    text = hide_found(redactor->arena, text, find_url_password);
    return hide_found(redactor->arena, text, find_token);
}

const char *redactor_apply_to_contents(const Redactor *redactor, const char *text)
{
    return hide_found(redactor->arena, redactor_apply(redactor, text), find_named_value);
}

static const char *redact_command_text(const Redactor *redactor, const char *text)
{
    static SecretFinder *const finders[] = {find_named_value, find_user_password, find_random_word};
    text = redactor_apply(redactor, text);
    for (size_t i = 0; i < COUNT_OF(finders); i++)
        text = hide_found(redactor->arena, text, finders[i]);
    return text;
}

const char *redact_text(Arena *arena, const Record *record, const char *text)
{
    Redactor redactor = redactor_of(arena, record);
    return redact_command_text(&redactor, text);
}

/* `option` is the word before, which may say that this one is a secret. */
static const char *redact_operand(Arena *arena, const char *option, const char *word)
{
    if (*option != '-' || *word == '-' || !value_at(word).length)
        return word;
    if (introduces_secret(option, word))
        return HIDDEN;
    const char *colon = strchr(word, ':');
    if (colon && (string_equal(option, "-u") || string_equal(option, "--user")))
        return arena_printf(arena, "%.*s:" HIDDEN, (int)(colon - word), word);
    return word;
}

Strings redact_arguments(Arena *arena, const Record *record, const char *const *words, size_t count)
{
    Redactor redactor = redactor_of(arena, record);
    Strings shown = {0};
    for (size_t i = 0; i < count; i++) {
        const char *word = redact_operand(arena, i ? words[i - 1] : "", words[i]);
        strings_add(arena, &shown, redact_command_text(&redactor, word));
    }
    return shown;
}
