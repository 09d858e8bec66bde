#include "spawn/policy/untraced_rule.h"

#include "proto/codec/message.h"
#include "spawn/policy/calls.h"
#include "spawn/policy/match.h"
#include "spawn/policy/syntax/arguments.h"

static int check_labels(Arena *arena, const Value *labels, Error *error)
{
    for (size_t i = 0; i < labels->count; i++)
        if (calls_check_label(arena, &labels->items[i], error) < 0)
            return -1;
    return 0;
}

int call_untraced_rule(Layers *layers, const PolicyCall *call, const char *layer, Error *error)
{
    (void)layer;
    Arena *arena = layers->arena;
    const Value *labels = argument_one_or_more(arena, call, "label", error);
    if (!labels || check_labels(arena, labels, error) < 0)
        return -1;
    const Value *mnemonics = argument_one_or_more(arena, call, "mnemonic", error);
    if (!mnemonics)
        return -1;
    if (labels->count == 0 && mnemonics->count == 0)
        return syntax_fail(error, call->position, "untraced_rule() needs a label or a mnemonic");

    UntracedRule *rule = message_new(arena, &untraced_rule__descriptor);
    if (argument_string(call, "justification", &rule->justification, error) < 0)
        return -1;
    if (!rule->justification[strspn(rule->justification, " \t\n")])
        return syntax_fail(error, argument_find(call, "justification")->position,
                           "the justification is empty; say why these actions may go untraced");
    rule->labels = value_strings(arena, labels).items;
    rule->n_labels = labels->count;
    rule->mnemonics = value_strings(arena, mnemonics).items;
    rule->n_mnemonics = mnemonics->count;
    ARENA_PUSH(arena, layers->rules->untraced_rules, layers->rules->n_untraced_rules, rule);
    return 0;
}

const UntracedRule *untraced_rule_find(Arena *arena, const Rules *rules, const char *label,
                                       const char *mnemonic)
{
    for (size_t i = rules ? rules->n_untraced_rules : 0; i > 0; i--) {
        const UntracedRule *rule = rules->untraced_rules[i - 1];
        /* Labels and mnemonics select actions as they do in a path rule. */
        PathRule selector = {
            .labels = rule->labels,
            .n_labels = rule->n_labels,
            .mnemonics = rule->mnemonics,
            .n_mnemonics = rule->n_mnemonics,
        };
        if (path_rule_concerns(arena, &selector, label, mnemonic))
            return rule;
    }
    return NULL;
}
