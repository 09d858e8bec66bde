#include "diagnosis/report/judge.h"

#include "diagnosis/report/threshold.h"
#include "diagnosis/survey/locate.h"
#include "proto/codec/message.h"

enum {
    MOST_COPIES_OF_LABELS = 100
};

static bool is_mended(const CoverageBuilder *coverage, const BaselineEntry *entry)
{
    bool needs_verifying = string_equal(entry->rule, finding_rules[RULE_VARYING_OUTPUT].name);
    return !entry->found &&
           coverage_vouches_for(coverage, entry->label, entry->mnemonic, needs_verifying);
}

static void apply_baseline(ReportBuilder *builder, const BaselineOptions *options)
{
    Report *report = builder->report;
    BaselineUse *use = report->baseline;
    Table *entries = &options->baseline->entries;
    size_t entries_before = entries->count;
    FOR_EACH_OF (Finding *finding, report, findings) {
        if (finding->level == FINDING__LEVEL__NOTE)
            continue;
        if (options->accept_new)
            baseline_add(builder->arena, options->baseline, finding);
        BaselineEntry *entry = table_get(entries, finding->fingerprint);
        if (!entry)
            continue;
        entry->found = true;
        finding->baselined = !baseline_entry_has_expired(entry);
        use->accepted += finding->baselined;
        use->expired += !finding->baselined;
    }
    use->used = true;
    use->added = entries->count - entries_before;

    FOR_EACH_ENTRY (line, entries) {
        BaselineEntry *entry = line->value;
        if (!is_mended(&builder->coverage, entry))
            continue;
        entry->removed = options->prune;
        use->removed += entry->removed;
        use->mended += !entry->removed;
    }
}

/* Higher is more urgent: a new error, a new warning, those that are accepted, and then a note. */
static int urgency(const Finding *finding)
{
    if (finding->level == FINDING__LEVEL__NOTE)
        return 0;
    return finding->level + (finding->baselined ? 0 : FINDING__LEVEL__ERROR);
}

static int compare_findings(const void *left, const void *right)
{
    const Finding *a = *(Finding *const *)left, *b = *(Finding *const *)right;
    int order = urgency(b) - urgency(a) ?: strcmp(a->label, b->label) ?: strcmp(a->path, b->path);
    return order ?: strcmp(a->fingerprint, b->fingerprint) ?: strcmp(a->cause, b->cause);
}

typedef struct {
    Cause *cause;
    LIST(Finding *) findings;
} RankedCause;

static bool broke_the_build(const Cause *cause)
{
    return cause->failed_actions && cause->new_count;
}

static int compare_groups(const void *left, const void *right)
{
    const RankedCause *a = *(RankedCause *const *)left, *b = *(RankedCause *const *)right;
    int order = broke_the_build(b->cause) - broke_the_build(a->cause);
    order = order ?: urgency(b->findings.items[0]) - urgency(a->findings.items[0]);
    order = order ?: COMPARE(b->cause->targets, a->cause->targets);
    return order ?: compare_findings(a->findings.items, b->findings.items);
}

/* Of a cause with many findings only the first lists the targets, or the report would be huge. */
static void list_package_users(ReportBuilder *builder, const RankedCause *group)
{
    const Table *users = table_get(&builder->package_users, group->findings.items[0]->cause);
    if (!users)
        return;
    Strings labels = table_sorted_keys(builder->arena, users);
    size_t copies = group->findings.count <= MOST_COPIES_OF_LABELS ? group->findings.count : 1;
    for (size_t i = 0; i < copies; i++)
        FIELD_SET(group->findings.items[i], labels, labels);
}

static void describe_group(ReportBuilder *builder, RankedCause *group)
{
    SCOPED_ARENA Arena scratch = arena_like(builder->arena);
    Table labels = {0};
    Cause *cause = group->cause = message_new(builder->arena, &cause__descriptor);
    LIST_SORT(group->findings, compare_findings);
    FOR_EACH (const Finding *finding, group->findings) {
        cause->level = finding->level > cause->level ? finding->level : cause->level;
        cause->new_count += finding->level > FINDING__LEVEL__NOTE && !finding->baselined;
        table_add(&scratch, &labels, finding->label);
    }
    const TableEntry *noted = table_find(&builder->note_targets, group->findings.items[0]->cause);
    cause->targets = cause->level == FINDING__LEVEL__NOTE && noted ? noted->number : labels.count;
    cause->count = group->findings.count;
    list_package_users(builder, group);
}

static void group_by_cause(ReportBuilder *builder)
{
    SCOPED_ARENA Arena scratch = arena_like(builder->arena);
    Report *report = builder->report;
    Table causes = {0}, notes = {0}; /* kept apart, since a policy may raise some of a cause */
    LIST(RankedCause *) groups = {0};
    FOR_EACH_OF (Finding *finding, report, findings) {
        Table *table = finding->level == FINDING__LEVEL__NOTE ? &notes : &causes;
        RankedCause *group = table_obtain(&scratch, table, finding->cause, sizeof(*group));
        if (!group->findings.count)
            LIST_ADD(&scratch, &groups, group);
        LIST_ADD(&scratch, &group->findings, finding);
    }
    FOR_EACH (RankedCause *group, groups)
        describe_group(builder, group);
    FOR_EACH_OF (const FailedAction *failure, report->coverage, failures) {
        RankedCause *group = *failure->cause ? table_get(&causes, failure->cause) : NULL;
        if (group)
            group->cause->failed_actions++;
    }
    LIST_SORT(groups, compare_groups);

    size_t next = 0;
    FOR_EACH (const RankedCause *group, groups) {
        group->cause->first = next;
        FIELD_ADD(builder->arena, report, causes, group->cause);
        FOR_EACH (Finding *finding, group->findings)
            report->findings[next++] = finding;
    }
}

static Report__Verdict verdict_of(const Report *report)
{
    if (report->coverage->n_shortfalls)
        return REPORT__VERDICT__INCOMPLETE;
    if (report->n_findings && report->findings[0]->level > FINDING__LEVEL__NOTE)
        return REPORT__VERDICT__FINDINGS;
    /* What never ran, or stopped halfway, cannot be called clean. */
    return coverage_build_failure(report->coverage) ? REPORT__VERDICT__FAILED
                                                    : REPORT__VERDICT__CLEAN;
}

static Report__Status status_of(const Report *report)
{
    if (coverage_build_failure(report->coverage))
        return REPORT__STATUS__BUILD_FAILED;
    if (report->verdict == REPORT__VERDICT__INCOMPLETE)
        return REPORT__STATUS__EVIDENCE_INCOMPLETE;
    return judge_count_new(report, report->fail_on) ? REPORT__STATUS__NEW_FINDINGS
                                                    : REPORT__STATUS__PASSED;
}

Report *judge(ReportBuilder *builder, const BaselineOptions *options)
{
    Report *report = builder->report;
    if (options->baseline)
        apply_baseline(builder, options);
    group_by_cause(builder);
    fixes_withdraw_cycles(builder->arena, report, &builder->facts);
    locate_targets(builder->arena, report, builder->workspace ?: "");
    report->verdict = verdict_of(report);
    report->status = status_of(report);
    return report;
}

size_t judge_count_new(const Report *report, Finding__Level level)
{
    size_t count = 0;
    FOR_EACH_OF (const Finding *finding, report, findings)
        count += threshold_is_met(level, finding);
    return count;
}
