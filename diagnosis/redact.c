#include "diagnosis/redact.h"

#include "base/text.h"
#include "diagnosis/access.h"
#include "diagnosis/layout.h"
#include "diagnosis/secrets.h"
#include "proto/codec/map.h"
#include "spawn/policy/finding_rules.h"

#define HIDDEN "***"

enum {
    SHORTEST_SECRET = 6, /* a shorter value would be found in too many other words */
    FRAGMENT = 12, /* so many bytes of a secret are hidden too, since it may be cut or split */
};

typedef LIST(Span) Spans;

typedef struct Secrets {
    const Record *record;
    Table values; /* from SHORTEST_SECRET bytes to the Spans that start with them */

    /* These are gathered only once something looks like a secret. */
    Table files;       /* those that were there before the action, by every name */
    Text public_names; /* what the checkout and the system show anyway, a name on each line */
    Table answers;     /* whether a word is among those */
} Secrets;

static void add_public(Secrets *secrets, const char *name)
{
    if (table_add(secrets->public_names.arena, &secrets->files, name))
        text_printf(&secrets->public_names, "%s\n", name);
}

/* An earlier command of a fetch may have put anything in the fetch's own folder. */
static bool is_public_place(const Layout *layout, const char *path)
{
    const Fetch *fetch = layout->record->action->fetch;
    Location location = layout_locate(layout, path);
    if (location.zone > ZONE_TREE)
        return path_is_of_system(path);
    return location.zone == ZONE_TREE &&
           !(fetch && path_beneath(location.name,
                                   exec_path_of_repository(layout->arena, fetch->repository)));
}

static void add_files_found(Arena *arena, Secrets *secrets)
{
    Layout layout = layout_of(arena, secrets->record);
    FOR_EACH_OF (const Access *access, secrets->record->trace, accesses) {
        const char *path = access_path(access);
        if (!access_found(access) || layout_is_new(&layout, path))
            continue;
        if (is_public_place(&layout, path))
            add_public(secrets, path);
        table_add(arena, &secrets->files, access->requested);
        table_add(arena, &secrets->files, layout_locate(&layout, access->requested).name);
    }
}

static const Secrets *with_names(const Redactor *redactor)
{
    Secrets *secrets = redactor->secrets;
    const Action *action = secrets->record->action;
    const Survey *survey = secrets->record->survey;
    if (secrets->public_names.bytes)
        return secrets;
    secrets->public_names = text_new(redactor->arena);
    FOR_EACH (const char *name,
              STRINGS(action->label, action->mnemonic, action->workspace, action->exec_root,
                      action->output_base, secrets->record->home))
        add_public(secrets, name);
    for (RuleId rule = 0; rule < RULE_COUNT; rule++)
        text_printf(&secrets->public_names, "%s\n", finding_rules[rule].name);
    FOR_EACH_OF (const Input *input, action, inputs)
        add_public(secrets, input->path);
    FOR_EACH_OF (const Output *output, action, outputs)
        add_public(secrets, output->path);
    for (size_t i = 0; survey && i < survey->n_twins; i++)
        add_public(secrets, survey->twins[i]->name);
    for (size_t i = 0; survey && i < survey->n_neighbours; i++)
        add_public(secrets, survey->neighbours[i]->name);
    add_files_found(redactor->arena, secrets);
    for (size_t i = 0; survey && i < survey->n_host_paths; i++)
        if (survey->host_paths[i]->exists)
            table_add(redactor->arena, &secrets->files, survey->host_paths[i]->path);
    return secrets;
}

/* GOOGLE_APPLICATION_CREDENTIALS, for one, holds a path, which findings must still show. */
static bool names_a_file(const Redactor *redactor, Span value)
{
    return table_find_bytes(&with_names(redactor)->files, value.start, value.length);
}

static bool is_public(const Redactor *redactor, Span word)
{
    const Text *names = &with_names(redactor)->public_names;
    bool added;
    TableEntry *answer = table_insert_bytes(redactor->arena, &redactor->secrets->answers,
                                            word.start, word.length, &added);
    if (added)
        answer->number = memmem(names->bytes, names->length, word.start, word.length) != NULL;
    return answer->number;
}

static void add_value(const Redactor *redactor, Span value)
{
    Arena *arena = redactor->arena;
    const char *start = arena_bytes(arena, value.start, SHORTEST_SECRET);
    Spans *spans = table_obtain(arena, &redactor->secrets->values, start, sizeof(Spans));
    FOR_EACH (const Span *span, *spans)
        if (span->length == value.length && memcmp(span->start, value.start, value.length) == 0)
            return;
    LIST_ADD(arena, spans, value);
}

static void learn(const Redactor *redactor, Span value)
{
    if (value.length < SHORTEST_SECRET || names_a_file(redactor, value))
        return;
    add_value(redactor, value);
    /* A fragment with a slash in it may be folders that other paths share. */
    for (size_t at = 0; at + FRAGMENT <= value.length; at++)
        if (!memchr(value.start + at, '/', FRAGMENT))
            add_value(redactor, (Span){value.start + at, FRAGMENT});
}

static void learn_from_command(const Redactor *redactor, const char *const *words, size_t count)
{
    static SecretFinder *const finders[] = {secret_after_name, secret_in_url, secret_in_login};
    for (size_t i = 0; i < count; i++) {
        FOR_EACH_IN (SecretFinder *find, finders, COUNT_OF(finders))
            for (Span value = find(words[i]); value.length;
                 value = find(value.start + value.length))
                learn(redactor, value);
        learn(redactor, secret_in_operand(i ? words[i - 1] : "", words[i]));
    }
}

Redactor redactor_of(Arena *arena, const Record *record)
{
    Redactor redactor = {arena, ARENA_NEW(arena, Secrets)};
    redactor.secrets->record = record;
    const Action *action = record->action;
    FOR_EACH_OF (const Action__EnvEntry *variable, action, env) {
        if (secret_is_variable(variable->key))
            learn(&redactor, (Span){variable->value, strlen(variable->value)});
        learn_from_command(&redactor, &variable->value, 1);
    }
    learn_from_command(&redactor, action->args, action->n_args);
    FOR_EACH_OF (const Process *process, record->trace, processes)
        learn_from_command(&redactor, process->args, process->n_args);
    return redactor;
}

/* The first stretch of the text that known values cover. */
static Span find_value(const Secrets *secrets, const char *text)
{
    const char *start = NULL, *end = text;
    for (const char *at = text; secrets->values.count && (!start || at <= end); at++) {
        if (strnlen(at, SHORTEST_SECRET) < SHORTEST_SECRET)
            break;
        const TableEntry *entry = table_find_bytes(&secrets->values, at, SHORTEST_SECRET);
        const Spans *spans = entry ? entry->value : &(Spans){0};
        FOR_EACH (const Span *value, *spans) {
            if (at + value->length > end && strncmp(at, value->start, value->length) == 0) {
                start = start ?: at;
                end = at + value->length;
            }
        }
    }
    return start ? (Span){start, end - start} : (Span){0};
}

typedef bool Exemption(const Redactor *redactor, Span found);

/* Hides what `find` finds, or the known values if that is NULL. `spared` may be NULL too. */
static const char *hide(const Redactor *redactor, const char *text, SecretFinder *find,
                        Exemption *spared)
{
    Text out = {0};
    const char *rest = text;
    for (Span found = {text, 0};;) {
        const char *from = found.start + found.length;
        found = find ? find(from) : find_value(redactor->secrets, from);
        if (!found.length)
            break;
        if (spared && spared(redactor, found))
            continue;
        out = out.bytes ? out : text_new(redactor->arena);
        text_add_bytes(&out, rest, found.start - rest);
        text_add(&out, HIDDEN);
        rest = found.start + found.length;
    }
    if (!out.bytes)
        return text;
    text_add(&out, rest);
    return out.bytes;
}

const char *redactor_apply(const Redactor *redactor, const char *text)
{
    text = hide(redactor, text, NULL, is_public);
    text = hide(redactor, text, secret_in_url, NULL);
    return hide(redactor, text, secret_by_prefix, is_public);
}

static const char *apply_to_string(const void *redactor, const char *text)
{
    return redactor_apply(redactor, text);
}

void *redactor_apply_to_message(const Redactor *redactor, const void *message)
{
    return message_map_strings(redactor->arena, message, apply_to_string, redactor);
}

static const char *hide_in_command(const Redactor *redactor, const char *text)
{
    static SecretFinder *const finders[] = {secret_in_url, secret_by_prefix, secret_after_name,
                                            secret_in_login, secret_by_disorder};
    text = hide(redactor, text, NULL, names_a_file);
    FOR_EACH_IN (SecretFinder *finder, finders, COUNT_OF(finders))
        text = hide(redactor, text, finder, names_a_file);
    return text;
}

const char *redact_text(Arena *arena, const Record *record, const char *text)
{
    Redactor redactor = redactor_of(arena, record);
    return hide_in_command(&redactor, text);
}

Strings redact_arguments(Arena *arena, const Record *record, const char *const *words, size_t count)
{
    Redactor redactor = redactor_of(arena, record);
    Strings shown = {0};
    for (size_t i = 0; i < count; i++) {
        const char *word = words[i];
        Span secret = secret_in_operand(i ? words[i - 1] : "", word);
        if (secret.length && !names_a_file(&redactor, secret))
            word = arena_printf(arena, "%.*s" HIDDEN, (int)(secret.start - word), word);
        strings_add(arena, &shown, hide_in_command(&redactor, word));
    }
    return shown;
}
