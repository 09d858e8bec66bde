/* A policy's path rules set the levels of findings, and report uses of a path that gave none. */
#include <sys/param.h>

#include "diagnosis/rules/rule.h"

static const struct {
    Finding__Level level;
    const char *verb;
} decisions[] = {
    [PATH_RULE__DECISION__ALLOW] = {FINDING__LEVEL__NOTE, "allows"},
    [PATH_RULE__DECISION__WARN] = {FINDING__LEVEL__WARNING, "warns of"},
    [PATH_RULE__DECISION__FORBIDDEN] = {FINDING__LEVEL__ERROR, "forbids"},
};

typedef struct {
    DiagnosisBuilder *builder;
    LIST(const PathRule *) rules; /* those that concern this action */
    Table uses;                   /* from a path, as findings show it, to its PathUses */
    Table judged; /* from a path to 1 + the gravest level that a rule gave a finding about it */
} PathReview;

typedef struct {
    Strings spellings;
    Table programs; /* from each to the first Access that it made */
} PathUses;

static const char *cite_path_rule(Arena *arena, const PathRule *rule)
{
    return rules_cite(arena, rule->file, rule->line,
                      arena_printf(arena, "%s this", decisions[rule->decision].verb),
                      rule->justification);
}

static void add_spelling(const DiagnosisBuilder *builder, Strings *spellings, const char *shown)
{
    if (strings_contain(*spellings, shown))
        return;
    strings_add(builder->arena, spellings, shown);
    const char *in_home = path_beneath(shown, "~");
    if (in_home)
        strings_add(builder->arena, spellings,
                    path_join(builder->arena, builder->record->home, in_home));
}

/* Looking for a file, or at its attributes, is no use of it: tools probe far and wide. */
static bool is_use(const Access *access)
{
    return !access->error && *access->requested && access->operation != ACCESS__OPERATION__STAT &&
           access->operation != ACCESS__OPERATION__READLINK;
}

static void index_uses(PathReview *review)
{
    DiagnosisBuilder *builder = review->builder;
    Arena *arena = builder->arena;
    FOR_EACH_OF (Access *access, builder->record->trace, accesses) {
        if (!is_use(access))
            continue;
        const char *shown = layout_display(&builder->layout, access_path(access));
        PathUses *uses = table_obtain(arena, &review->uses, shown, sizeof(PathUses));
        add_spelling(builder, &uses->spellings, shown);
        if (*access->resolved && !path_goes_up(access->requested))
            add_spelling(builder, &uses->spellings,
                         layout_display(&builder->layout, access->requested));
        TableEntry *entry =
            table_insert(arena, &uses->programs, diagnosis_program(builder, access), NULL);
        entry->value = entry->value ?: access;
    }
}

/* Either may be NULL, which is the mildest. */
static bool is_stricter(const PathRule *rule, const PathRule *other)
{
    return rule && (!other || rule->decision > other->decision);
}

static const PathRule *strictest(const PathReview *review, const Strings *spellings,
                                 const char *program, const char *finding_rule)
{
    const PathRule *found = NULL;
    FOR_EACH (const PathRule *rule, review->rules)
        if (is_stricter(rule, found) && path_rule_selects(rule, program, finding_rule) &&
            path_rule_covers(rule, spellings))
            found = rule;
    return found;
}

/* One finding stands for every program that used the path, so a rule for one excuses no other. */
static const PathRule *rule_for_finding(const PathReview *review, const Finding *finding,
                                        const char *path)
{
    const PathUses *uses = table_get(&review->uses, path);
    if (!uses) {
        Strings spellings = {0};
        add_spelling(review->builder, &spellings, path);
        return strictest(review, &spellings, finding->program, finding->rule);
    }
    const PathRule *found = strictest(review, &uses->spellings, finding->program, finding->rule);
    bool all = found != NULL;
    FOR_EACH_ENTRY (entry, &uses->programs) {
        const PathRule *rule = strictest(review, &uses->spellings, entry->key, finding->rule);
        all = all && rule;
        if (is_stricter(rule, found))
            found = rule;
    }
    return found && (all || decisions[found->decision].level > finding->level) ? found : NULL;
}

static void judge_finding(PathReview *review, Finding *finding)
{
    Arena *arena = review->builder->arena;
    const PathRule *rule =
        finding->n_files ? NULL : rule_for_finding(review, finding, finding->path);
    /* A finding about a whole package changes only by a rule that names its kind in `rules`. */
    FOR_EACH_OF (const char *file, finding, files) {
        const PathRule *other = rule_for_finding(review, finding, file);
        if (is_stricter(other, rule) && other->n_rules) {
            rule = other;
            finding->path = file;
        }
    }
    if (!rule)
        return;
    finding->level = decisions[rule->decision].level;
    finding->why = arena_printf(arena, "%s%s%s", finding->why, *finding->why ? " " : "",
                                cite_path_rule(arena, rule));
    TableEntry *entry = table_insert(arena, &review->judged, finding->path, NULL);
    entry->number = MAX(entry->number, 1 + (size_t)finding->level);
}

static void judge_uses(PathReview *review, const char *path, const PathUses *uses)
{
    DiagnosisBuilder *builder = review->builder;
    const PathRule *rule = NULL;
    const Access *access = NULL;
    FOR_EACH_ENTRY (entry, &uses->programs) {
        const PathRule *other = strictest(review, &uses->spellings, entry->key, "");
        if (is_stricter(other, rule) && other->decision != PATH_RULE__DECISION__ALLOW) {
            rule = other;
            access = entry->value;
        }
    }
    const TableEntry *judged = table_find(&review->judged, path);
    if (!rule || (judged && judged->number > decisions[rule->decision].level))
        return;
    Finding *finding = diagnosis_add(builder, finding_rules[RULE_PATH_RULE].name,
                                     decisions[rule->decision].level, path, access);
    if (!finding)
        return;
    Arena *arena = builder->arena;
    finding->message = arena_printf(arena, "%s %s %s, which the policy %s", builder->subject,
                                    access_verb(access), path, decisions[rule->decision].verb);
    finding->why = cite_path_rule(arena, rule);
    finding->fix = "do without it, or narrow the rule with `exclude` or `label`";
    finding->cause = arena_printf(arena, "%s %s", finding->rule, rule->globs[0]);
}

void path_rules_apply(DiagnosisBuilder *builder, const Rules *rules)
{
    const Action *action = builder->record->action;
    PathReview review = {.builder = builder};
    FOR_EACH_OF (const PathRule *rule, rules, path_rules)
        if (path_rule_concerns(builder->arena, rule, action->label, action->mnemonic))
            LIST_ADD(builder->arena, &review.rules, rule);
    if (!review.rules.count)
        return;
    index_uses(&review);
    FOR_EACH_OF (Finding *finding, builder->diagnosis, findings)
        judge_finding(&review, finding);
    FOR_EACH_ENTRY (entry, &review.uses)
        judge_uses(&review, entry->key, entry->value);
}
