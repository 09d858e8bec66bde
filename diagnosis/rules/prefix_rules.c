/* Programs that ran where their prefix rule could not see them: in a script, or under make. */
#include "base/escape.h"
#include "diagnosis/rules/rule.h"

static bool was_applied(const DiagnosisBuilder *builder, const PrefixRule *rule)
{
    const Ruling *ruling = builder->record->ruling;
    const char *pattern = prefix_rule_pattern(builder->arena, rule);
    for (size_t i = 0; ruling && i < ruling->n_matched_rules; i++)
        if (string_equal(ruling->matched_rules[i]->pattern, pattern))
            return true;
    return false;
}

/* What would have been different, had the rule seen this command. */
static Finding__Level consequence(const DiagnosisBuilder *builder, const PrefixRule *rule,
                                  const Strings *command, const char **verb)
{
    *verb = "names this program";
    if (!prefix_rule_matches(rule, command))
        return FINDING__LEVEL__NOTE;
    if (rule->decision == RULING__DECISION__FORBIDDEN) {
        *verb = "forbids this command";
        return FINDING__LEVEL__ERROR;
    }
    if (rule->decision == RULING__DECISION__PROMPT)
        *verb = "wants a prompt before this command";
    else if (*rule->profile && !string_equal(rule->profile, builder->record->confinement->profile))
        *verb =
            arena_printf(builder->arena, "gives this command the profile \"%s\"", rule->profile);
    else
        return FINDING__LEVEL__NOTE;
    return FINDING__LEVEL__WARNING;
}

static void report_escape(DiagnosisBuilder *builder, const PrefixRule *rule, uint32_t index)
{
    Arena *arena = builder->arena;
    const Process *process = builder->record->trace->processes[index];
    /* A process may call itself anything, so the first word is the file that was run. */
    Strings command = STRINGS(process->program);
    if (process->n_args)
        command = strings_concat(arena, command, (Strings){process->args + 1, process->n_args - 1});
    const char *verb, *path = layout_display(&builder->layout, process->program);
    Finding__Level level = consequence(builder, rule, &command, &verb);

    Finding *finding = diagnosis_find(builder, RULE_PREFIX_RULE, path);
    if (finding && finding->level >= level)
        return;
    if (!finding)
        finding = diagnosis_add(builder, finding_rules[RULE_PREFIX_RULE].name, level, path,
                                access_standing_for(arena, index));
    finding->level = level;
    finding->why = rules_cite(arena, rule->file, rule->line, verb, rule->justification);
    bool matches = prefix_rule_matches(rule, &command);
    command.items[0] = path_name(command.items[0]);
    if (!matches) {
        finding->message = arena_printf(arena, "%s ran %s, which a prefix rule names",
                                        builder->subject, command.items[0]);
        return;
    }
    finding->message =
        arena_printf(arena, "%s ran `%s` where its prefix rule could not apply", builder->subject,
                     escape_command(arena, (Strings){command.items, rule->n_pattern}));
    finding->fix =
        level == FINDING__LEVEL__ERROR
            ? "do without it, or change the rule"
            : "run it by itself, or in a script of plain commands, where rules can see it";
}

void prefix_rules_apply(DiagnosisBuilder *builder, const Rules *rules)
{
    const Trace *trace = builder->record->trace;
    FOR_EACH_OF (const PrefixRule *rule, rules, prefix_rules) {
        if (was_applied(builder, rule))
            continue;
        /* The first process is the command itself, which the rules did see. */
        for (uint32_t j = 1; j < trace->n_processes; j++)
            if (!trace->processes[j]->forked &&
                prefix_rule_names(rule, trace->processes[j]->program))
                report_escape(builder, rule, j);
    }
}
