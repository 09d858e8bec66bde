/* The calls that add rules: their examples, and warnings of rules that cover too much. */
#include "base/escape.h"
#include "proto/codec/message.h"
#include "spawn/policy/arguments.h"
#include "spawn/policy/calls.h"
#include "spawn/policy/command/script.h"
#include "spawn/policy/match.h"

static const char *const example_lists[] = {"not_match", "match"}; /* by whether it must match */

static void warn(Layers *layers, Position position, const char *sentence)
{
    strings_addf(layers->arena, &layers->warnings, "%s:%u:%u: warning: %s", position.file,
                 position.line, position.column, sentence);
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
    else if (value_strings(arena, value, "pattern", &words, error) < 0)
        return -1;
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
    FIELD_ADD(arena, rule, pattern, word);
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
        if (value_strings(arena, example, "an example", out, error) < 0)
            return -1;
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
        FOR_EACH_OF (const char *alternative, rule->pattern[i], alternatives)
            option |= alternative[0] == '-';
        if (!option)
            return NULL;
    }
    FOR_EACH_OF (const char *alternative, rule->pattern[0], alternatives)
        if (script_is_shell(alternative))
            return alternative;
    return NULL;
}

int call_prefix_rule(Layers *layers, const PolicyCall *call, Error *error)
{
    Arena *arena = layers->arena;
    PrefixRule *rule = arguments_read(arena, call, &prefix_rule__descriptor, error);
    const Value *pattern = argument_find(call, "pattern");
    if (!rule || read_pattern(arena, pattern, rule, error) < 0 ||
        check_commands(arena, call, rule, true, error) < 0 ||
        check_commands(arena, call, rule, false, error) < 0)
        return -1;
    rule->layer = layers->layer;
    rule->file = call->position.file;
    rule->line = call->position.line;
    FIELD_ADD(arena, layers->rules, prefix_rules, rule);

    const char *shell = whole_shell(rule);
    if (shell)
        warn(layers, pattern->position,
             arena_printf(arena, "this rule covers a whole shell, and so all that %s can run",
                          shell));
    return 0;
}

static int check_paths(Arena *arena, const PolicyCall *call, const PathRule *rule, bool must_match,
                       Error *error)
{
    const Value *examples = argument_find(call, example_lists[must_match]);
    Strings paths = {0};
    if (examples && value_strings(arena, examples, example_lists[must_match], &paths, error) < 0)
        return -1;
    for (size_t i = 0; examples && i < paths.count; i++) {
        bool covered = path_rule_covers(rule, &(Strings){&paths.items[i], 1});
        if (check_example(&examples->items[i], paths.items[i], covered, must_match, error) < 0)
            return -1;
    }
    return 0;
}

/* In a stored rule an empty list narrows nothing, which is the reverse of what its author wrote. */
static int refuse_empty_selectors(const PolicyCall *call, Error *error)
{
    for (const Argument *each = call->arguments; each < call->arguments + call->count; each++)
        if (each->value.kind == VALUE_LIST && !each->value.count &&
            !STRING_AMONG(each->name, example_lists))
            return syntax_fail(error, each->value.position,
                               "%s is empty, so the rule would match nothing", each->name);
    return 0;
}

int call_path_rule(Layers *layers, const PolicyCall *call, Error *error)
{
    Arena *arena = layers->arena;
    PathRule *rule = arguments_read(arena, call, &path_rule__descriptor, error);
    if (!rule || refuse_empty_selectors(call, error) < 0 ||
        check_paths(arena, call, rule, true, error) < 0 ||
        check_paths(arena, call, rule, false, error) < 0)
        return -1;
    rule->file = call->position.file;
    rule->line = call->position.line;
    FIELD_ADD(arena, layers->rules, path_rules, rule);

    FOR_EACH_OF (const char *glob, rule, globs)
        if (string_after(glob, "/**") && !glob[strspn(glob, "/*")])
            warn(layers, argument_find(call, "glob")->position,
                 arena_printf(arena, "this rule covers %s, which is every path of the host", glob));
    return 0;
}

int call_untraced_rule(Layers *layers, const PolicyCall *call, Error *error)
{
    UntracedRule *rule = arguments_read(layers->arena, call, &untraced_rule__descriptor, error);
    if (!rule || refuse_empty_selectors(call, error) < 0)
        return -1;
    if (!rule->n_labels && !rule->n_mnemonics)
        return syntax_fail(error, call->position, "untraced_rule() needs a label or a mnemonic");
    if (!rule->justification[strspn(rule->justification, " \t\n")])
        return syntax_fail(error, argument_find(call, "justification")->position,
                           "the justification is empty; say why these actions may go untraced");
    FIELD_ADD(layers->arena, layers->rules, untraced_rules, rule);
    return 0;
}
