#include "spawn/policy/match.h"

#include "base/escape.h"
#include "base/path.h"
#include "base/text.h"
#include "bazel/names/label.h"
#include "spawn/policy/glob.h"

bool prefix_rule_names(const PrefixRule *rule, const char *program)
{
    return FIELD_HAS(rule->pattern[0], alternatives, program) ||
           FIELD_HAS(rule->pattern[0], alternatives, path_name(program));
}

bool prefix_rule_matches(const PrefixRule *rule, const Strings *command)
{
    if (command->count < rule->n_pattern || !prefix_rule_names(rule, command->items[0]))
        return false;
    for (size_t i = 1; i < rule->n_pattern; i++)
        if (!FIELD_HAS(rule->pattern[i], alternatives, command->items[i]))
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

static char sort_of(const char *path)
{
    return *path == '/' || string_equal(path, "~") || string_after(path, "~/") ? *path : '.';
}

static bool any_glob_matches(Strings globs, const Strings *paths)
{
    FOR_EACH (const char *glob, globs)
        FOR_EACH (const char *path, *paths)
            if (sort_of(glob) == sort_of(path) && glob_matches(glob, path))
                return true;
    return false;
}

bool path_rule_covers(const PathRule *rule, const Strings *spellings)
{
    return any_glob_matches(STRINGS_OF(rule, globs), spellings) &&
           !any_glob_matches(STRINGS_OF(rule, excludes), spellings);
}

/* As on Bazel's command line, each pattern adds to or takes from those before it. */
static bool labels_match(Arena *arena, Strings patterns, const char *label)
{
    bool matches = !patterns.count || patterns.items[0][0] == '-';
    FOR_EACH (const char *pattern, patterns) {
        bool negative = pattern[0] == '-';
        if (label_matches(arena, pattern + negative, label))
            matches = !negative;
    }
    return matches;
}

static bool names_match(Strings globs, const char *name)
{
    return !globs.count || globs_match_name(globs, name);
}

bool path_rule_concerns(Arena *arena, const PathRule *rule, const char *label, const char *mnemonic)
{
    return labels_match(arena, STRINGS_OF(rule, labels), label) &&
           names_match(STRINGS_OF(rule, mnemonics), mnemonic);
}

bool path_rule_selects(const PathRule *rule, const char *program, const char *finding_rule)
{
    return names_match(STRINGS_OF(rule, programs), program) &&
           names_match(STRINGS_OF(rule, rules), finding_rule);
}

const UntracedRule *untraced_rule_find(Arena *arena, const Rules *rules, const char *label,
                                       const char *mnemonic)
{
    for (size_t i = rules ? rules->n_untraced_rules : 0; i-- > 0;) {
        const UntracedRule *rule = rules->untraced_rules[i];
        if (labels_match(arena, STRINGS_OF(rule, labels), label) &&
            names_match(STRINGS_OF(rule, mnemonics), mnemonic))
            return rule;
    }
    return NULL;
}
