#include "audit/job/notices.h"

#include "base/escape.h"
#include "diagnosis/report/print.h"
#include "proto/codec/message.h"

typedef struct {
    Finding **items;
    size_t count;
} FindingsOfCause;

static StrategyNotice *add(Arena *arena, StrategyReply *reply, StrategyNotice__Level level,
                           const char *text)
{
    StrategyNotice *notice = message_new(arena, &strategy_notice__descriptor);
    notice->level = level;
    notice->text = text;
    ARENA_PUSH(arena, reply->notices, reply->n_notices, notice);
    return notice;
}

static StrategyNotice *add_line(Arena *arena, StrategyReply *reply, StrategyNotice__Level level,
                                const char *line)
{
    return add(arena, reply, level, escape_for_display(arena, line));
}

void notices_warn(Arena *arena, StrategyReply *reply, const char *message)
{
    add_line(arena, reply, STRATEGY_NOTICE__LEVEL__WARNING,
             arena_printf(arena, "spinney: %s", message));
}

static StrategyNotice__Level level_of(bool fails_build)
{
    return fails_build ? STRATEGY_NOTICE__LEVEL__ERROR : STRATEGY_NOTICE__LEVEL__WARNING;
}

/* A finding that the baseline accepts is still shown when the action fails: it may be the cause. */
static Table group_by_cause(const Job *job, StrategyReply *reply)
{
    Arena *arena = job->arena;
    Table causes = {0};
    for (size_t i = 0; i < job->diagnosis->n_findings; i++) {
        Finding *finding = job->diagnosis->findings[i];
        if (finding->level == FINDING__LEVEL__NOTE)
            continue;
        const char *key = arena_printf(arena, "%d %s", finding->level, finding->cause);
        if (finding->baselined && job->record->outcome->exit_code == 0) {
            StrategyNotice *notice = add(arena, reply, STRATEGY_NOTICE__LEVEL__INFO, "");
            notice->cause = key;
            notice->subject = STRATEGY_NOTICE__SUBJECT__ACCEPTED;
            continue;
        }
        TableEntry *entry = table_insert(arena, &causes, key, NULL);
        if (!entry->value)
            entry->value = ARENA_NEW(arena, FindingsOfCause);
        FindingsOfCause *group = entry->value;
        ARENA_PUSH(arena, group->items, group->count, finding);
    }
    return causes;
}

static void add_findings(const Job *job, const Gate *gate, StrategyReply *reply)
{
    bool action_failed = job->record->outcome->exit_code != 0;
    Table causes = group_by_cause(job, reply);
    for (size_t i = 0; i < causes.count; i++) {
        const FindingsOfCause *group = causes.entries[i].value;
        const Finding *first = group->items[0];
        bool is_error = first->level == FINDING__LEVEL__ERROR;
        bool fails_build = gate_stops_finding(gate, first) || (is_error && action_failed);

        Text text = text_new(job->arena);
        print_cause_without_level(&text, group->items, group->count);
        text_cut(&text, text.length - 1); /* Bazel ends the line */
        StrategyNotice *notice = add(job->arena, reply, level_of(fails_build), text.bytes);
        notice->cause = causes.entries[i].key;
        notice->subject = is_error ? STRATEGY_NOTICE__SUBJECT__ERROR_FOUND
                                   : STRATEGY_NOTICE__SUBJECT__WARNING_FOUND;
    }
}

static void add_gaps(const Job *job, const Gate *gate, StrategyReply *reply)
{
    Arena *arena = job->arena;
    const char *tracer = job->options->pipeline.tracer;
    if (tracer && string_equal(tracer, "none")) {
        notices_warn(arena, reply, "actions are not traced (--spinney_tracer=none)");
        return;
    }
    for (size_t i = 0; i < job->diagnosis->n_gaps; i++) {
        const Gap *gap = job->diagnosis->gaps[i];
        const char *line = arena_printf(arena, "the trace of %s is incomplete: %s  [%s]",
                                        job->action->label, gap->detail, gap->kind);
        add_line(arena, reply, level_of(gate->fail_on != NULL), line)->cause = gap->kind;
    }
}

void notices_of_job(const Job *job, const Gate *gate, StrategyReply *reply)
{
    Arena *arena = job->arena;
    add_findings(job, gate, reply);
    add_gaps(job, gate, reply);

    const char *label = job->action->label;
    const Presentation *presentation = job->record->presentation;
    if (presentation->kept)
        add_line(
            arena, reply, STRATEGY_NOTICE__LEVEL__INFO,
            arena_printf(arena, "the sandbox of %s is kept in %s", label, presentation->sandbox));
    if (job->record_path && reply->result->exit_code != 0)
        add_line(arena, reply, STRATEGY_NOTICE__LEVEL__INFO,
                 arena_printf(arena, "to investigate %s: spinney explain %s", label,
                              escape_for_shell(arena, job->record_path)));
}
