#include "tools/cli/print/denial_log.h"

#include "base/escape.h"
#include "proto/codec/message.h"
#include "spawn/policy/describe.h"

static void add_row(Text *out, const char *name, const char *value)
{
    if (*value)
        text_printf(out, "    %-7s %s\n", name, escape_for_display(out->arena, value));
}

static const char *describe_attempt(Arena *arena, const Denial__Attempt *attempt)
{
    /* A connection that does not wait learns only later that it was refused. */
    int cause = attempt->error == EINPROGRESS ? ECONNREFUSED : (int)attempt->error;
    return arena_printf(arena, "%s (%s: %s)",
                        strings_join(arena, attempt->chain, attempt->n_chain, " > "), attempt->call,
                        strerror(cause));
}

static void write_denial(Text *out, const Denial *denial)
{
    Arena *arena = out->arena;
    text_printf(out, "  %s %s\n", message_enum_name(arena, &denial__kind__descriptor, denial->kind),
                escape_for_display(arena, denial->subject));
    for (size_t i = 0; i < denial->n_attempts; i++)
        add_row(out, i ? "" : "by", describe_attempt(arena, denial->attempts[i]));
    add_row(out, "because", denial->because);
    add_row(out, "allow", denial->flag);
    if (*denial->profile_line)
        add_row(out, "", arena_printf(arena, "or in a profile: %s", denial->profile_line));
    add_row(out, *denial->flag ? "" : "allow", denial->advice);
}

static void write_observed(Text *out, const Trace *trace, const Diagnosis *diagnosis)
{
    size_t count = diagnosis->n_findings - denial_log_rest(out->arena, diagnosis)->n_findings;
    if (count > 0)
        text_printf(out, "Denied (%zu, seen by the %s tracer)\n", count, trace->tracer);
    FOR_EACH_OF (const Finding *finding, diagnosis, findings)
        if (finding->denial)
            write_denial(out, finding->denial);

    if (trace->n_gaps == 0 && count == 0)
        text_printf(out, "None were denied: the %s tracer saw every write, read and connection.\n",
                    trace->tracer);
    FOR_EACH_OF (const Gap *gap, trace, gaps)
        text_printf(out, "Could not observe %s: %s\n",
                    trace->n_accesses ? "every denial" : "denials",
                    escape_for_display(out->arena, gap->detail));
}

void denial_log_write(Text *out, const Record *record, const Diagnosis *diagnosis)
{
    text_add(out, "Decided by the rules\n");
    policy_describe_ruling(out, record->ruling);
    text_add(out, "Enforced by the kernel\n");
    policy_describe_limits(out, record->confinement);
    write_observed(out, record->trace, diagnosis);
}

Diagnosis *denial_log_rest(Arena *arena, const Diagnosis *diagnosis)
{
    Diagnosis *rest = message_new(arena, &diagnosis__descriptor);
    FOR_EACH_OF (Finding *finding, diagnosis, findings)
        if (!finding->denial)
            FIELD_ADD(arena, rest, findings, finding);
    return rest;
}
