#include "diagnosis/secrets.h"

#include <ctype.h>

#include "base/string_list.h"

#define QUOTES "'\""
#define VALUE_ENDS " \t\r\n;&|()<>" QUOTES

enum {
    SHORTEST_TOKEN = 8, /* after its prefix */
    SHORTEST_RANDOM_WORD = 20,
};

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

/* The length of the first of the endings that a name has, in any case; or 0. */
static size_t ending_of(const char *name, size_t length, Strings endings)
{
    FOR_EACH (const char *ending, endings) {
        size_t size = strlen(ending);
        if (length >= size && strncasecmp(name + length - size, ending, size) == 0)
            return size;
    }
    return 0;
}

static bool names_a_secret(const char *name, size_t length)
{
    /* "SECRET_KEY_BASE" and "TOKEN_2" hold what "SECRET_KEY" and "TOKEN" would. */
    size_t qualifier = ending_of(name, length,
                                 STRINGS("_base", "_base64", "_b64", "_value", "_prod",
                                         "_production", "_staging", "_dev", "_ci"));
    while (!qualifier && length &&
           (isdigit((unsigned char)name[length - 1]) || name[length - 1] == '_'))
        length--;
    return ending_of(name, length - qualifier,
                     STRINGS("token", "secret", "password", "passwd", "passphrase", "_pass",
                             "-pass", "key", "credential", "credentials", "auth", "authorization",
                             "cookie", "signature", "bearer", "_pat", "_pwd"));
}

/* The telling word may stand anywhere, as in "PASSWORD_FOR_CI", but "TOKEN_FILE" names a place. */
bool secret_is_variable(const char *name)
{
    size_t length = strlen(name);
    if (ending_of(name, length, STRINGS("_file", "_path", "_dir", "_name")))
        return false;
    for (size_t end = 0; end <= length; end++)
        if ((end == length || name[end] == '_') &&
            ending_of(name, end, STRINGS("secret", "secrets", "password", "passwd", "token")))
            return true;
    return names_a_secret(name, length);
}

/* A reference to a variable gives nothing away. */
static Span value_at(const char *text)
{
    Span value = {text, strcspn(text, VALUE_ENDS)};
    if (*text && strchr(QUOTES, *text))
        value = (Span){text + 1, strchrnul(text + 1, *text) - (text + 1)};
    return *value.start == '$' ? (Span){0} : value;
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

Span secret_after_name(const char *text)
{
    for (const char *word = next_word(text); *word; word = next_word(word + word_length(word))) {
        size_t length = word_length(word);
        Span value = names_a_secret(word, length) ? value_after(word, length) : (Span){0};
        if (value.length)
            return value;
    }
    return (Span){0};
}

/* A path has lost the second slash of "https://". */
Span secret_in_url(const char *text)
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

static Span password_of(Span login)
{
    const char *colon = login.length ? memchr(login.start, ':', login.length) : NULL;
    if (!colon || colon[1] == '$')
        return (Span){0};
    return (Span){colon + 1, login.start + login.length - (colon + 1)};
}

Span secret_in_login(const char *text)
{
    for (const char *word = next_word(text); *word; word = next_word(word + word_length(word))) {
        const char *login = string_after(word, "-u ") ?: string_after(word, "--user ");
        login = login ?: string_after(word, "--user=");
        Span password = login ? password_of(value_at(login)) : (Span){0};
        if (password.length)
            return password;
    }
    return (Span){0};
}

Span secret_by_prefix(const char *text)
{
    static const char *const prefixes[] = {
        "ghp_",  "gho_",  "ghs_",     "ghu_",     "ghr_", "github_pat_", "glpat-",
        "xoxb-", "xoxp-", "sk_live_", "pypi-AgE", "AKIA", "AIza",        "eyJ",
    };
    for (const char *word = next_word(text); *word; word = next_word(word + word_length(word))) {
        FOR_EACH_IN (const char *prefix, prefixes, COUNT_OF(prefixes)) {
            const char *rest = *word == *prefix ? string_after(word, prefix) : NULL;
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

Span secret_by_disorder(const char *text)
{
    for (const char *word = next_word(text); *word; word = next_word(word + word_length(word))) {
        size_t length = word_length(word);
        bool in_path = (word > text && word[-1] == '/') || word[length] == '/';
        if (!in_path && *word != '-' && looks_random(word, length))
            return (Span){word, length};
    }
    return (Span){0};
}

Span secret_in_operand(const char *option, const char *word)
{
    Span whole = {word, strlen(word)};
    if (*option != '-' || *word == '-' || *word == '$')
        return (Span){0};
    if (string_equal(option, "-u") || string_equal(option, "--user"))
        return password_of(whole);
    return !strchr(option, '=') && names_a_secret(option, strlen(option)) ? whole : (Span){0};
}
