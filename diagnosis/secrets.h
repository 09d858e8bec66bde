/*
 * Finds credentials in a text by what stands around them, or by their own form. redact.h uses
 * these both to learn an action's secrets and to hide those that it could not have learnt.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *start;
    size_t length;
} Span;

/* Returns the first secret of its kind, or a zeroed Span. */
typedef Span SecretFinder(const char *text);

SecretFinder secret_after_name;  /* "TOKEN=x", "--password x", "Authorization: x" */
SecretFinder secret_in_url;      /* the password, or the user if there is no password */
SecretFinder secret_in_login;    /* curl's "-u USER:PASSWORD" */
SecretFinder secret_by_prefix;   /* a token of a well-known form, such as "ghp_..." */
SecretFinder secret_by_disorder; /* a long word of random letters and digits */

/* Whether the name of an environment variable says that its value is a secret. */
bool secret_is_variable(const char *name);

/* The secret in one word of a command, if `option`, the word before, says that it has one. */
Span secret_in_operand(const char *option, const char *word);
