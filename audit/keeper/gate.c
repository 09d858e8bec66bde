#include "audit/keeper/gate.h"

#include "audit/job/request.h"
#include "diagnosis/report/print.h"
#include "diagnosis/report/threshold.h"

typedef LIST(Finding *) FindingsOfCause;

int gate_open(Arena *arena, const char *fail_on, const char *baseline_file, Gate *out, Error *error)
{
    Gate gate = {.fails = fail_on != NULL, .threshold = threshold_parse(fail_on)};
    if (*baseline_file && baseline_read(arena, baseline_file, &gate.baseline, error) < 0)
        return error_wrap(error, "--spinney_baseline");
    *out = gate;
    return 0;
}

static bool stops(const Gate *gate, const Finding *finding)
{
    return gate->fails && threshold_is_met(gate->threshold, finding);
}

const Finding *gate_first_stopped(Arena *arena, const Gate *gate, Diagnosis *diagnosis)
{
    const Finding *first = NULL;
    FOR_EACH_OF (Finding *finding, diagnosis, findings) {
        finding->baselined =
            gate->baseline.entries.count && baseline_accepts(arena, &gate->baseline, finding);
        if (!first && stops(gate, finding))
            first = finding;
    }
    return first;
}

static StrategyNotice__Level level_of(bool fails_build)
{
    return fails_build ? STRATEGY_NOTICE__LEVEL__ERROR : STRATEGY_NOTICE__LEVEL__WARNING;
}

/* A finding that the baseline accepts is still shown when the action fails: it may be the cause. */
static Table group_by_cause(Arena *arena, const Diagnosis *diagnosis, bool action_failed,
                            StrategyReply *reply)
{
    Table causes = {0};
    FOR_EACH_OF (Finding *finding, diagnosis, findings) {
        const char *key = arena_printf(arena, "%d %s", finding->level, finding->cause);
        if (finding->baselined && !action_failed) {
            StrategyNotice *notice = notices_add(arena, reply, STRATEGY_NOTICE__LEVEL__INFO, "");
            notice->cause = key;
            notice->subject = STRATEGY_NOTICE__SUBJECT__ACCEPTED;
            continue;
        }
        FindingsOfCause *group = table_obtain(arena, &causes, key, sizeof(*group));
        LIST_ADD(arena, group, finding);
    }
    return causes;
}

void gate_show_findings(Arena *arena, const Gate *gate, const Diagnosis *diagnosis,
                        bool action_failed, StrategyReply *reply)
{
    Table causes = group_by_cause(arena, diagnosis, action_failed, reply);
    FOR_EACH_ENTRY (entry, &causes) {
        const FindingsOfCause *group = entry->value;
        const Finding *first = group->items[0];
        bool is_error = first->level == FINDING__LEVEL__ERROR;
        bool fails_build = stops(gate, first) || (is_error && action_failed);

        Text text = text_new(arena);
        print_cause_without_level(&text, group->items, group->count);
        text_cut(&text, text.length - 1); /* Bazel ends the line */
        StrategyNotice *notice = notices_add(arena, reply, level_of(fails_build), text.bytes);
        notice->cause = entry->key;
        notice->subject = is_error ? STRATEGY_NOTICE__SUBJECT__ERROR_FOUND
                                   : STRATEGY_NOTICE__SUBJECT__WARNING_FOUND;
    }
}

void gate_show_gaps(Arena *arena, const char *label, const Diagnosis *diagnosis, bool fails_build,
                    StrategyReply *reply)
{
    FOR_EACH_OF (const Gap *gap, diagnosis, gaps) {
        const char *line = arena_printf(arena, "the trace of %s is incomplete: %s  [%s]", label,
                                        gap->detail, gap->kind);
        notices_add_line(arena, reply, level_of(fails_build), line)->cause = gap->kind;
    }
}
