#include "spawn/policy/command/ruling.h"

#include <sys/param.h>

#include "base/escape.h"
#include "base/path.h"
#include "base/table.h"
#include "proto/codec/message.h"
#include "spawn/policy/command/script.h"
#include "spawn/policy/match.h"

enum {
    DEEPEST_SCRIPT = 8,
    LONGEST_QUOTATION = 200,
};

typedef struct {
    Arena *arena;
    const Rules *rules;
    const char *workspace;
    Judgement judgement;
    Table said; /* notes and matches, so that a long script repeats neither */
} Judge;

/* Programs and built-in commands whose job is to run what their arguments name. */
static const char *const launchers[] = {
    ".",     "builtin", "command", "doas",   "env",  "eval",    "exec", "ionice", "nice",
    "nohup", "setsid",  "source",  "stdbuf", "sudo", "timeout", "time", "trap",   "xargs",
};

static void note(Judge *judge, const char *sentence)
{
    Ruling *ruling = judge->judgement.ruling;
    if (table_add(judge->arena, &judge->said, sentence))
        ARENA_PUSH(judge->arena, ruling->notes, ruling->n_notes, sentence);
}

static const char *quote(Judge *judge, const Strings *command)
{
    const char *line = escape_command(judge->arena, command->items, command->count);
    return arena_printf(judge->arena, "`%.*s%s`", LONGEST_QUOTATION, line,
                        strlen(line) > LONGEST_QUOTATION ? "..." : "");
}

static void record_match(Judge *judge, const PrefixRule *rule, const Strings *command)
{
    Arena *arena = judge->arena;
    Ruling *ruling = judge->judgement.ruling;
    const char *words = escape_command(arena, command->items, rule->n_pattern);
    if (!table_add(arena, &judge->said, arena_printf(arena, "%p %s", (const void *)rule, words)))
        return;
    MatchedRule *match = message_new(arena, &matched_rule__descriptor);
    match->pattern = prefix_rule_pattern(arena, rule);
    match->decision = rule->decision;
    match->profile = rule->profile;
    match->justification = rule->justification;
    match->layer = rule->layer;
    match->file = rule->file;
    match->line = rule->line;
    match->matched_prefix = command->items;
    match->n_matched_prefix = rule->n_pattern;
    ARENA_PUSH(arena, ruling->matched_rules, ruling->n_matched_rules, match);
    ruling->decision = MAX(ruling->decision, rule->decision);
}

/* An earlier command, confined to the workspace, could have put any program there by that name. */
static bool may_be_impostor(const Judge *judge, const char *program)
{
    if (*program != '/')
        return strchr(program, '/') != NULL;
    return !string_equal(judge->workspace, "/") &&
           path_beneath(path_normalize(judge->arena, program), judge->workspace);
}

const char *ruling_unapplied(Arena *arena, const PrefixRule *rule, const char *reason)
{
    return arena_printf(arena, "profile \"%s\" (%s:%u) was not applied: %s", rule->profile,
                        rule->file, rule->line, reason);
}

static void note_impostor(Judge *judge, const PrefixRule *rule, const char *program)
{
    const char *reason = arena_printf(
        judge->arena, "%s is a relative path or in the workspace, and no pattern spells it so",
        program);
    note(judge, ruling_unapplied(judge->arena, rule, reason));
}

/* Of the rules that name a profile: the strictest, then the longest, then the last. */
static bool outranks(const PrefixRule *later, const PrefixRule *earlier)
{
    if (!earlier || later->decision != earlier->decision)
        return !earlier || later->decision > earlier->decision;
    return later->n_pattern >= earlier->n_pattern;
}

static const PrefixRule *match_rules(Judge *judge, const Strings *command)
{
    const PrefixRule *chosen = NULL;
    const char *program = command->items[0];
    for (size_t i = 0; i < judge->rules->n_prefix_rules; i++) {
        const PrefixRule *rule = judge->rules->prefix_rules[i];
        if (!prefix_rule_matches(rule, command))
            continue;
        record_match(judge, rule, command);
        if (!*rule->profile)
            continue;
        const PrefixRule__Word *first = rule->pattern[0];
        if (may_be_impostor(judge, program) &&
            !strings_contain(first->alternatives, first->n_alternatives, program))
            note_impostor(judge, rule, program);
        else if (outranks(rule, chosen))
            chosen = rule;
    }
    return chosen;
}

/* Says which rules are for a program that the text mentions, in a place that cannot be judged. */
static void note_unjudged(Judge *judge, const char *text, const char *reason)
{
    Arena *arena = judge->arena;
    Strings words = script_words(arena, text);
    strings_sort_unique(&words);
    for (size_t i = 0; i < judge->rules->n_prefix_rules; i++) {
        const PrefixRule *rule = judge->rules->prefix_rules[i];
        size_t j = 0;
        while (j < words.count && !prefix_rule_names(rule, words.items[j]))
            j++;
        if (j < words.count)
            note(judge,
                 arena_printf(arena, "the rule for %s (%s:%u) could not apply: %s",
                              prefix_rule_pattern(arena, rule), rule->file, rule->line, reason));
    }
    judge->judgement.aside = arena_printf(arena, "prefix rules could not apply: %s", reason);
}

static const PrefixRule *judge_command(Judge *judge, const Strings *command, int depth);

/* The rule that gives every part one profile, or NULL. */
static const PrefixRule *judge_parts(Judge *judge, const Script *script, int depth)
{
    const PrefixRule **chosen = ARENA_ARRAY(judge->arena, const PrefixRule *, script->count);
    const PrefixRule *wanted = NULL;
    for (size_t i = 0; i < script->count; i++) {
        chosen[i] = judge_command(judge, &script->commands[i], depth);
        wanted = wanted ?: chosen[i];
    }
    for (size_t i = 0; wanted && i < script->count; i++) {
        if (chosen[i] && string_equal(chosen[i]->profile, wanted->profile))
            continue;
        const char *instead =
            chosen[i] ? arena_printf(judge->arena, "resolves to \"%s\"", chosen[i]->profile)
                      : "does not resolve to it";
        const char *reason = arena_printf(judge->arena, "the part %s %s",
                                          quote(judge, &script->commands[i]), instead);
        note(judge, ruling_unapplied(judge->arena, wanted, reason));
        return NULL;
    }
    return wanted;
}

static const PrefixRule *judge_script(Judge *judge, const char *shell, const char *text, int depth)
{
    Script script = {.obstacle = "shells nested too deep"};
    if (depth < DEEPEST_SCRIPT)
        script = script_split(judge->arena, text);
    if (script.obstacle) {
        note_unjudged(judge, text,
                      arena_printf(judge->arena, "the script is not plain commands; it has %s",
                                   script.obstacle));
        return NULL;
    }
    const PrefixRule *chosen = judge_parts(judge, &script, depth + 1);
    if (!chosen || !may_be_impostor(judge, shell))
        return chosen;
    note_impostor(judge, chosen, shell);
    return NULL;
}

/* Records what matches, and returns the rule that gives this command its profile, or NULL. */
static const PrefixRule *judge_command(Judge *judge, const Strings *command, int depth)
{
    const PrefixRule *chosen = match_rules(judge, command);
    const char *program = command->items[0], *script = script_of(command);
    if (script)
        return judge_script(judge, program, script, depth) ?: chosen;
    if (script_is_shell(program) ||
        strings_contain(launchers, COUNT_OF(launchers), path_name(program)))
        note_unjudged(judge,
                      strings_join(judge->arena, command->items + 1, command->count - 1, " "),
                      arena_printf(judge->arena, "what %s runs cannot be known beforehand",
                                   quote(judge, command)));
    return chosen;
}

Judgement ruling_judge(Arena *arena, const Rules *rules, const Strings *command,
                       const char *workspace)
{
    Judge judge = {.arena = arena, .rules = rules, .workspace = workspace};
    judge.judgement.ruling = message_new(arena, &ruling__descriptor);
    if (rules->n_prefix_rules > 0 && command->count > 0)
        judge.judgement.chose = judge_command(&judge, command, 0);
    if (judge.judgement.ruling->n_notes > 0)
        judge.judgement.aside = NULL;
    return judge.judgement;
}
