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
} RulingBuilder;

/* Programs and built-in commands whose job is to run what their arguments name. */
static const char *const launchers[] = {
    ".",     "builtin", "command", "doas",   "env",  "eval",    "exec", "ionice", "nice",
    "nohup", "setsid",  "source",  "stdbuf", "sudo", "timeout", "time", "trap",   "xargs",
};

static void note(RulingBuilder *builder, const char *sentence)
{
    Ruling *ruling = builder->judgement.ruling;
    if (table_add(builder->arena, &builder->said, sentence))
        FIELD_ADD(builder->arena, ruling, notes, sentence);
}

/* Shows just enough to tell which command it is, since any other argument may be a credential. */
static const char *quote(RulingBuilder *builder, const Strings *command)
{
    bool has_subcommand = command->count > 1 && script_is_subcommand(command->items[1]);
    size_t shown = has_subcommand ? 2 : 1;
    const char *start = escape_command(builder->arena, (Strings){command->items, shown});
    return arena_printf(builder->arena, "`%.*s%s`", LONGEST_QUOTATION, start,
                        shown < command->count ? " ..." : "");
}

static void record_match(RulingBuilder *builder, const PrefixRule *rule, const Strings *command)
{
    Arena *arena = builder->arena;
    Ruling *ruling = builder->judgement.ruling;
    const char *words = escape_command(arena, (Strings){command->items, rule->n_pattern});
    if (!table_add(arena, &builder->said, arena_printf(arena, "%p %s", (const void *)rule, words)))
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
    FIELD_ADD(arena, ruling, matched_rules, match);
    ruling->decision = MAX(ruling->decision, rule->decision);
}

/* An earlier command, confined to the workspace, could have put any program there by that name. */
static bool may_be_impostor(const RulingBuilder *builder, const char *program)
{
    if (*program != '/')
        return strchr(program, '/') != NULL;
    return !string_equal(builder->workspace, "/") &&
           path_beneath(path_normalize(builder->arena, program), builder->workspace);
}

const char *ruling_unapplied(Arena *arena, const PrefixRule *rule, const char *reason)
{
    return arena_printf(arena, "profile \"%s\" (%s:%u) was not applied: %s", rule->profile,
                        rule->file, rule->line, reason);
}

static void note_impostor(RulingBuilder *builder, const PrefixRule *rule, const char *program)
{
    const char *reason = arena_printf(
        builder->arena, "%s is a relative path or in the workspace, and no pattern spells it so",
        program);
    note(builder, ruling_unapplied(builder->arena, rule, reason));
}

/* Among the rules that name a profile, the strictest wins, then the longest, then the last. */
static bool outranks(const PrefixRule *later, const PrefixRule *earlier)
{
    if (!earlier || later->decision != earlier->decision)
        return !earlier || later->decision > earlier->decision;
    return later->n_pattern >= earlier->n_pattern;
}

static const PrefixRule *match_rules(RulingBuilder *builder, const Strings *command)
{
    const PrefixRule *chosen = NULL;
    const char *program = command->items[0];
    FOR_EACH_OF (const PrefixRule *rule, builder->rules, prefix_rules) {
        if (!prefix_rule_matches(rule, command))
            continue;
        record_match(builder, rule, command);
        if (!*rule->profile)
            continue;
        const PrefixRule__Word *first = rule->pattern[0];
        if (may_be_impostor(builder, program) && !FIELD_HAS(first, alternatives, program))
            note_impostor(builder, rule, program);
        else if (outranks(rule, chosen))
            chosen = rule;
    }
    return chosen;
}

/* Says which rules are for a program that the text mentions, in a place that cannot be judged. */
static void note_unjudged(RulingBuilder *builder, const char *text, const char *reason)
{
    Arena *arena = builder->arena;
    Strings words = script_words(arena, text);
    strings_sort_unique(&words);
    FOR_EACH_OF (const PrefixRule *rule, builder->rules, prefix_rules)
        FOR_EACH (const char *word, words)
            if (prefix_rule_names(rule, word))
                note(builder, arena_printf(arena, "the rule for %s (%s:%u) could not apply: %s",
                                           prefix_rule_pattern(arena, rule), rule->file, rule->line,
                                           reason));
    builder->judgement.aside = arena_printf(arena, "prefix rules could not apply: %s", reason);
}

static const PrefixRule *judge_command(RulingBuilder *builder, const Strings *command, int depth);

/* The rule that gives every part one profile, or NULL. */
static const PrefixRule *judge_parts(RulingBuilder *builder, const Script *script, int depth)
{
    const PrefixRule **chosen = ARENA_ARRAY(builder->arena, const PrefixRule *, script->count);
    const PrefixRule *wanted = NULL;
    for (size_t i = 0; i < script->count; i++) {
        chosen[i] = judge_command(builder, &script->commands[i], depth);
        wanted = wanted ?: chosen[i];
    }
    for (size_t i = 0; wanted && i < script->count; i++) {
        if (chosen[i] && string_equal(chosen[i]->profile, wanted->profile))
            continue;
        const char *instead =
            chosen[i] ? arena_printf(builder->arena, "resolves to \"%s\"", chosen[i]->profile)
                      : "does not resolve to it";
        const char *reason = arena_printf(builder->arena, "the part %s %s",
                                          quote(builder, &script->commands[i]), instead);
        note(builder, ruling_unapplied(builder->arena, wanted, reason));
        return NULL;
    }
    return wanted;
}

static const PrefixRule *judge_script(RulingBuilder *builder, const char *shell, const char *text,
                                      int depth)
{
    Script script = {.obstacle = "shells nested too deep"};
    if (depth < DEEPEST_SCRIPT)
        script = script_split(builder->arena, text);
    if (script.obstacle) {
        note_unjudged(builder, text,
                      arena_printf(builder->arena, "the script is not plain commands; it has %s",
                                   script.obstacle));
        return NULL;
    }
    const PrefixRule *chosen = judge_parts(builder, &script, depth + 1);
    if (!chosen || !may_be_impostor(builder, shell))
        return chosen;
    note_impostor(builder, chosen, shell);
    return NULL;
}

/* Records what matches, and returns the rule that gives this command its profile, or NULL. */
static const PrefixRule *judge_command(RulingBuilder *builder, const Strings *command, int depth)
{
    const PrefixRule *chosen = match_rules(builder, command);
    const char *program = command->items[0], *script = script_of(command);
    if (script)
        return judge_script(builder, program, script, depth) ?: chosen;
    if (script_is_shell(program) || STRING_AMONG(path_name(program), launchers))
        note_unjudged(
            builder,
            strings_join(builder->arena, (Strings){command->items + 1, command->count - 1}, " "),
            arena_printf(builder->arena, "what %s runs cannot be known beforehand",
                         quote(builder, command)));
    return chosen;
}

Judgement ruling_judge(Arena *arena, const Rules *rules, const Strings *command,
                       const char *workspace)
{
    RulingBuilder builder = {.arena = arena, .rules = rules, .workspace = workspace};
    builder.judgement.ruling = message_new(arena, &ruling__descriptor);
    if (rules->n_prefix_rules > 0 && command->count > 0)
        builder.judgement.chose = judge_command(&builder, command, 0);
    if (builder.judgement.ruling->n_notes > 0)
        builder.judgement.aside = NULL;
    return builder.judgement;
}
