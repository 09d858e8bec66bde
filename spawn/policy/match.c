#include "spawn/policy/match.h"

#include <fnmatch.h>
#include <limits.h>

#include "base/escape.h"
#include "base/path.h"
#include "base/text.h"
#include "bazel/names/label.h"

static const char *const finding_names[] = {
    "undeclared-read",        "missing-input",    "home-read",       "input-write",
    "write-denied",           "missing-output",   "dangling-output", "network-access",
    "probable-missing-input", "host-fallback",    "absent-input",    "undeclared-stat",
    "source-listing",         "config-discovery", "input-replaced",  "link-not-followed",
    "unowned-host-read",      "host-dependency",  "shared-rename",   "prefix-rule",
};

Strings rules_finding_names(void)
{
    return (Strings){(const char **)finding_names, COUNT_OF(finding_names)};
}

static bool word_allows(const PrefixRule__Word *word, const char *string)
{
    return strings_contain(word->alternatives, word->n_alternatives, string);
}

bool prefix_rule_names(const PrefixRule *rule, const char *program)
{
    return word_allows(rule->pattern[0], program) ||
           word_allows(rule->pattern[0], path_name(program));
}

bool prefix_rule_matches(const PrefixRule *rule, const Strings *command)
{
    if (command->count < rule->n_pattern || !prefix_rule_names(rule, command->items[0]))
        return false;
    for (size_t i = 1; i < rule->n_pattern; i++)
        if (!word_allows(rule->pattern[i], command->items[i]))
            return false;
    return true;
}

const char *rules_quote(Arena *arena, const char *string)
{
    bool printable = escape_for_display(arena, string) == string;
    Text text = text_new(arena);
    text_add_char(&text, '"');
    for (const unsigned char *at = (const unsigned char *)string; *at; at++) {
        if (*at == '"' || *at == '\\')
            text_printf(&text, "\\%c", *at);
        else if (!printable && (*at < ' ' || *at > '~'))
            text_printf(&text, "\\%03o", *at);
        else
            text_add_char(&text, *at);
    }
    text_add_char(&text, '"');
    return text.bytes;
}

const char *prefix_rule_pattern(Arena *arena, const PrefixRule *rule)
{
    Text text = text_new(arena);
    for (size_t i = 0; i < rule->n_pattern; i++) {
        const PrefixRule__Word *word = rule->pattern[i];
        bool nested = word->n_alternatives > 1;
        text_printf(&text, "%s%s", i ? ", " : "[", nested ? "[" : "");
        for (size_t j = 0; j < word->n_alternatives; j++)
            text_printf(&text, "%s%s", j ? ", " : "", rules_quote(arena, word->alternatives[j]));
        text_add(&text, nested ? "]" : "");
    }
    text_add_char(&text, ']');
    return text.bytes;
}

const char *rules_cite(Arena *arena, const char *file, uint32_t line, const char *verb,
                       const char *justification)
{
    return arena_printf(arena, "The rule at %s:%u %s%s%s", path_name(file), line, verb,
                        *justification ? ": " : ".", justification);
}

/* What follows the first component, or NULL if that is the last. */
static const char *next_component(const char *path)
{
    const char *slash = strchr(path, '/');
    return slash ? slash + 1 : NULL;
}

static bool is_recursive(const char *glob)
{
    return string_equal(glob, "**") || string_after(glob, "**/");
}

static bool copy_component(char *out, size_t size, const char *path)
{
    size_t length = strcspn(path, "/");
    if (length < size)
        *(char *)mempcpy(out, path, length) = '\0';
    return length < size;
}

static bool component_matches(const char *glob, const char *path)
{
    char pattern[PATH_MAX], name[PATH_MAX];
    return copy_component(pattern, sizeof(pattern), glob) &&
           copy_component(name, sizeof(name), path) && fnmatch(pattern, name, 0) == 0;
}

static char sort_of(const char *path)
{
    return *path == '/' || string_equal(path, "~") || string_after(path, "~/") ? *path : '.';
}

/* Only the last "**" need ever take more, so the time is at most the product of the lengths. */
static bool glob_matches(const char *glob, const char *path)
{
    const char *retry_glob = NULL, *retry_path = NULL;
    if (sort_of(glob) != sort_of(path))
        return false;
    while (path) {
        if (glob && is_recursive(glob)) {
            glob = retry_glob = next_component(glob);
            retry_path = path;
            if (!glob)
                return true;
        } else if (glob && component_matches(glob, path)) {
            glob = next_component(glob);
            path = next_component(path);
        } else if (retry_path) {
            glob = retry_glob;
            path = retry_path = next_component(retry_path);
        } else {
            return false;
        }
    }
    while (glob && is_recursive(glob))
        glob = next_component(glob);
    return !glob;
}

static bool any_glob_matches(const char *const *globs, size_t count, const Strings *paths)
{
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < paths->count; j++)
            if (glob_matches(globs[i], paths->items[j]))
                return true;
    return false;
}

bool path_rule_covers(const PathRule *rule, const Strings *spellings)
{
    return any_glob_matches(rule->globs, rule->n_globs, spellings) &&
           !any_glob_matches(rule->excludes, rule->n_excludes, spellings);
}

/* As on Bazel's command line, each pattern adds to or takes from those before it. */
static bool labels_match(Arena *arena, const PathRule *rule, const char *label)
{
    bool matches = rule->n_labels == 0 || rule->labels[0][0] == '-';
    for (size_t i = 0; i < rule->n_labels; i++) {
        bool negative = rule->labels[i][0] == '-';
        if (label_matches(arena, rule->labels[i] + negative, label))
            matches = !negative;
    }
    return matches;
}

static bool names_match(const char *const *globs, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (fnmatch(globs[i], name, 0) == 0)
            return true;
    return count == 0;
}

bool path_rule_concerns(Arena *arena, const PathRule *rule, const char *label, const char *mnemonic)
{
    return labels_match(arena, rule, label) &&
           names_match(rule->mnemonics, rule->n_mnemonics, mnemonic);
}

bool path_rule_selects(const PathRule *rule, const char *program, const char *finding_rule)
{
    return names_match(rule->programs, rule->n_programs, program) &&
           names_match(rule->rules, rule->n_rules, finding_rule);
}
