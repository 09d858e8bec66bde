/* The calls that add rules: their examples, and warnings of rules that cover too much. */
#include "base/escape.h"
#include "spawn/policy/calls.h"
#include "spawn/policy/command/script.h"
#include "spawn/policy/match.h"

static void warn(Layers *layers, Position position, const char *sentence)
{
    strings_addf(layers->arena, &layers->warnings, "%s:%u:%u: warning: %s", position.file,
                 position.line, position.column, sentence);
}

/* `list` is "match" or "not_match". */
static void check_example(Mistakes *mistakes, const char *list, Position at, const char *shown,
                          bool matches)
{
    if (matches != string_equal(list, "match"))
        mistake_at(mistakes, at, "the %s example `%.200s` %s this rule", list, shown,
                   matches ? "matches" : "does not match");
}

static PrefixRule__Word *read_word(Mistakes *mistakes, const Value *value, bool first)
{
    Strings words = {0};
    if (value->kind == VALUE_STRING)
        strings_add(mistakes->arena, &words, value->string);
    else
        words = value_strings(mistakes, value, "pattern");
    if (words.count == 0)
        mistake_at(mistakes, value->position, "this list of alternatives is empty");
    FOR_EACH (const char *text, words) {
        if (first && !*text)
            mistake_at(mistakes, value->position, "the pattern's program is empty");
        if (first && text[strcspn(text, " /")] == ' ')
            mistake_at(mistakes, value->position,
                       "\"%.200s\" has a space; give each word a string of its own", text);
    }
    PrefixRule__Word *word = message_new(mistakes->arena, &prefix_rule__word__descriptor);
    FIELD_SET(word, alternatives, words);
    return word;
}

static void check_commands(Mistakes *mistakes, const PolicyCall *call, const PrefixRule *rule,
                           const char *list)
{
    const Value *examples = argument_find(call, list);
    if (!examples)
        return;
    value_expect(mistakes, examples, VALUE_LIST, list);
    FOR_EACH (const Value *example, *examples) {
        Strings command = {0};
        if (example->kind != VALUE_STRING)
            command = value_strings(mistakes, example, "an example");
        else if (!script_split_words(mistakes->arena, example->string, &command))
            mistake_at(mistakes, example->position, "this example has a quote that is not closed");
        if (!command.count)
            mistake_at(mistakes, example->position, "this example is empty");
        if (mistakes->first)
            return;
        check_example(mistakes, list, example->position, escape_command(mistakes->arena, command),
                      prefix_rule_matches(rule, &command));
    }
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

void call_prefix_rule(Layers *layers, const PolicyCall *call)
{
    Arena *arena = layers->arena;
    Mistakes *mistakes = &layers->mistakes;
    PrefixRule *rule = arguments_read(mistakes, call, &prefix_rule__descriptor);
    const Value *pattern = argument_find(call, "pattern");
    value_expect(mistakes, pattern, VALUE_LIST, "pattern");
    if (pattern->count == 0) {
        mistake_at(mistakes, pattern->position, "pattern is empty");
        return;
    }
    FOR_EACH (const Value *word, *pattern)
        FIELD_ADD(arena, rule, pattern, read_word(mistakes, word, word == pattern->items));
    check_commands(mistakes, call, rule, "match");
    check_commands(mistakes, call, rule, "not_match");
    rule->layer = layers->layer;
    rule->file = call->position.file;
    rule->line = call->position.line;
    FIELD_ADD(arena, layers->rules, prefix_rules, rule);

    const char *shell = whole_shell(rule);
    if (shell)
        warn(layers, pattern->position,
             arena_printf(arena, "this rule covers a whole shell, and so all that %s can run",
                          shell));
}

static void check_paths(Mistakes *mistakes, const PolicyCall *call, const PathRule *rule,
                        const char *list)
{
    const Value *examples = argument_find(call, list);
    if (!examples)
        return;
    value_strings(mistakes, examples, list);
    FOR_EACH (const Value *example, *examples)
        check_example(mistakes, list, example->position, example->string,
                      path_rule_covers(rule, &STRINGS(example->string)));
}

/* In a stored rule an empty list narrows nothing, which is the reverse of what its author wrote. */
static void refuse_empty_selectors(Mistakes *mistakes, const PolicyCall *call)
{
    FOR_EACH (const Argument *argument, call->arguments)
        if (argument->value.kind == VALUE_LIST && !argument->value.count &&
            !strings_contain(STRINGS("match", "not_match"), argument->name))
            mistake_at(mistakes, argument->value.position,
                       "%s is empty, so the rule would match nothing", argument->name);
}

void call_path_rule(Layers *layers, const PolicyCall *call)
{
    Arena *arena = layers->arena;
    PathRule *rule = arguments_read(&layers->mistakes, call, &path_rule__descriptor);
    refuse_empty_selectors(&layers->mistakes, call);
    check_paths(&layers->mistakes, call, rule, "match");
    check_paths(&layers->mistakes, call, rule, "not_match");
    rule->file = call->position.file;
    rule->line = call->position.line;
    FIELD_ADD(arena, layers->rules, path_rules, rule);

    FOR_EACH_OF (const char *glob, rule, globs)
        if (string_after(glob, "/**") && !glob[strspn(glob, "/*")])
            warn(layers, argument_find(call, "glob")->position,
                 arena_printf(arena, "this rule covers %s, which is every path of the host", glob));
}

void call_untraced_rule(Layers *layers, const PolicyCall *call)
{
    Mistakes *mistakes = &layers->mistakes;
    UntracedRule *rule = arguments_read(mistakes, call, &untraced_rule__descriptor);
    refuse_empty_selectors(mistakes, call);
    if (!rule->n_labels && !rule->n_mnemonics)
        mistake_at(mistakes, call->position, "untraced_rule() needs a label or a mnemonic");
    if (!rule->justification[strspn(rule->justification, " \t\n")])
        mistake_at(mistakes, argument_find(call, "justification")->position,
                   "the justification is empty; say why these actions may go untraced");
    FIELD_ADD(layers->arena, layers->rules, untraced_rules, rule);
}
