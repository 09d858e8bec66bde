/* prefix_rule() and path_rule(): their arguments, their examples, and rules that cover too much. */
#include "base/escape.h"
#include "base/path.h"
#include "bazel/names/label.h"
#include "proto/codec/message.h"
#include "spawn/policy/calls.h"
#include "spawn/policy/command/script.h"
#include "spawn/policy/finding_rules.h"
#include "spawn/policy/match.h"
#include "spawn/policy/syntax/arguments.h"

static const char *const example_lists[] = {"not_match", "match"}; /* by whether it must match */

static void warn(Layers *layers, Position position, const char *sentence)
{
    strings_add(layers->arena, &layers->warnings,
                arena_printf(layers->arena, "%s:%u:%u: warning: %s", position.file, position.line,
                             position.column, sentence));
}

/* The value of the `decision` argument in this enum, whose default is 0; -1 on failure. */
static int read_decision(Arena *arena, const PolicyCall *call, const ProtobufCEnumDescriptor *type,
                         Error *error)
{
    Strings choices = enum_choices(arena, type);
    const char *word = choices.items[0];
    if (argument_choice(arena, call, "decision", &choices, &word, error) < 0)
        return -1;
    return message_enum_value(type, word);
}

static int check_example(const Value *example, const char *shown, bool matches, bool must_match,
                         Error *error)
{
    if (matches == must_match)
        return 0;
    return syntax_fail(error, example->position, "the %s example `%.200s` %s this rule",
                       example_lists[must_match], shown, matches ? "matches" : "does not match");
}

static int read_word(Arena *arena, const Value *value, bool first, PrefixRule *rule, Error *error)
{
    Strings words = {0};
    if (value->kind == VALUE_STRING)
        strings_add(arena, &words, value->string);
    else if (value_expect_strings(value, "pattern", error) < 0)
        return -1;
    else
        words = value_strings(arena, value);
    if (words.count == 0)
        return syntax_fail(error, value->position, "this list of alternatives is empty");
    for (size_t i = 0; first && i < words.count; i++) {
        const char *program = words.items[i];
        if (!*program)
            return syntax_fail(error, value->position, "the pattern's program is empty");
        if (program[strcspn(program, " /")] == ' ')
            return syntax_fail(error, value->position,
                               "\"%.200s\" has a space; give each word a string of its own",
                               program);
    }
    PrefixRule__Word *word = message_new(arena, &prefix_rule__word__descriptor);
    word->alternatives = words.items;
    word->n_alternatives = words.count;
    ARENA_PUSH(arena, rule->pattern, rule->n_pattern, word);
    return 0;
}

static int read_pattern(Arena *arena, const Value *pattern, PrefixRule *rule, Error *error)
{
    if (value_expect(pattern, VALUE_LIST, "pattern", error) < 0)
        return -1;
    if (pattern->count == 0)
        return syntax_fail(error, pattern->position, "pattern is empty");
    for (size_t i = 0; i < pattern->count; i++)
        if (read_word(arena, &pattern->items[i], i == 0, rule, error) < 0)
            return -1;
    return 0;
}

static int read_command(Arena *arena, const Value *example, Strings *out, Error *error)
{
    if (example->kind != VALUE_STRING) {
        if (value_expect_strings(example, "an example", error) < 0)
            return -1;
        *out = value_strings(arena, example);
    } else if (!script_split_words(arena, example->string, out)) {
        return syntax_fail(error, example->position, "this example has a quote that is not closed");
    }
    return out->count ? 0 : syntax_fail(error, example->position, "this example is empty");
}

static int check_commands(Arena *arena, const PolicyCall *call, const PrefixRule *rule,
                          bool must_match, Error *error)
{
    const Value *examples = argument_find(call, example_lists[must_match]);
    if (examples && value_expect(examples, VALUE_LIST, example_lists[must_match], error) < 0)
        return -1;
    for (size_t i = 0; examples && i < examples->count; i++) {
        Strings command = {0};
        if (read_command(arena, &examples->items[i], &command, error) < 0 ||
            check_example(&examples->items[i], escape_command(arena, command.items, command.count),
                          prefix_rule_matches(rule, &command), must_match, error) < 0)
            return -1;
    }
    return 0;
}

/* The shell whose every script the rule matches, because it names nothing but options; or NULL. */
static const char *whole_shell(const PrefixRule *rule)
{
    for (size_t i = 1; i < rule->n_pattern; i++) {
        bool option = false;
        for (size_t j = 0; j < rule->pattern[i]->n_alternatives; j++)
            option |= rule->pattern[i]->alternatives[j][0] == '-';
        if (!option)
            return NULL;
    }
    for (size_t i = 0; i < rule->pattern[0]->n_alternatives; i++)
        if (script_is_shell(rule->pattern[0]->alternatives[i]))
            return rule->pattern[0]->alternatives[i];
    return NULL;
}

int call_prefix_rule(Layers *layers, const PolicyCall *call, const char *layer, Error *error)
{
    Arena *arena = layers->arena;
    PrefixRule *rule = message_new(arena, &prefix_rule__descriptor);
    const Value *pattern = argument_find(call, "pattern");
    int decision = read_decision(arena, call, &ruling__decision__descriptor, error);
    if (decision < 0 || read_pattern(arena, pattern, rule, error) < 0 ||
        argument_string(call, "justification", &rule->justification, error) < 0 ||
        argument_string(call, "profile", &rule->profile, error) < 0 ||
        calls_use_profile(layers, call, "profile", (ProfileUse){.use = USE_FOR_RULE}, error) < 0 ||
        check_commands(arena, call, rule, true, error) < 0 ||
        check_commands(arena, call, rule, false, error) < 0)
        return -1;
    rule->decision = decision;
    rule->layer = layer;
    rule->file = call->position.file;
    rule->line = call->position.line;
    ARENA_PUSH(arena, layers->rules->prefix_rules, layers->rules->n_prefix_rules, rule);

    const char *shell = whole_shell(rule);
    if (shell)
        warn(layers, pattern->position,
             arena_printf(arena, "this rule covers a whole shell, and so all that %s can run",
                          shell));
    return 0;
}

int calls_check_glob(Arena *arena, const Value *value, Error *error)
{
    const char *glob = value->string, *normal = path_normalize(arena, glob);
    if (!*normal)
        return syntax_fail(error, value->position, "this glob is empty; \"**\" is the workspace");
    if (*glob == '$' || *glob == '%')
        return syntax_fail(error, value->position,
                           "a glob is not expanded; it starts at the workspace, at ~/ or at /");
    if (!string_equal(glob, normal))
        return syntax_fail(error, value->position,
                           "no path is spelt as this glob is; did you mean \"%.200s%s\"?", normal,
                           string_ends_with(glob, "/") ? "/**" : "");
    for (const char *stars = glob; (stars = strstr(stars, "**")); stars += 2)
        if ((stars > glob && stars[-1] != '/') || (stars[2] && stars[2] != '/'))
            return syntax_fail(error, value->position,
                               "** must stand alone between slashes, as in \"a/**/*.h\"");
    return 0;
}

int calls_check_label(Arena *arena, const Value *value, Error *error)
{
    const char *pattern = string_after(value->string, "-") ?: value->string;
    if (label_parse(arena, pattern, &(Label){0}))
        return 0;
    return syntax_fail(error, value->position,
                       "\"%.200s\" is no target pattern, such as //pkg:name or //pkg/...", pattern);
}

static int check_program(Arena *arena, const Value *value, Error *error)
{
    (void)arena;
    if (!strchr(value->string, '/'))
        return 0;
    return syntax_fail(error, value->position, "program takes a name; did you mean \"%.200s\"?",
                       path_name(value->string));
}

static int check_finding_rule(Arena *arena, const Value *value, Error *error)
{
    Strings names = finding_rules_selectable(arena);
    return choice_check(arena, "finding rule", value->string, &names, value->position, error);
}

static int read_selectors(Arena *arena, const PolicyCall *call, PathRule *rule, Error *error)
{
    const struct {
        const char *name;
        StringCheck *check;
        const char ***items;
        size_t *count;
    } selectors[] = {
        {"glob", calls_check_glob, &rule->globs, &rule->n_globs},
        {"exclude", calls_check_glob, &rule->excludes, &rule->n_excludes},
        {"label", calls_check_label, &rule->labels, &rule->n_labels},
        {"mnemonic", NULL, &rule->mnemonics, &rule->n_mnemonics},
        {"program", check_program, &rule->programs, &rule->n_programs},
        {"rule", check_finding_rule, &rule->rules, &rule->n_rules},
    };
    for (size_t i = 0; i < COUNT_OF(selectors); i++) {
        const Value *list = argument_one_or_more(arena, call, selectors[i].name, error);
        if (!list)
            return -1;
        for (size_t j = 0; selectors[i].check && j < list->count; j++)
            if (selectors[i].check(arena, &list->items[j], error) < 0)
                return -1;
        *selectors[i].items = value_strings(arena, list).items;
        *selectors[i].count = list->count;
    }
    return 0;
}

static int check_paths(const PolicyCall *call, const PathRule *rule, bool must_match, Error *error)
{
    const Value *examples = argument_list(call, example_lists[must_match], error);
    for (size_t i = 0; examples && i < examples->count; i++) {
        const Value *path = &examples->items[i];
        Strings spellings = {(const char *[]){path->string}, 1};
        if (check_example(path, path->string, path_rule_covers(rule, &spellings), must_match,
                          error) < 0)
            return -1;
    }
    return examples ? 0 : -1;
}

int call_path_rule(Layers *layers, const PolicyCall *call, const char *layer, Error *error)
{
    (void)layer;
    Arena *arena = layers->arena;
    PathRule *rule = message_new(arena, &path_rule__descriptor);
    int decision = read_decision(arena, call, &path_rule__decision__descriptor, error);
    if (decision < 0 || read_selectors(arena, call, rule, error) < 0 ||
        argument_string(call, "justification", &rule->justification, error) < 0 ||
        check_paths(call, rule, true, error) < 0 || check_paths(call, rule, false, error) < 0)
        return -1;
    rule->decision = decision;
    rule->file = call->position.file;
    rule->line = call->position.line;
    ARENA_PUSH(arena, layers->rules->path_rules, layers->rules->n_path_rules, rule);

    for (size_t i = 0; i < rule->n_globs; i++) {
        const char *glob = rule->globs[i];
        if (string_after(glob, "/**") && !glob[strspn(glob, "/*")])
            warn(layers, argument_find(call, "glob")->position,
                 arena_printf(arena, "this rule covers %s, which is every path of the host", glob));
    }
    return 0;
}
